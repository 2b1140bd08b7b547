"""Labels, as the validation of a model takes them."""

from crowdval.analysis.validation.crowd import CrowdAnswers, answers_to
from crowdval.tasks.analyst import TaskReport


def labeled_crowds(report: TaskReport) -> list[CrowdAnswers]:
    """Give each question's answers, with its labels in the report's order."""
    counts = report.results.frames["label_counts"]
    return [
        answers_to(
            report.dataset, str(name), report.results.options, rows["label"].unique().tolist()
        )
        for name, rows in counts.groupby("question", sort=False)
    ]
