"""Documents as sequences of vectors, one vector a token."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdval.text.tokens import Tokens
from crowdval.text.vectors import Floats, WordVectors

_SAMPLE_TOKENS = 20_000


@dataclass(frozen=True)
class Sequences:
    """The tokens of many documents, end to end.

    Attributes:
        vectors: A row for each token, or for each word if ``rows`` is given. It may lie on disk.
        offsets: Document ``i`` has the tokens from ``offsets[i]`` up to ``offsets[i + 1]``.
        rows: Each token's row in ``vectors``.
    """

    vectors: NDArray[np.floating[Any]]
    offsets: NDArray[np.int64]
    rows: NDArray[np.int32] | None = None

    @property
    def width(self) -> int:
        """The length of one vector."""
        return int(self.vectors.shape[1])

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        """Each document's number of tokens, which may be 0."""
        return np.diff(self.offsets)

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each dimension, over evenly spaced tokens."""
        count = int(self.offsets[-1])
        return moments_of(self._tokens(slice(0, count, count // _SAMPLE_TOKENS + 1)))

    @cached_property
    def means(self) -> Floats:
        """Each document's mean vector, standardized by dimension; zeros if it has no token."""
        means = np.zeros((len(self.lengths), self.width), np.float32)
        for document, (start, stop) in enumerate(pairwise(self.offsets)):
            if stop > start:
                means[document] = self._tokens(slice(start, stop)).mean(axis=0, dtype=np.float32)
        usable = self.lengths > 0
        center, spread = moments_of(means[usable])
        means[usable] = (means[usable] - center) / spread
        return means

    def padded(self, documents: NDArray[np.intp]) -> NDArray[np.floating[Any]]:
        """Return an array of documents by tokens by dimensions, with zeros after each one's end."""
        lengths = self.lengths[documents]
        batch = np.zeros((len(documents), lengths.max(), self.width), self.vectors.dtype)
        for row, start, length in zip(batch, self.offsets[documents], lengths, strict=True):
            row[:length] = self._tokens(slice(start, start + length))
        return batch

    def _tokens(self, span: slice) -> NDArray[np.floating[Any]]:
        return self.vectors[span] if self.rows is None else self.vectors[self.rows[span]]


def word_sequences(tokens: Tokens, vectors: WordVectors, max_tokens: int) -> Sequences:
    """Return each document's first ``max_tokens`` words that have a vector."""
    positions = tokens.positions_in(vectors.words)
    documents = []
    for start, stop in pairwise(tokens.offsets):
        rows = positions[tokens.ids[start:stop]]
        documents.append(rows[rows >= 0][:max_tokens].copy())
    offsets = np.cumsum([0, *map(len, documents)])
    return Sequences(vectors.vectors, offsets, np.concatenate(documents))


def moments_of(rows: NDArray[np.floating[Any]]) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation, which is never 0."""
    rows = rows.astype(np.float32, copy=False)
    return rows.mean(axis=0), np.maximum(rows.std(axis=0), np.float32(1e-6))
