"""An encoder's output for every token of a corpus: computed once, kept on disk and resumed.

The file holds 16-bit floats, a row a token, in the order of the corpus. It is named after a digest
of the encoder and of the tokens that it was given, so no other corpus, encoder or length finds it.
"""

import hashlib
import math
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from crowdval.errors import CrowdvalError
from crowdval.model.encoders.sequences import Sequences
from crowdval.model.progress import Progress
from crowdval.text.corpus import Corpus

if TYPE_CHECKING:  # It needs the encoders extra.
    from crowdval.model.encoders.frozen import FrozenEncoder

MAX_OUTPUT_BYTES = 500 * 10**9

_SPARE_BYTES = 200 * 10**6  # Left free on the disk, for the results.
_BYTES_A_NUMBER = 2
_PART_DOCUMENTS = 256  # Saved together.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 8192}
_TOKENIZED_TOGETHER = 1_000
_SECONDS_BETWEEN_ESTIMATES = (20, 600)


@dataclass(frozen=True)
class EncoderOutputs:
    """A corpus in an encoder's tokens. Nothing is encoded until ``sequences`` is first read.

    Attributes:
        documents: Each document's token ids.
        folder: Where the outputs are kept.
    """

    encoder: "FrozenEncoder"
    documents: list[NDArray[np.int32]]
    folder: Path
    progress: Progress

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """How many tokens come before each document, and then their total."""
        return np.cumsum([0, *map(len, self.documents)], dtype=np.int64)

    @cached_property
    def key(self) -> str:
        """A digest of all that the outputs depend on."""
        digest = hashlib.sha256(self.encoder.fingerprint.encode())
        digest.update(self.offsets.data)
        for ids in self.documents:
            digest.update(ids.data)
        return digest.hexdigest()[:16]

    @cached_property
    def sequences(self) -> Sequences:
        """The outputs, read from the disk as they are needed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._path.with_suffix(".lock"), timeout=0):
                if _size(self._path) != self._bytes_before(len(self.documents)):
                    self._encode_rest()
        except Timeout:
            raise CrowdvalError(
                f"Another run is encoding this corpus into {self.folder}. Wait for it to end."
            ) from None
        shape = (int(self.offsets[-1]), self.encoder.width)
        return Sequences(np.asarray(np.memmap(self._path, "<f2", "r", shape=shape)), self.offsets)

    def check_room(self) -> None:
        """Raise unless what is still to be encoded fits on the disk."""
        written = max(_size(self._path), _size(self._unfinished))
        _check_room(self._bytes_before(len(self.documents)), written, self.folder)

    @property
    def _path(self) -> Path:
        return self.folder / f"encoder-{self.key}.outputs"

    @property
    def _unfinished(self) -> Path:
        return self._path.with_suffix(".unfinished")

    def _bytes_before(self, document: int) -> int:
        return int(self.offsets[document]) * self.encoder.width * _BYTES_A_NUMBER

    def _encode_rest(self) -> None:
        """Append part after part, each one safe on the disk before the next begins."""
        count = len(self.documents)
        starts, written = range(0, count, _PART_DOCUMENTS), _size(self._unfinished)
        # The last part that was begun is done again: a crash may have left it incomplete.
        first = max((start for start in starts if self._bytes_before(start) < written), default=0)
        stage = f"Encoding {count:,} documents into {_in_words(self._bytes_before(count))}"
        if first:
            stage += f", {first:,} done before"
        report = _TimeLeft(self.progress, stage, int(self.offsets[first]), int(self.offsets[-1]))
        with self._unfinished.open("ab") as file:
            file.truncate(self._bytes_before(first))
            for start in range(first, count, _PART_DOCUMENTS):
                part = self.documents[start : start + _PART_DOCUMENTS]
                outputs: dict[int, NDArray[np.float16]] = {}
                for batch in _batches(part, _BATCH_TOKENS[self.encoder.model.device.type]):
                    documents = [part[index] for index in batch]
                    outputs.update(zip(batch, self.encoder.encode(documents), strict=True))
                    report.advance(sum(map(len, documents)))
                file.writelines(outputs[index].astype("<f2").data for index in sorted(outputs))
                file.flush()
                os.fsync(file.fileno())
        self._unfinished.replace(self._path)


def plan_outputs(
    encoder: "FrozenEncoder",
    corpus: Corpus,
    texts: Iterable[str],
    max_tokens: int,
    folder: Path,
    progress: Progress,
) -> EncoderOutputs:
    """Tokenize a corpus for an encoder, and refuse it if the outputs would not fit."""
    # Tokenizing takes minutes on a large corpus. The count of words refuses most cases at once.
    words = int(np.minimum(np.diff(corpus.tokens.offsets) - 1, max_tokens).sum())
    kept = max(map(_size, folder.glob("encoder-*")), default=0)
    _check_room(words * encoder.width * _BYTES_A_NUMBER, kept, folder)
    documents: list[NDArray[np.int32]] = []
    remaining = iter(texts)
    while batch := list(islice(remaining, _TOKENIZED_TOGETHER)):
        progress("Splitting the text into the encoder's tokens", len(documents) / len(corpus))
        documents += encoder.tokenize(batch, max_tokens)
    if len(documents) != len(corpus):
        raise CrowdvalError(f"{corpus.source} changed while it was being read. Run this again.")
    outputs = EncoderOutputs(encoder, documents, folder, progress)
    if not outputs.offsets[-1]:
        raise CrowdvalError(f"{corpus.source}: the documents are empty. Check --text-column.")
    outputs.check_room()
    return outputs


class _TimeLeft:
    """Reports the share of tokens that are encoded, with an estimate that is renewed at times."""

    def __init__(self, progress: Progress, stage: str, done: int, total: int) -> None:
        self._progress, self._first, self._done, self._total = progress, done, done, total
        self._began = self._estimated = time.monotonic()
        self._stage, self._left = stage, ""

    def advance(self, tokens: int) -> None:
        self._done += tokens
        now = time.monotonic()
        spent = now - self._began
        # Early estimates are rough, so they are renewed sooner.
        wait = np.clip(spent / 2, *_SECONDS_BETWEEN_ESTIMATES)
        if not self._left or now - self._estimated > wait:
            seconds = spent * (self._total - self._done) / (self._done - self._first)
            minutes = max(math.ceil(seconds / 60), 1)
            self._left = f"{minutes} min" if minutes < 120 else f"{minutes / 60:,.0f} hours"
            self._estimated = now
        self._progress(f"{self._stage}: about {self._left} left", self._done / self._total)


def _batches(documents: list[NDArray[np.int32]], tokens: int) -> Iterator[list[int]]:
    """Group the documents that are not empty by length, so that little of a batch is padding."""
    order = [index for index, ids in enumerate(documents) if len(ids)]
    order.sort(key=lambda index: -len(documents[index]))
    while order:
        size = max(tokens // len(documents[order[0]]), 1)
        yield order[:size]
        order = order[size:]


def _check_room(needed: int, written: int, folder: Path) -> None:
    problem = f"The encoder's outputs would take {_in_words(needed)} or more"
    remedy = "Lower --max-tokens, or use fewer documents or a narrower encoder."
    if needed > MAX_OUTPUT_BYTES:
        raise CrowdvalError(f"{problem}, and the limit is {_in_words(MAX_OUTPUT_BYTES)}. {remedy}")
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    free = max(shutil.disk_usage(existing).free - _SPARE_BYTES, 0)
    if needed - written > free:
        raise CrowdvalError(
            f"{problem}, and {folder} has room for {_in_words(free + written)}. {remedy} "
            "Or choose another disk with -o."
        )


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _in_words(size: int) -> str:
    return f"{size / 10**9:,.1f} GB" if size >= 10**9 else f"{math.ceil(size / 10**6)} MB"
