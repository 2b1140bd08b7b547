"""The report on a validation: what it says, and in which order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from crowdval.analysis.validation import tables
from crowdval.analysis.validation.addition import Addition
from crowdval.analysis.validation.plot import agreement_figure
from crowdval.analysis.validation.statistics import CrowdValidation
from crowdval.analysis.validation.verdict import ModelStanding
from crowdval.reporting.drawing import Drawn, WantedFigure
from crowdval.reporting.page import Block, Grid, Picture, folded, introduced

_MOST_FIGURES = 10
_LIKE_FOR_LIKE = (
    "People disagree too, so perfect agreement is out of reach. Here each rater in turn is held "
    "out, and both that rater and the model are scored against the same remaining raters. So "
    "the model's figure is not the one above."
)
_BETWEEN_MODELS = (
    "Each two models are tested on the items that both predict. A difference that is not "
    "significant does not show that two models are equally good."
)
_AUTHORS = "Only an author with 10 rated items or more has intervals, and single rows are noisy."
_GROUPS = (
    "The model against each group's raters alone. A group gives an item fewer ratings than the "
    "whole crowd does, so compare the groups with each other, and not with the figures above."
)
_ITEMS = "Read these first: they show whether the model or the raters went wrong."


def wanted_figures(validation: CrowdValidation, simulated: bool) -> list[WantedFigure]:
    """The main question's figure, the same in a narrow form, and one for each other question."""

    def wanted(name: str, lead: ModelStanding, narrow: bool = False) -> WantedFigure:
        caption = (
            f"Agreement on {lead.sample.crowd.question}: each model beside a held-out rater, and "
            f"{lead.model.name} in detail."
        )
        draw = partial(agreement_figure, validation, lead, simulated, narrow)
        return WantedFigure(name, caption, draw)

    others = enumerate(validation.standings[1:_MOST_FIGURES], 2)
    return [
        wanted("validation", validation.lead),
        wanted("validation_narrow", validation.lead, narrow=True),
        *(wanted(f"validation_{place}", own[0]) for place, own in others),
    ]


def paper_tables(validation: CrowdValidation) -> dict[str, list[Grid]]:
    """The tables that a paper would print, by the name of their LaTeX file."""
    questions = validation.standings
    return {
        "validation": [g for own in questions for g in tables.agreement(validation, own)],
        "held_out": [g for own in questions for g in tables.like_for_like(validation, own)],
        "alt_test": [g for own in questions for g in tables.alt_test(validation, own)],
        "model_tests": [g for own in questions for g in tables.paired_tests(validation, own[0])],
    }


def pictures(figures: Sequence[Drawn]) -> dict[str, Picture]:
    """Give the page's pictures by name, each with its form for phones if that was drawn."""
    svg = {drawn.name: drawn.picture.svg for drawn in figures}
    return {
        drawn.name: replace(drawn.picture, narrow=svg.get(f"{drawn.name}_narrow", b""))
        for drawn in figures
        if not drawn.name.endswith("_narrow")
    }


def sections(
    validation: CrowdValidation, estimates: Addition, shown: Mapping[str, Picture]
) -> dict[str, Sequence[Block]]:
    """The page's sections on the models. The picture `validation` is the finding's."""
    printed = paper_tables(validation)

    def each_model(make: Callable[[ModelStanding], list[Grid]]) -> list[Grid]:
        """Show each question's best model, and fold the others."""
        grids = []
        for lead, *others in validation.standings:
            grids += [*make(lead), *folded([g for own in others for g in make(own)])]
        return grids

    def breakdown(frame: str) -> list[Grid]:
        return each_model(partial(tables.breakdown, validation, frame))

    def first_open(grids: Sequence[Grid]) -> list[Grid]:
        return [*grids[:1], *folded(grids[1:])]

    own = [picture for name, picture in shown.items() if name.startswith("validation_")]
    added = [picture for name, picture in shown.items() if not name.startswith("validation")]
    confusions = each_model(partial(tables.confusion_matrix, validation))
    return {
        "Agreement": [*printed["validation"], *own],
        "Estimates for the corpus": [*estimates.blocks[:1], *added, *estimates.blocks[1:]],
        "Beside a held-out rater": introduced(
            _LIKE_FOR_LIKE, *first_open(printed["held_out"]), *printed["alt_test"]
        ),
        "Between models": introduced(_BETWEEN_MODELS, *first_open(printed["model_tests"])),
        "By label": [*confusions, *breakdown("by_label")],
        "By author": introduced(_AUTHORS, *breakdown("by_author")),
        "By rater group": introduced(_GROUPS, *breakdown("by_rater_group")),
        "Largest differences": introduced(
            _ITEMS, *each_model(partial(tables.disagreements, validation))
        ),
    }
