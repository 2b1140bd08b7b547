"""Train a model on a corpus file."""

import tempfile
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from crowdval.bbbg.checkpoints import Checkpoints, run_key
from crowdval.bbbg.embedding import Embedded, check_vectors, embed_corpus
from crowdval.bbbg.fitting import fit_model
from crowdval.bbbg.lexicon import BUILTIN
from crowdval.bbbg.model import Model
from crowdval.bbbg.network import choose_device
from crowdval.bbbg.progress import Progress, silent
from crowdval.bbbg.settings import PRESETS, Preset
from crowdval.bbbg.storage import MANIFEST, read_manifest
from crowdval.errors import CrowdvalError
from crowdval.text.corpus import Columns, read_corpus
from crowdval.text.themes import Seeds, read_seeds


@dataclass(frozen=True)
class Training:
    """What ``train`` did.

    Attributes:
        folder: Where the model is.
        liberal: Documents with that label; ``conservative`` likewise.
        vectors: Where the word vectors came from: "corpus", "builtin" or a name.
        resumed: Whether the run took up an interrupted one.
        notes: What the user should know of the corpus or the model, a sentence each.
    """

    folder: Path
    fingerprint: str
    documents: int
    authors: int
    liberal: int
    conservative: int
    vectors: str
    themes: list[str]
    resumed: bool
    notes: list[str]


def train(
    corpus: str | Path,
    output: str | Path | None = None,
    *,
    study: str | Path = "instance",
    preset: Preset = "default",
    vectors: str | Path | None = None,
    themes: str | Path | None = None,
    columns: Columns | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> Training:
    """Train a model on labeled and unlabeled documents, and save it.

    A run that was interrupted goes on from its last stage or epoch when it is repeated with the
    same corpus and options. An earlier model in the folder stays until the new one is complete.

    Args:
        corpus: A table with ``text`` and ``label``, and maybe ``author``, ``date`` and ``theme``.
        output: The model's folder; by default the study's ``model/``.
        preset: "paper" is the paper's network alone, at its widths.
        vectors: A GloVe, word2vec or fastText file, a gensim downloader name, "corpus" or
            "builtin". By default a large corpus trains its own.
        themes: A table of ``theme`` and ``seeds``, in place of the shipped themes.
        columns: Other column names, and the label values of each side.
        device: "auto", "cpu", "cuda" or, say, "cuda:1".
        progress: Called with each stage's name and the share of it that is done.
    """
    if preset not in PRESETS:
        raise CrowdvalError(f"There is no preset {preset!r}. Use one of: {', '.join(PRESETS)}.")
    folder, settings = Path(output or Path(study) / "model"), PRESETS[preset]
    choose_device(device)
    check_vectors(vectors)
    seeds = read_seeds(themes) if themes else None
    _check_folder(folder)
    progress("Reading the corpus", None)
    documents = read_corpus(corpus, columns, ("author", "label", "date", "theme"), labeled=True)

    digest = documents.fingerprint()
    key = run_key(vectors, digest, seeds, asdict(settings), seed)
    checkpoints = Checkpoints(Path(f"{folder.resolve()}.unfinished"), key)
    embedded = embed_corpus(
        documents, vectors, seeds, seed, progress=progress, checkpoints=checkpoints
    )
    facts = {
        "crowdval": version("crowdval"),
        "corpus": documents.source,
        "corpus_fingerprint": digest,
        "documents": len(documents),
        "labeled": int(np.count_nonzero(documents.labels)),
        "authors": len(documents.author_names),
        "words": int(documents.tokens.counts.sum()),
        "preset": preset,
        "vectors": embedded.source,
        "seed": seed,
    }
    model = fit_model(
        embedded, settings, seed, facts, device=device, progress=progress, checkpoints=checkpoints
    )
    model.save(folder)
    checkpoints.clear()
    return Training(
        folder=folder,
        fingerprint=read_manifest(folder)["fingerprint"],
        documents=len(documents),
        authors=len(documents.author_names),
        liberal=int((documents.labels < 0).sum()),
        conservative=int((documents.labels > 0).sum()),
        vectors=embedded.source,
        themes=model.lexicon.themes,
        resumed=checkpoints.resumed,
        notes=_notes(embedded, model, seeds or {}),
    )


def _check_folder(folder: Path) -> None:
    """Find out now, not after training, that the model cannot be saved."""
    if folder == Path(BUILTIN):
        raise CrowdvalError(f"'{BUILTIN}' means the model that ships with crowdval. Rename -o.")
    if (folder / MANIFEST).exists():
        read_manifest(folder)
    existing = [path for path in (folder, *folder.resolve().parents) if path.exists()]
    try:
        for place in existing[: 1 + folder.exists()]:  # Checkpoints go beside the folder.
            tempfile.TemporaryFile(dir=place).close()
    except OSError as error:
        raise CrowdvalError(
            f"{folder} cannot hold a model ({error.strerror}). Name another folder with -o."
        ) from error


def _notes(embedded: Embedded, model: Model, seeds: Seeds) -> list[str]:
    corpus, notes = embedded.corpus, embedded.corpus.label_notes()
    found = {"author": bool(corpus.author_names), "date": np.isfinite(corpus.years).any()}
    notes += [
        f"No {role}s were read. If the corpus has them, train again with --{role}-column NAME."
        for role, present in found.items()
        if not present
    ]
    if empty := int((embedded.known == 0).sum()):
        row = corpus.rows[np.argmin(embedded.known)]
        notes.append(f"Documents with no known word: {empty:,}, the first in row {row}.")
    if lost := [w for words in seeds.values() for w in words if not embedded.vectors.rows(w)]:
        notes.append(f"Seed words that have no vector and were passed over: {_some(lost)}.")
    if own := [name for name, words in embedded.seeds.items() if not words]:
        notes.append(f"Themes that start from their documents, for want of seeds: {_some(own)}.")
    if model.phrases:
        notes.append(model.training["phrases"])
    return notes


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
