"""``crowdval build-items``."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from crowdval.cli._options import (
    encoding_option,
    model_option,
    seed_option,
    study_option,
    task_option,
)
from crowdval.cli._progress import progress_bars
from crowdval.cli._tables import print_table

if TYPE_CHECKING:
    from crowdval.assembly.new_study import BuiltItems
    from crowdval.study.origin import SampleRecord

_FILE = click.Path(path_type=Path)
_COUNT = click.IntRange(0, 1_000)
_WITH_OWN_ITEMS = ("study", "task", "labels", "model", "recruiter", "language", "encoding")
_OF_A_SAMPLE = (
    *("size", "unit", "prediction_columns", "question", "blind"),
    *("text_column", "author_column", "name_column"),
)
_MOST_ROWS = 300
_WIDEST = 50


@click.command("build-items")
@study_option
@task_option
@click.option(
    "--labels",
    default="",
    metavar="'A|B|C'",
    help="The answers of the task category. For a sample's likert scale, one label for each point.",
)
@model_option
@click.option("--from", "source", type=_FILE, help="Use your own table of items.")
@click.option(
    "--sample",
    type=_FILE,
    multiple=True,
    metavar="CORPUS",
    help="Draw texts from a corpus, to test a model's predictions of them. More files may follow.",
)
@click.argument("more_files", nargs=-1, type=_FILE, metavar="")
@click.option(
    "--size", type=int, metavar="N", help="How many to draw.  [default: 300, or fewer long ones]"
)
@click.option(
    "--unit",
    type=click.Choice(["sentence", "passage", "document"]),
    default="passage",
    show_default=True,
    help="What to draw. A passage is whole sentences, about 60 words.",
)
@click.option(
    "--prediction-column",
    "prediction_columns",
    multiple=True,
    metavar="NAME",
    help="The corpus's column with a model's numbers or labels; repeat it for several models.  "
    "[default: --model scores each unit]",
)
@click.option(
    "--question",
    multiple=True,
    metavar="TEXT",
    help="What raters of a sample are asked. For best-worst give two: the most, then the least.",
)
@click.option(
    "--rater-groups",
    type=click.Choice(["political", "none"]),
    help="For a sample or topics: whether to balance raters by their politics.  "
    "[default: only for a crowdval model]",
)
@click.option(
    "--blind/--no-blind",
    default=True,
    help="Mask the author's name and party tags in a sample.  [default: blind]",
)
@click.option(
    "--text-column", default="text", metavar="NAME", help="The corpus's texts.  [default: text]"
)
@click.option("--author-column", metavar="NAME", help="Who wrote each.  [default: author]")
@click.option(
    "--name-column", metavar="NAME", help="Their names, if authors are ids.  [default: author_name]"
)
@click.option(
    "--topics",
    type=_FILE,
    help="Test a topic model by word intrusion: a table of topic, rank and word.",
)
@click.option(
    "--intruders",
    type=click.IntRange(1, 100),
    default=5,
    show_default=True,
    help="Intruders for each topic.",
)
@click.option(
    "--preset",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="paper: 5 of the 10 nearest words, no controls, Table 5 as printed.",
)
@click.option(
    "--themes",
    metavar="A,B",
    help="The model's themes.  [default: the paper's six where they fit, else the model's own]",
)
@click.option("--references", type=_FILE, help="Your own table of theme, item and item_group.")
@click.option("--mine-references", is_flag=True, help="Use each theme's most partisan phrases.")
@click.option(
    "--across-scores",
    type=_COUNT,
    is_flag=False,
    flag_value=10,
    default=0,
    metavar="[N]",
    help="Add N terms for each theme (10 if not given) from the whole range of lean.",
)
@click.option(
    "--nearest",
    type=_COUNT,
    default=10,
    show_default=True,
    help="Words nearest each theme's context vector.",
)
@click.option("--neighbors", type=_COUNT, help="Draw this many of those.  [default: all]")
@click.option(
    "--per-side", type=_COUNT, help="Reference words for each side.  [default: all listed; 5 mined]"
)
@click.option(
    "--controls", type=_COUNT, help="Control words for each theme.  [default: as --nearest]"
)
@click.option(
    "--vocabulary",
    type=click.IntRange(1),
    default=10_000,
    show_default=True,
    help="Look among this many of the most frequent words.",
)
@click.option(
    "--recruiter",
    metavar="NAME",
    help="Where raters come from: prolific, or link for anywhere else.  [default: prolific]",
)
@click.option(
    "--language",
    metavar="TAG",
    help="The survey's language and country: de, es, fr-CA, en-GB.  [default: the model's, or en]",
)
@encoding_option
@seed_option
@click.pass_context
def command(
    context: click.Context,
    /,
    sample: tuple[Path, ...],
    more_files: tuple[Path, ...],
    **options: Any,
) -> None:
    """Write items.csv, and study.toml if there is none.

    \b
    Example:
      crowdval build-items --themes gun,immigration
      crowdval build-items --topics topics.csv
      crowdval build-items --sample speeches.csv --size 100 --prediction-column topic
    """
    shared = {name: options.pop(name) for name in _WITH_OWN_ITEMS}
    of_sample = {name: options.pop(name) for name in _OF_A_SAMPLE}
    if sample:
        from crowdval.jobs.sample_items import sample_items

        of_sample |= {name: options.pop(name) for name in ("seed", "rater_groups")}
        _refuse_given(context, options, "does not apply to a sample; drop it or --sample")
        with progress_bars() as progress:
            corpus = [*sample, *more_files]
            built = sample_items(corpus, **shared, **of_sample, progress=progress)
        _show(built)
        return
    from crowdval.jobs.build_items import build_items, import_items

    if more_files:
        raise click.UsageError(f"{more_files[0]} follows no option; put --sample or --from first.")
    _refuse_given(context, of_sample, "is for a sample of a corpus; drop it, or add --sample")
    source = options.pop("source")
    if source is None:
        themes = [name for name in (options.pop("themes") or "").split(",") if name.strip()]
        _show(build_items(themes=themes, **shared, **options))
        return
    _refuse_given(context, options, "does not apply to your own items; drop it or --from")
    _show(import_items(source, **shared))


def _refuse_given(context: click.Context, names: Collection[str], why: str) -> None:
    for option in context.command.params:
        name = option.name or ""
        if name in names and context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.ClickException(f"{[*option.opts, *option.secondary_opts][-1]} {why}.")


def _list_sample(built: "BuiltItems") -> None:
    lines: list[tuple[str, ...]] = [("item", "author", "prediction", "text", "masked", "check")]
    for index, item in enumerate(built.items):
        predicted = built.predictions[index] if built.predictions else ""
        if isinstance(predicted, float):
            predicted = "" if math.isnan(predicted) else f"{predicted:.3g}"
        masked = "; ".join(dict.fromkeys(map(_short, built.masked[index])))
        cells = (item.item, item.author, str(predicted), item.shown)
        lines.append((*map(_short, cells), masked, ", ".join(built.flags[index])))
    if len(built.items) > _MOST_ROWS:
        lines = [line for line in lines if line[-2] or line[-1]]
        click.echo("Too many items to list; these are the masked and the flagged ones.")
    _print_filled_columns(lines)


def _print_filled_columns(lines: Sequence[Sequence[str]]) -> None:
    columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
    print_table([column[0] for column in columns], list(zip(*columns, strict=True))[1:])


def _describe_sample(built: "BuiltItems", sample: "SampleRecord") -> None:
    chances = [item.probability or 0 for item in built.items]
    authors = len({item.author for item in built.items} - {""})
    whose = f" by {authors:,} authors" if authors > 1 else ""
    least, most = f"{min(chances):.2g}", f"{max(chances):.2g}"
    odds = f"probability {least}" if least == most else f"probabilities from {least} to {most}"
    click.echo(
        f"Drew {sample.size:,} {sample.unit}s{whose} from the {sample.units:,} in {sample.corpus}, "
        f"with {odds}."
    )
    if sample.blinded:
        click.echo(
            f"Items in which a name or a party tag was masked: {sum(map(bool, built.masked)):,}."
        )
    else:
        click.echo("Nothing was masked, so raters may judge a name or a party, and not the text.")


def _list_items(built: "BuiltItems") -> None:
    rows = list(zip(built.items, built.flags, strict=True))
    if len(rows) > _MOST_ROWS:
        rows = [row for row in rows if row[1]][:_MOST_ROWS]
        click.echo("Too many items to list; these are the flagged ones.")
    lines = [("theme", "group", "item", "distance", "score", "check")]
    for item, flags in rows:
        distance, score = ("" if x is None else f"{x:.3f}" for x in (item.distance, item.score))
        shown = _short(item.shown)
        lines.append((item.theme, item.item_group, shown, distance, score, ", ".join(flags)))
    _print_filled_columns(lines)


def _list_topics(built: "BuiltItems") -> None:
    intruders: dict[tuple[str, str], list[str]] = {}
    for item in built.items:
        words = ", ".join(word for word in item.offered if word != item.answer)
        intruders.setdefault((item.theme or item.item, words), []).append(item.answer)
    rows = [(*topic, ", ".join(own)) for topic, own in intruders.items()]
    if len(rows) > _MOST_ROWS:
        click.echo(f"These are the first {_MOST_ROWS} of {len(rows):,} topics.")
    print_table(["topic", "words", "intruders"], [[*map(_short, row)] for row in rows[:_MOST_ROWS]])


def _short(text: str) -> str:
    shown = "".join(c if c.isprintable() else " " for c in text[: _WIDEST + 1])
    return shown if len(shown) <= _WIDEST else f"{shown[: _WIDEST - 3]}..."


def _show(built: "BuiltItems") -> None:
    if built.sample:
        _list_sample(built)
    elif all(item.options for item in built.items):
        _list_topics(built)
    else:
        _list_items(built)
    click.echo()
    if built.sample:
        _describe_sample(built, built.sample)
    for theme in built.themes:
        total = sum(item.item_group == "neighborhood" for item in theme.items)
        click.echo(
            f"{theme.theme}: of {total} neighborhood words, the seed words account for "
            f"{len(theme.seed_words)}, and those nearest the unfiltered mean for "
            f"{len(theme.also_near_mean)}."
        )
        for word in theme.clashes:
            click.echo(f"  {word!r} is both a nearest word and a reference; it is listed once.")
    for note in built.notes:
        click.echo(note)
    if built.expectation:
        click.echo(built.expectation)
    model = f" with model {built.model}" if built.model else ""
    click.echo(f"Wrote {len(built.items):,} items to {built.path}{model}.")
    if built.previous:
        click.echo(f"The items that they replace are in {built.previous}.")
    click.echo(
        f"At the target in {built.path.with_name('study.toml')}, the study needs about "
        f"{built.participants:,} participants. Read and edit both files before you launch."
    )
