"""Score the documents or the authors of a corpus."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crowdval.bbbg.lexicon import resolve_model
from crowdval.bbbg.model import Model, Reading, load_model
from crowdval.bbbg.phrases.authors import author_means, pool_scores
from crowdval.bbbg.progress import Progress, silent
from crowdval.errors import CrowdvalError
from crowdval.tables import normalize_name, write_atomically, write_table
from crowdval.text.corpus import Columns, Corpus, read_corpus
from crowdval.text.themes import OTHER

_UNSCORED = "too few known words"
_WITHIN_YEAR = "score_within_year"
_OWN_COLUMNS = ("row", "score", "label", "main_theme", "known_terms", "note", "year", _WITHIN_YEAR)


@dataclass(frozen=True)
class Prediction:
    """Scores, and what to know when reading them.

    Attributes:
        table: One row a document or an author, in the corpus's order.
        model: "builtin", or the model's folder.
        notes: What was left unscored, and what the scores can be compared across.
    """

    table: pd.DataFrame
    model: str
    notes: list[str]


def predict(
    corpus: str | Path,
    output: str | Path | None = None,
    *,
    model: str | Path | None = None,
    study: str | Path = "instance",
    by: Literal["document", "author"] = "document",
    explain: int = 0,
    keep: Sequence[str] = (),
    latents: str | Path | None = None,
    columns: Columns | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Prediction:
    """Score a corpus; above 0 is conservative. A score depends on the document's words alone.

    Args:
        corpus: A table with ``text``, and maybe ``author`` and ``date``.
        output: A table to write.
        model: A model folder or "builtin"; by default the study's own, else the built-in one.
        by: "author" averages each author's documents and gives a 95% interval.
        explain: How many terms to name on each side of every score.
        keep: Columns of the corpus to copy beside the documents' scores, such as an id.
        latents: A NumPy ``.npz`` file to write, with each document's theme weights, context,
            position and z.
        columns: Other names for the text, author and date columns.
        device: "auto", "cpu", "cuda" or, say, "cuda:1".
        progress: Called with each stage's name and the share of it that is done.
    """
    _check_options(Path(corpus), by, keep, [path for path in (output, latents) if path])
    loaded = load_model(resolve_model(model, Path(study)), device)
    if explain and not loaded.phrases:
        raise CrowdvalError(
            f"Model {loaded.lexicon.name} has no phrases to name. Drop --explain, or train with "
            "the default preset."
        )
    columns = columns or Columns()
    if by == "author":
        columns = replace(columns, author=columns.author or "author")
    progress("Reading the corpus", None)
    documents = read_corpus(corpus, columns, ["author", "date"], keep)
    if by == "author" and not documents.author_names:
        raise CrowdvalError(f"{documents.source} names no author. Fill in its author column.")
    progress("Scoring", None)
    reading = loaded.read(documents.tokens)
    table = (_by_author if by == "author" else _by_document)(documents, loaded, reading)
    if explain and loaded.phrases:
        groups = documents.authors if by == "author" else np.arange(len(documents))
        scored = np.where(np.isnan(reading.scores), -1, groups)
        terms = loaded.phrases.explain(documents.tokens, scored, len(table), explain)
        table["liberal_terms"] = ["; ".join(left) for left, _ in terms]
        table["conservative_terms"] = ["; ".join(right) for _, right in terms]
    if output:
        write_table(output, list(table.columns), table.to_numpy(object).tolist())
    if latents:
        _write_latents(Path(latents), documents, loaded, reading)
    notes = [*_left_out(documents, reading, by), loaded.comparability]
    return Prediction(table, loaded.lexicon.name, notes)


def _check_options(corpus: Path, by: str, keep: Sequence[str], outputs: list[str | Path]) -> None:
    if by not in ("document", "author"):
        raise CrowdvalError(f"Scores are by 'document' or by 'author', not by {by!r}.")
    if keep and by == "author":
        raise CrowdvalError("--keep copies documents' columns. Drop it, or score --by document.")
    if len({Path(path).resolve() for path in (corpus, *outputs)}) <= len(outputs):
        raise CrowdvalError("The corpus and the outputs need different files. Rename an output.")


def _by_document(corpus: Corpus, model: Model, reading: Reading) -> pd.DataFrame:
    scored = np.isfinite(reading.scores)
    themes = np.array([*model.lexicon.themes, OTHER], object)[reading.theme_weights.argmax(axis=1)]
    table: dict[str, Any] = {"row": corpus.rows}
    if corpus.author_names:
        table["author"] = np.array([*corpus.author_names, ""], object)[corpus.authors]
    if np.isfinite(corpus.years).any():
        table["year"] = pd.array(np.floor(corpus.years), "Int64")
    for name, cells in corpus.kept.items():
        table[f"corpus_{name}" if normalize_name(name) in _OWN_COLUMNS else name] = cells
    return pd.DataFrame(
        table
        | _scores(reading.scores)
        | {name: values.round(6) for name, values in _within_year(corpus, model, reading).items()}
        | {
            "main_theme": np.where(scored, themes, ""),
            "known_terms": reading.known,
            "note": np.where(scored, "", _UNSCORED),
        }
    )


def _by_author(corpus: Corpus, model: Model, reading: Reading) -> pd.DataFrame:
    pooled = pool_scores(reading.scores, corpus.authors, len(corpus.author_names), model.spread)
    return pd.DataFrame(
        {"author": corpus.author_names}
        | _scores(pooled.scores)
        | {
            "ci_low": pooled.ci_low.round(6),
            "ci_high": pooled.ci_high.round(6),
            **{
                name: author_means(values, corpus.authors, len(corpus.author_names))[0].round(6)
                for name, values in _within_year(corpus, model, reading).items()
            },
            "documents": pooled.documents,
            "note": np.where(pooled.documents > 0, "", _UNSCORED),
        }
    )


def _within_year(corpus: Corpus, model: Model, reading: Reading) -> dict[str, NDArray[Any]]:
    """Give the column only if both the corpus and the model's training corpus had dates."""
    if model.phrases and len(model.phrases.years) and np.isfinite(corpus.years).any():
        return {_WITHIN_YEAR: model.phrases.within_year(reading.scores, corpus.years)}
    return {}


def _scores(scores: NDArray[np.floating]) -> dict[str, Any]:
    rounded = scores.round(6)
    labels = np.select([rounded > 0, rounded <= 0], ["conservative", "liberal"], "")
    return {"score": rounded, "label": labels}


def _write_latents(path: Path, corpus: Corpus, model: Model, reading: Reading) -> None:
    buffer = io.BytesIO()
    parts = vars(model.network.latents(reading.x))
    np.savez(buffer, row=corpus.rows, themes=[*model.lexicon.themes, OTHER], **parts)
    write_atomically(path, buffer.getvalue())


def _left_out(corpus: Corpus, reading: Reading, by: str) -> list[str]:
    unscored = np.isnan(reading.scores)
    reasons = {f"with {_UNSCORED} to score": unscored}
    if by == "author":
        reasons["left out for want of an author"] = corpus.authors < 0
    return [
        f"Documents {reason}: {marked.sum():,}, the first in row {corpus.rows[marked.argmax()]}."
        for reason, marked in reasons.items()
        if marked.any()
    ]
