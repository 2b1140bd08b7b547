"""A whole trained model: its words and themes, its network and its phrase model."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch

from crowdval.bbbg.checkpoints import Checkpoints
from crowdval.bbbg.embedding import Embedded
from crowdval.bbbg.lexicon import Leans, Lexicon, lexicon_of
from crowdval.bbbg.network import Network
from crowdval.bbbg.progress import Progress
from crowdval.bbbg.settings import Settings
from crowdval.bbbg.storage import named, read_model, section, write_model
from crowdval.bbbg.training import Fitted, choose_device, fit_network
from crowdval.text.phrases import STOP_WORDS
from crowdval.text.themes import theme_means
from crowdval.text.vectors import Floats, unit

_AMONG = 10_000
_TYPICAL_WORDS = 200
_SAMPLE_DOCUMENTS = 30_000


@dataclass(frozen=True)
class Model:
    """A trained model. ``training`` records the corpus and options that made it."""

    lexicon: Lexicon
    network: Network
    settings: Settings
    training: dict[str, Any]

    def save(self, folder: Path) -> None:
        """Write the model, so that an interruption leaves any earlier one whole."""
        facts, arrays = self.lexicon.state()
        weights = {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}
        facts = {"training": self.training, "settings": asdict(self.settings), **facts}
        write_model(folder, facts, arrays | named("network", weights))


def load_model(folder: Path, device: str = "auto") -> Model:
    """Read a model folder."""
    place = choose_device(device)
    stored = read_model(folder)
    saved = stored.facts["settings"]
    settings = Settings(**{field.name: saved[field.name] for field in fields(Settings)})
    weights = section("network", stored.arrays)
    with torch.device("meta"):  # No random start is drawn for weights that are replaced at once.
        network = Network(settings, weights["themes"])
    network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()}, assign=True)
    return Model(lexicon_of(stored, folder), network.to(place), settings, stored.facts["training"])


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
    labels = embedded.corpus.labels
    fitted = fit_network(
        embedded, labels, settings, seed, device=device, progress=progress, checkpoints=checkpoints
    )
    anchors = _anchors(embedded, fitted)
    leans = _word_leans(embedded, fitted.network, anchors["mean"])
    lexicon = Lexicon("", "", embedded.vectors, embedded.seeds, fitted.themes.added, anchors, leans)
    return Model(lexicon, fitted.network, settings, training)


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
