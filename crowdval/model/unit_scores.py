"""Score pieces of documents, as `predict` would if each were a document. Phrases need no torch."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdval.model.caveats import Caveats
from crowdval.model.trained import load_model
from crowdval.text.corpus import Corpus
from crowdval.text.tokens import Tokenizer

_BATCH_TEXTS = 5_000


class UnitScorer:
    """Takes a corpus's units a batch at a time, and keeps none of their text."""

    def __init__(self, folder: Path) -> None:
        self._model = load_model(folder)
        self._tokenizer, self._caveats = Tokenizer(casings=False), Caveats(self._model, "document")
        self.lexicon = self._model.lexicon

    def score(self, texts: list[str], authors: list[str]) -> NDArray[np.float64]:
        """Give each text's score, or NaN. An author's name only picks the weights not theirs."""
        scores: list[NDArray[np.floating]] = [np.zeros(0)]
        for start in range(0, len(texts), _BATCH_TEXTS):
            batch = slice(start, start + _BATCH_TEXTS)
            corpus = self._as_corpus(texts[batch], authors[batch])
            reading = self._model.read(corpus)
            self._caveats.add(corpus, reading)
            scores.append(reading.scores.values.round(6))
        return np.concatenate(scores, dtype=np.float64)

    def warnings(self) -> list[str]:
        """Give the reasons to doubt all of the scores so far."""
        return self._caveats.warnings()

    def _as_corpus(self, texts: list[str], authors: list[str]) -> Corpus:
        self._tokenizer.add(texts)
        codes = {name: code for code, name in enumerate(dict.fromkeys(filter(None, authors)))}
        count = len(texts)
        return Corpus(
            source="",
            tokens=self._tokenizer.take(),
            rows=np.arange(count),
            authors=np.array([codes.get(name, -1) for name in authors], np.int32),
            author_names=list(codes),
            labels=np.zeros(count, np.int8),
            years=np.full(count, np.nan),
            themes=np.full(count, -1, np.int32),
            theme_names=[],
            scores=np.full(count, np.nan),
        )
