"""Run any method on one corpus, computing what reads no label only once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdval.errors import CrowdvalError
from crowdval.model.bbbg.network import choose_device
from crowdval.model.bbbg.settings import PRESETS, NetworkSettings
from crowdval.model.bbbg.training import Fitted, fit_network
from crowdval.model.embedding import Embedded
from crowdval.model.encoders.networks import AdaptingHead, PlainHead, SingleBranchHead
from crowdval.model.encoders.outputs import EncoderOutputs
from crowdval.model.encoders.sequences import Sequences, word_sequences
from crowdval.model.encoders.training import score_sequences
from crowdval.model.evaluation import baselines
from crowdval.model.evaluation.masking import Labels
from crowdval.model.evaluation.names import ENCODER_METHODS
from crowdval.model.phrases.fitting import PhraseLearner
from crowdval.model.phrases.model import Scores
from crowdval.model.phrases.usage import Floats, Matrix, count_all
from crowdval.text.corpus import Corpus
from crowdval.text.phrases import choose_terms
from crowdval.text.themes import Themes, start_themes

_DEFAULT = PRESETS["default"]
_SINGLE = replace(_DEFAULT, context_branch=False)
_NETWORKS = {
    "sbbg": _SINGLE,
    "bbbg-k1": replace(_DEFAULT, modes=1),
    "bbbg-k3": replace(_DEFAULT, modes=3),
    "sbbg-k1": replace(_SINGLE, modes=1),
    "sbbg-k3": replace(_SINGLE, modes=3),
    "paper": PRESETS["paper"],
}
_HEADS = {
    "gru": PlainHead,
    "encoder-gru": PlainHead,
    "encoder-sbbg": SingleBranchHead,
    "encoder-da": AdaptingHead,
}


class Workbench:
    """A corpus and its label-free features, each made when a method first asks for it.

    Args:
        corpus: Its labels and outside scores are dropped here, so that no method can read them.
        embed: Embeds a corpus.
        texts: Yields the documents' text, which scikit-learn tokenizes in its own way.
        max_tokens: How much of each document the GRU on word vectors reads.
        outputs: The encoder's, if there is one.
    """

    def __init__(
        self,
        corpus: Corpus,
        embed: Callable[[Corpus], Embedded],
        texts: Callable[[], Iterable[str]],
        device: str,
        max_tokens: int,
        outputs: EncoderOutputs | None,
    ) -> None:
        blank = np.full(len(corpus), np.nan)
        self.corpus = replace(corpus, labels=np.zeros_like(corpus.labels), scores=blank)
        self.device = device
        self._embed = embed
        self._texts = texts
        self._max_tokens = max_tokens
        self._outputs = outputs
        self.encoder_name = outputs.encoder.name if outputs else None

    def variant(self, method: str) -> str:
        """Name a method together with the settings that only it depends on."""
        if method in ENCODER_METHODS and self._outputs:
            return f"{method}-{self._outputs.key}"
        return f"{method}-{self._max_tokens}" if method == "gru" else method

    def sequences(self, method: str) -> Sequences:
        """The documents token by token, as this method reads them."""
        if method == "gru":
            return self._word_sequences
        if self._outputs is None:
            raise ValueError(f"{method} needs an encoder.")
        return self._outputs.sequences

    @cached_property
    def embedded(self) -> Embedded:
        """The documents as vectors."""
        return self._embed(self.corpus)

    @cached_property
    def themes(self) -> Themes:
        """The themes as their seed words alone place them."""
        corpus, embedded = self.corpus, self.embedded
        return start_themes(corpus, embedded.x, embedded.vectors, embedded.seeds, corpus.labels)

    @cached_property
    def tfidf(self) -> Matrix:
        """The TF-IDF baseline's features."""
        try:
            features: Matrix = baselines.tfidf_vectorizer(len(self.corpus)).fit_transform(
                self._texts()
            )
        except ValueError as error:
            raise CrowdvalError(
                f"{self.corpus.source}: the documents share no words. Check --text-column."
            ) from error
        return features

    @cached_property
    def counts(self) -> Matrix:
        """Counts of the words and pairs that the most documents use."""
        tokens = self.corpus.tokens
        return count_all(choose_terms(tokens, np.arange(len(tokens))), tokens)

    @cached_property
    def graph(self) -> Matrix:
        """Each document's nearest neighbors."""
        return baselines.neighbor_graph(self.embedded.x)

    @cached_property
    def _word_sequences(self) -> Sequences:
        return word_sequences(self.corpus.tokens, self.embedded.vectors, self._max_tokens)


@dataclass(frozen=True)
class MethodScores:
    """Every document's score. ``self_trained`` is 1 or 0 for the default model, otherwise NaN.

    With ``parts``, authors are pooled as ``predict`` pools them, and otherwise by the mean.
    """

    scores: Floats
    self_trained: float = np.nan
    parts: Scores | None = None


@dataclass(frozen=True)
class MethodTrial:
    """One set of visible labels. Methods that build on the default network share its fit."""

    bench: Workbench
    labels: Labels
    seed: int

    def run(self, method: str, advance: Callable[[float], None]) -> MethodScores:
        """Train a method on the visible labels. The slowest tell ``advance`` how far they are."""
        bench, labels = self.bench, self.labels
        if method in ("default", "no-self-training"):
            # The model's folds score every author without their own label, as predict does.
            fit = self._learner.fit(labels, self_training=method == "default")
            self_trained = float(fit.self_trained) if method == "default" else np.nan
            return MethodScores(fit.scores.values, self_trained, fit.scores)
        if method == "tfidf":
            return MethodScores(
                baselines.classify(baselines.tfidf_classifier(), bench.tfidf, labels)
            )
        if method == "gentzkow-shapiro":
            return MethodScores(baselines.gentzkow_shapiro(bench.counts, labels))
        if method in _HEADS:
            sequences, device = bench.sequences(method), choose_device(bench.device)
            return MethodScores(
                score_sequences(sequences, labels, _HEADS[method], self.seed, device, advance)
            )
        if method == "encoder-dnn":
            means = bench.sequences(method).means
            return MethodScores(baselines.on_vectors("dnn", means, labels, self.seed))
        x = bench.embedded.x
        if method == "label-spreading":
            return MethodScores(baselines.label_spreading(bench.graph, x, labels))
        if method == "bbbg":
            return MethodScores(self._default.network.scores(x))
        if method in _NETWORKS:
            return MethodScores(self._fit(_NETWORKS[method]).network.scores(x))
        return MethodScores(baselines.on_vectors(method, x, labels, self.seed))

    @cached_property
    def _default(self) -> Fitted:
        return self._fit(_DEFAULT)

    @cached_property
    def _theme_weights(self) -> Floats:
        return self._default.network.theme_weights(self.bench.embedded.x)

    @cached_property
    def _learner(self) -> PhraseLearner:
        return PhraseLearner(self.bench.corpus, self._theme_weights)

    def _fit(self, settings: NetworkSettings) -> Fitted:
        bench = self.bench
        return fit_network(bench.embedded, self.labels, settings, self.seed, device=bench.device)
