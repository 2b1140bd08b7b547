"""Documents as arrays of word ids.

Arrow splits a batch on white space and finds its distinct pieces, so the regular expression runs
once for each distinct piece of the corpus and never over running text.
"""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from crowdval.text.words import CASINGS, casing_of, split_forms

BREAK = 0
"""The id of punctuation, a number or a document's end: no phrase reaches across it."""

_BLOCK_TOKENS = 2_000_000


@dataclass(frozen=True)
class Tokens:
    """The words of many documents, in order.

    Attributes:
        words: The lower-case word of each id. ``words[BREAK]`` is the empty string.
        ids: All documents end to end. Each one ends with ``BREAK``.
        offsets: Document ``i`` is ``ids[offsets[i]:offsets[i + 1]]``.
        casings: For each id, an index into ``CASINGS``: how it is mostly written mid-sentence.
    """

    words: list[str]
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    casings: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How often each id occurs; 0 for ``BREAK``."""
        counts = np.zeros(len(self.words), np.int64)
        for block in self.blocks():
            counts += np.bincount(block.ids, minlength=len(counts))
        counts[BREAK] = 0
        return counts

    def blocks(self, size: int = _BLOCK_TOKENS) -> Iterator["Tokens"]:
        """Yield views of consecutive whole documents, each view of about ``size`` tokens."""
        start = 0
        while start < len(self):
            stop = min(int(np.searchsorted(self.offsets, self.offsets[start] + size)), len(self))
            offsets = self.offsets[start : stop + 1]
            ids = self.ids[offsets[0] : offsets[-1]]
            yield Tokens(self.words, ids, offsets - offsets[0], self.casings)
            start = stop

    def select(self, documents: NDArray[np.integer]) -> "Tokens":
        """Return these documents, in the order given, with the same ids."""
        ids, offsets = _gather(self.ids, self.offsets, documents)
        return Tokens(self.words, ids, offsets, self.casings)

    def positions_in(self, vocabulary: Sequence[str]) -> NDArray[np.int32]:
        """Return each id's position in another vocabulary, or -1."""
        position = {word: index for index, word in enumerate(vocabulary)}
        return np.array([position.get(word, -1) for word in self.words], np.int32)

    def matrix(self, columns: NDArray[np.int32], width: int) -> "sparse.csr_array[np.float32]":
        """Count each document's words, id ``i`` in column ``columns[i]`` unless that is -1.

        A repeated word stays several entries of 1, which is right for products and row sums.
        """
        indices = columns[self.ids]
        known = np.flatnonzero(indices >= 0)
        starts = np.searchsorted(known, self.offsets).astype(np.int32)
        ones = np.ones(len(known), np.float32)
        return sparse.csr_array((ones, indices[known], starts), shape=(len(self), width))


class Tokenizer:
    """Takes a corpus batch by batch and keeps none of its text."""

    def __init__(self) -> None:
        self._words = {"": BREAK}
        self._pieces: dict[str, int] = {}
        # A form is a word id and a casing in one number; a piece is a run of forms.
        self._piece_forms = array("i")
        self._piece_offsets = array("q", [0])
        self._form_counts = np.zeros(0, np.int64)
        self._ids = array("i")
        self._offsets = array("q", [0])

    def add(self, texts: Sequence[str]) -> None:
        """Append documents."""
        ended = pc.binary_join_element_wise(pa.array(texts, pa.string()), ".", " ")
        split = pc.ascii_split_whitespace(ended)
        encoded = split.flatten().dictionary_encode()
        distinct = encoded.dictionary.to_numpy(zero_copy_only=False)
        pieces = np.fromiter(map(self._pieces.get, distinct, repeat(-1)), np.int32, len(distinct))
        pieces[pieces < 0] = [self._add_piece(text) for text in distinct[pieces < 0]]
        forms, starts = _gather(
            np.frombuffer(self._piece_forms, np.int32),
            np.frombuffer(self._piece_offsets, np.int64),
            pieces[encoded.indices.to_numpy()],
        )
        ids = forms // len(CASINGS)
        counts = np.bincount(forms[1:][ids[:-1] != BREAK], minlength=self._form_count)
        counts[: len(self._form_counts)] += self._form_counts
        self._form_counts = counts
        self._offsets.frombytes((starts[split.offsets.to_numpy()[1:]] + len(self._ids)).tobytes())
        self._ids.frombytes(ids.tobytes())

    def finish(self) -> Tokens:
        """Return all that was added."""
        casings = np.resize(self._form_counts, self._form_count).reshape(-1, len(CASINGS))
        return Tokens(
            list(self._words),
            np.frombuffer(self._ids, np.int32),
            np.frombuffer(self._offsets, np.int64),
            casings.argmax(axis=1).astype(np.int8),
        )

    @property
    def _form_count(self) -> int:
        return len(self._words) * len(CASINGS)

    def _add_piece(self, text: str) -> int:
        for form in split_forms(text):
            word = self._words.setdefault(form.lower(), len(self._words))
            self._piece_forms.append(word * len(CASINGS) + CASINGS.index(casing_of(form)))
        self._piece_offsets.append(len(self._piece_forms))
        return self._pieces.setdefault(text, len(self._pieces))


def tokenize(texts: Sequence[str]) -> Tokens:
    """Tokenize texts that are already in memory."""
    tokenizer = Tokenizer()
    tokenizer.add(texts)
    return tokenizer.finish()


def _gather(
    values: NDArray[np.int32], offsets: NDArray[np.int64], runs: NDArray[np.integer]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Lay the chosen runs of a ragged array end to end; return their values and offsets."""
    taken = pa.LargeListArray.from_arrays(offsets, values).take(runs)
    return taken.values.to_numpy(), taken.offsets.to_numpy()
