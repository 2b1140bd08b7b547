import crowdval


def validate(ratings, predictions, **options):
    if "task" not in options:
        options.setdefault("scale", "stars=1:5")
    options.setdefault("write", False)
    return crowdval.analyze(ratings, predictions=predictions, **options).results


def measures(results, model="m", column="value"):
    rows = results.validation
    return rows[rows["model"] == model].set_index("measure")[column]


def said(results):
    finding = results.finding
    return " ".join([finding.sentence, finding.tested, *finding.details, *results.notes])
