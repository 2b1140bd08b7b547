"""Replace an author's name and the party tags in one unit of a document."""

from collections.abc import Iterable
from dataclasses import dataclass

from crowdval.text.blinding.names import NameSearch
from crowdval.text.blinding.people import parse_names
from crowdval.text.blinding.tags import TagSearch, party_beside
from crowdval.text.units import Span

CONTEXT_CHARACTERS = 400
"""How much of the document on each side of a unit bears on what is masked in it."""


@dataclass(frozen=True)
class Blinded:
    """A unit as raters see it.

    Attributes:
        masked: What was replaced, in order.
        kept: The author's surname where it was taken for an ordinary word, with the word after it.
    """

    text: str
    masked: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()


class Blinder:
    """Masks the units of one corpus.

    Args:
        language: The corpus's ISO 639-1 code.
        parties: The corpus's own names of parties.
        name_mask: What stands in place of a name.
        party_mask: What stands in place of a tag.
    """

    def __init__(
        self,
        language: str = "en",
        parties: Iterable[str] = (),
        name_mask: str = "[name]",
        party_mask: str = "[party]",
    ) -> None:
        self._language, self._tags = language, TagSearch(parties)
        self._name_mask, self._party_mask = name_mask, party_mask

    def blind(self, text: str, names: list[str], unit: Span | None = None) -> Blinded:
        """Mask the `unit` of a text, or all of it, given the spellings of its author's name.

        The search covers the whole text, so a name that the unit's edge cuts in two is found.
        """
        first, last = unit or (0, len(text))
        search = NameSearch(text, parse_names(names), self._language)
        named = _joined(text, search.spans())
        spaced = text.replace("\xa0", " ")  # Text from web pages has no-break spaces.
        beside = [span for name in named for span in party_beside(spaced, name)]
        tags = _joined(text, [*self._tags.spans(spaced), *beside])
        masks = [(span, self._name_mask) for span in named]
        masks += [(span, self._party_mask) for span in tags]

        shown, masked, position = [], [], first
        for (start, stop), mask in sorted(masks):
            if stop > position and start < last:
                shown += [text[position : max(start, position)], mask]
                masked.append(text[start:stop])
                position = stop
        shown.append(text[position:last])
        kept = [
            " ".join(text[start : stop + 30].split()[:2])
            for start, stop in search.passed_over
            if first <= start < last and not any(a <= start < b for (a, b), _ in masks)
        ]
        return Blinded("".join(shown).strip(), tuple(masked), tuple(kept))


def _joined(text: str, spans: Iterable[Span]) -> list[Span]:
    """Make one span of those that overlap, or have only a space or a hyphen between them."""
    joined: list[Span] = []
    for start, stop in sorted(spans):
        if joined and text[joined[-1][1] : start] in ("", " ", "-"):
            joined[-1] = joined[-1][0], max(stop, joined[-1][1])
        else:
            joined.append((start, stop))
    return joined
