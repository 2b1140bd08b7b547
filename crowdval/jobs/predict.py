"""Score the documents or the authors of a corpus."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from crowdval.errors import CrowdvalError
from crowdval.model.caveats import Caveats
from crowdval.model.lexicon import resolve_model
from crowdval.model.prediction import (
    AuthorTable,
    DocumentScores,
    LatentArrays,
    ScoreTable,
    holds_latents,
)
from crowdval.model.progress import Progress, silent
from crowdval.model.trained import load_model
from crowdval.tables import TableOrigin, TableSource, origin_of, write_table
from crowdval.tables.guard import check_output, check_table_output
from crowdval.text.corpus import Columns, ahead, stream_corpus

_MARKS, _WHAT = ("score", "label", "note"), "a table of scores"


@dataclass(frozen=True, repr=False)
class Prediction:
    """Scores, and what to know when reading them.

    Attributes:
        model: "builtin", or the model's folder.
        warnings: Reasons to doubt all of the scores, such as a corpus unlike the training text.
        notes: The warnings, what was left unscored, and what the scores can be compared across.
    """

    _scores: ScoreTable
    model: str
    warnings: list[str]
    notes: list[str]

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a document or an author, in the corpus's order. It is loaded on first use."""
        return pd.concat(self._scores.parts(), ignore_index=True)

    def __repr__(self) -> str:
        return "\n".join([*self.warnings, self._counts(), *self.notes[len(self.warnings) :]])

    def _repr_html_(self) -> str:
        text = "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())
        return text + next(self._scores.parts()).head(10).to_html()

    def _counts(self) -> str:
        counts: Counter[str] = Counter()
        for part in self._scores.parts():
            scored = part[part["label"] != ""]
            counts.update(
                scored["label"].where(scored["decided"], "") if self._by_author else scored["label"]
            )
        left, right, undecided = counts["liberal"], counts["conservative"], counts[""]
        if not self._by_author:
            return (
                f"Documents scored with model {self.model}: {left:,} below 0 and {right:,} above. "
                "Single documents often fall on the wrong side, so these are not the sides' sizes. "
                "The honest way to a side's share is to have a sample rated: `crowdval build-items "
                "--sample CORPUS --task category` draws one, and `analyze` corrects the count."
            )
        return (
            f"Authors scored with model {self.model}: {left:,} liberal, {right:,} conservative "
            f"and {undecided:,} undecided, who could be of either side."
        )

    @property
    def _by_author(self) -> bool:
        return "row" not in self._scores.columns


def predict(
    corpus: TableSource,
    output: str | Path | None = None,
    *,
    model: str | Path | None = None,
    study: str | Path = "instance",
    by: Literal["document", "author"] = "document",
    explain: int = 0,
    keep: Sequence[str] = (),
    latents: str | Path | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Prediction:
    """Score a corpus; above 0 is conservative. Nobody's own label reaches their score.

    Args:
        corpus: A table with ``text``, and maybe ``author`` and ``date``: a file, several, a folder
            or a DataFrame. Or a list of texts.
        output: A table to write.
        model: A model folder or "builtin"; by default the study's own, else the built-in one.
        by: "author" pools each author's documents and gives a 95% interval.
        explain: How many terms to name on each side of every score.
        keep: Columns of the corpus to copy beside the documents' scores, such as an id.
        latents: A NumPy ``.npz`` file to write, with each document's theme weights, context,
            position and z.
        columns: Other names for the text, author and date columns.
        encoding: How to read tables that are not Unicode, such as ``cp1250``.
        device: "auto", "cpu", "cuda" or, say, "cuda:1".
        progress: Called with each stage's name and the share of it that is done.
    """
    columns = columns or Columns()
    source = origin_of(_as_table(corpus, columns.text), encoding)
    _check_options(source, by, keep, output, latents)
    loaded = load_model(resolve_model(model, Path(study)), device)
    if explain and not loaded.phrases:
        raise CrowdvalError(
            f"Model {loaded.lexicon.name} has no phrases to name. Drop --explain, or train with "
            "the default preset."
        )
    if by == "author":
        columns = replace(columns, author=columns.author or "author")
    progress("Scoring", None)
    rows = AuthorTable(loaded, explain) if by == "author" else DocumentScores(loaded, explain)
    caveats, arrays = Caveats(loaded, by), LatentArrays(loaded)
    # Parsing, tokenizing and scoring each have a thread, so the products need no more.
    with threadpool_limits(1, "blas"):
        for part in ahead(stream_corpus(source, columns, keep)):
            reading = loaded.read(part)
            rows.add(part, reading)
            caveats.add(part, reading)
            if latents:
                arrays.add(part, reading)
    if isinstance(rows, AuthorTable) and not rows.names:
        raise CrowdvalError(f"{source.name} names no author. Fill in its author column.")
    table = rows.finish(caveats.margin) if isinstance(rows, AuthorTable) else rows.finish()
    if output:
        write_table(output, table.columns, table.rows(), marks=_MARKS, what=_WHAT)
    if latents:
        arrays.write(Path(latents))
    warnings = caveats.warnings()
    return Prediction(table, loaded.lexicon.name, warnings, warnings + caveats.notes())


def _as_table(corpus: TableSource, column: str) -> TableSource:
    """Take a list as texts if it holds prose and names no file. The command gives only Paths."""
    if isinstance(corpus, list | tuple | pd.Series | np.ndarray):
        texts = pd.Series(list(corpus), dtype=object).fillna("").tolist()
        if not all(isinstance(text, str) for text in texts):
            return corpus
        if any(map(os.path.exists, texts)) or not any(" " in text for text in texts):
            return list(corpus)
        corpus = pd.DataFrame({column: texts})
    if isinstance(corpus, pd.DataFrame) and column in corpus and "position" not in corpus:
        # The numbers keep an empty text's place, as the reader passes over empty rows.
        return corpus.assign(position=range(len(corpus)))
    return corpus


def _check_options(
    corpus: TableOrigin,
    by: str,
    keep: Sequence[str],
    output: str | Path | None,
    latents: str | Path | None,
) -> None:
    if by not in ("document", "author"):
        raise CrowdvalError(f"Scores are by 'document' or by 'author', not by {by!r}.")
    if keep and by == "author":
        raise CrowdvalError("--keep copies documents' columns. Drop it, or score --by document.")
    if output:
        check_table_output(output, marks=_MARKS, what=_WHAT, inputs=corpus.paths)
    if latents:
        what = "a file of latents"
        check_output(
            latents, what=what, endings=[".npz"], is_same_kind=holds_latents, inputs=corpus.paths
        )
