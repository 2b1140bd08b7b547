"""A whole trained model: its words and themes, its network and its phrase model."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from crowdval.bbbg.checkpoints import Checkpoints
from crowdval.bbbg.embedding import Embedded
from crowdval.bbbg.lexicon import Leans, Lexicon, lexicon_of
from crowdval.bbbg.network import Network
from crowdval.bbbg.phrases.fitting import PhraseLearner
from crowdval.bbbg.phrases.leans import term_leans
from crowdval.bbbg.phrases.model import COMPARABILITY, PhraseModel, scorable
from crowdval.bbbg.progress import Progress
from crowdval.bbbg.settings import Settings
from crowdval.bbbg.storage import named, read_model, section, write_model
from crowdval.bbbg.training import Fitted, choose_device, fit_network
from crowdval.text.phrases import STOP_WORDS
from crowdval.text.themes import theme_means
from crowdval.text.tokens import Tokens
from crowdval.text.vectors import Floats, unit

_AMONG = 10_000
_TYPICAL_WORDS = 200
_SAMPLE_DOCUMENTS = 30_000
_NETWORK_COMPARABILITY = (
    "Scores are log-odds for sides of equal size. They compare within one model only, and neither "
    "theme nor time is filtered out of them."
)


@dataclass(frozen=True)
class Reading:
    """What a model makes of documents, one entry or row each.

    Attributes:
        x: The documents as vectors.
        scores: Above 0 is conservative; NaN where too few words are known.
        known: How many known terms each score rests on.
    """

    x: Floats
    theme_weights: Floats
    scores: NDArray[np.float64]
    known: NDArray[np.int64]


@dataclass(frozen=True)
class Model:
    """A trained model.

    Attributes:
        phrases: What gives the scores; without it, the network's classifier does.
        spread: The standard deviation of the training documents' scores.
        training: A record of the corpus and options that made the model.
    """

    lexicon: Lexicon
    network: Network
    phrases: PhraseModel | None
    spread: float
    settings: Settings
    training: dict[str, Any]

    @property
    def comparability(self) -> str:
        """Tell the user what this model's scores can be compared across."""
        return COMPARABILITY if self.phrases else _NETWORK_COMPARABILITY

    def read(self, tokens: Tokens) -> Reading:
        """Score documents. Nothing but their words goes in."""
        x, known = self.lexicon.vectors.embed(tokens)
        theme_weights = self.network.theme_weights(x)
        if self.phrases:
            scores = self.phrases.score(tokens, theme_weights)
            return Reading(x, theme_weights, scores.values, scores.known)
        values = np.where(scorable(tokens, known, known), self.network.scores(x), np.nan)
        return Reading(x, theme_weights, values.astype(float), known)

    def save(self, folder: Path) -> None:
        """Write the model, so that an interruption leaves any earlier one whole."""
        facts, arrays = self.lexicon.state()
        weights = {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}
        arrays |= named("network", weights) | {"spread": np.array([self.spread])}
        if self.phrases:
            arrays |= named("phrases", self.phrases.state())
        facts = {"training": self.training, "settings": asdict(self.settings), **facts}
        write_model(folder, facts, arrays)


def load_model(folder: Path, device: str = "auto") -> Model:
    """Read a model folder."""
    place = choose_device(device)
    stored = read_model(folder)
    settings = Settings(**stored.facts["settings"])
    weights = section("network", stored.arrays)
    with torch.random.fork_rng([]):
        network = Network(settings, weights["themes"])
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    phrases = section("phrases", stored.arrays)
    return Model(
        lexicon=lexicon_of(stored, folder),
        network=network.to(place),
        phrases=PhraseModel.from_state(phrases) if phrases else None,
        spread=float(stored.arrays["spread"][0]),
        settings=settings,
        training=stored.facts["training"],
    )


def fit_model(
    embedded: Embedded,
    settings: Settings,
    seed: int,
    training: dict[str, Any],
    *,
    device: str,
    progress: Progress,
    checkpoints: Checkpoints,
) -> Model:
    """Train every part on the corpus's own labels."""
    corpus = embedded.corpus
    fitted = fit_network(
        embedded,
        corpus.labels,
        settings,
        seed,
        device=device,
        progress=progress,
        checkpoints=checkpoints,
    )
    network, added, anchors = fitted.network, fitted.themes.added, _anchors(embedded, fitted)
    del fitted  # Its starting weights are as large as the ones that the phrase model gets.
    if settings.phrases:
        progress("Learning phrases", None)
        fit = PhraseLearner(corpus, network.theme_weights(embedded.x)).fit(corpus.labels)
        phrases, leans, spread = fit.model, term_leans(fit), fit.model.spread
        training = training | {"phrases": fit.note, "checks": fit.checks and asdict(fit.checks)}
    else:
        phrases, leans = None, _word_leans(embedded, network, anchors["mean"])
        spread = float(network.scores(embedded.x).std())
    lexicon = Lexicon("", "", embedded.vectors, embedded.seeds, added, anchors, leans)
    return Model(lexicon, network, phrases, spread, settings, training)


def _anchors(embedded: Embedded, fitted: Fitted) -> dict[str, Floats]:
    vectors, themes = embedded.vectors, fitted.themes
    written = [vectors.rows(" ".join(words)) for words in embedded.seeds.values()]
    seeds = [vectors.pool(rows) if rows else themes.vectors[i] for i, rows in enumerate(written)]
    return {
        "context": fitted.network.themes.detach().cpu().numpy()[:-1],
        "start": themes.vectors[:-1],
        "seed": np.stack(seeds),
        "mean": theme_means(embedded.x, themes.weights)[:-1],
    }


def _word_leans(embedded: Embedded, network: Network, means: Floats) -> Leans:
    """Without a phrase model, a word leans as far as it points along the network's scores.

    The direction is the least-squares fit of documents' scores, with their themes held fixed.
    """
    vectors = embedded.vectors
    x = embedded.x[:: len(embedded.x) // _SAMPLE_DOCUMENTS + 1]
    design = np.hstack([x, network.theme_weights(x)])
    direction = np.linalg.lstsq(design, network.scores(x), rcond=1e-2)[0][: x.shape[1]]
    leans = unit(vectors.vectors) @ direction
    typical = [vectors.nearest(mean, _AMONG)[0][:_TYPICAL_WORDS].tolist() for mean in means]
    return Leans(
        vectors.words,
        np.asarray(leans / max(leans.std(), 1e-12), np.float32),
        [[row for row in rows if vectors.words[row] not in STOP_WORDS] for rows in typical],
    )
