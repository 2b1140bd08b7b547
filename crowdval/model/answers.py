"""The questions that ``inspect`` poses, and its answer to each."""

import math
from dataclasses import dataclass

from scipy import stats

from crowdval.model.diagnostics import MIN_AUTHOR_DOCUMENTS, MIN_GROUP, MIN_PER_SIDE, Diagnostics
from crowdval.reporting.wording import count

_NEUTRAL_LEAN, _PARTISAN_LEAN = 0.12, 0.2
_MOST_CHANCE = 0.08  # With one theme. Each further theme makes the average surer.
_CLEAR_RISE = 1.1
_CLEAR_ORDER, _SOME_ORDER = 0.9, 0.7
_CLEAR_FIT, _SOME_FIT = 0.5, 0.2
_FEWEST_AUTHORS = 5
_NEEDS_AUTHORS = f"authors with {MIN_AUTHOR_DOCUMENTS} or more documents each"


@dataclass(frozen=True)
class DiagnosticAnswer:
    """A question, and an answer that begins with Yes, Partly, No or Cannot tell."""

    question: str
    text: str


def answer_all(found: Diagnostics) -> dict[str, DiagnosticAnswer]:
    """Answer each question from the diagnostics, under a short key."""
    return {
        "neutrality": DiagnosticAnswer("Is the context neutral?", _neutrality(found)),
        "purity": DiagnosticAnswer("Does filtering concentrate the variance?", _purity(found)),
        "ideology": DiagnosticAnswer("Does z, the hidden code, hold ideology?", _ideology(found)),
        "fit": DiagnosticAnswer("Do scores follow the outside measure?", _fit(found)),
    }


def _verdict(yes: bool, partly: bool) -> str:
    if yes:
        return "Yes"
    return "Partly" if partly else "No"


def _neutrality(found: Diagnostics) -> str:
    themes = found.themes.dropna(subset=["nearest_lean", "unfiltered_lean"])
    if themes.empty:
        return f"Cannot tell. This needs a theme with {MIN_PER_SIDE} or more documents a side."
    nearest, plain, chance = (
        (themes[name] * themes["documents"]).sum() / themes["documents"].sum()
        for name in ("nearest_lean", "unfiltered_lean", "chance_lean")
    )
    beyond_chance = math.sqrt(max(nearest**2 - chance**2, 0))
    verdict = _verdict(beyond_chance <= _NEUTRAL_LEAN, beyond_chance <= _PARTISAN_LEAN)
    if chance > _MOST_CHANCE * math.sqrt(len(themes)) and nearest < chance + _PARTISAN_LEAN:
        verdict = "Cannot tell from so few documents"
    return (
        f"{verdict}. Over {count(len(themes), 'theme')}, the nearest words lean {nearest:.2f}, "
        "where 0 is equal use by both sides and 1 is use by one side only. Chance alone would give "
        f"{chance:.2f}, and the words nearest the themes' unfiltered means lean {plain:.2f}."
    )


def _purity(found: Diagnostics) -> str:
    if found.purity.empty:
        return f"Cannot tell. This needs {MIN_GROUP} or more documents by one author or one side."
    first = found.purity.groupby("vectors")["first_component"].mean()
    filtered, decoded = (
        first[form] >= _CLEAR_RISE * first["document"] for form in ("less_context", "position")
    )
    return (
        f"{_verdict(filtered, False)}. One direction holds {first['document']:.0%} of the "
        f"documents' variance, and {first['less_context']:.0%} once their context is taken away. "
        f"In the decoder's positions, which the paper measures, it holds {first['position']:.0%}"
        + (", but any decoder's output is concentrated." if decoded and not filtered else ".")
    )


def _ideology(found: Diagnostics) -> str:
    authors = found.authors
    left, right = (authors[authors["side"] == side] for side in ("liberal", "conservative"))
    if min(len(left), len(right)) < _FEWEST_AUTHORS:
        return f"Cannot tell. This needs {_FEWEST_AUTHORS} labeled {_NEEDS_AUTHORS} on each side."
    pairs = len(left) * len(right)
    ordered = max(
        stats.mannwhitneyu(right[component], left[component]).statistic / pairs
        for component in ("z_component_1", "z_component_2")
    )
    # Mann and Whitney's standard error of that share, were the sides alike.
    by_chance = 0.5 + 2.5 * math.sqrt((len(left) + len(right) + 1) / (12 * pairs))
    verdict = _verdict(ordered >= _CLEAR_ORDER, ordered >= _SOME_ORDER)
    if _SOME_ORDER <= ordered < by_chance:
        verdict = "Cannot tell from so few authors"
    return (
        f"{verdict}. The better of its first two components puts {ordered:.0%} of the pairs of a "
        "liberal and a conservative author in the right order; chance is 50%. Authors whose labels "
        "trained the model flatter that figure."
    )


def _fit(found: Diagnostics) -> str:
    fit = found.fit.set_index("side")
    if "all" not in fit.index or fit["authors"]["all"] < 2 * _FEWEST_AUTHORS:
        return (
            f"Cannot tell. This needs {2 * _FEWEST_AUTHORS} {_NEEDS_AUTHORS}, and a measure such "
            "as DW-NOMINATE, named with --score-column."
        )
    r_squared = fit["r_squared"]["all"]
    sentences = [
        f"{_verdict(r_squared >= _CLEAR_FIT, r_squared >= _SOME_FIT)}. Over "
        f"{fit['authors']['all']:,} authors, the correlation is {fit['r']['all']:.2f} "
        f"(R² {r_squared:.2f})."
    ]
    if fit["r"]["all"] < 0 and r_squared >= _SOME_FIT:
        sentences.append("The two run in opposite directions.")
    if within := [f"{r:.2f} among {side}s" for side, r in fit["r"].drop("all").items()]:
        sentences.append(f"It is {' and '.join(within)}.")
    return " ".join(sentences)
