"""One evaluation, from a corpus that was read to the report."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from crowdval.errors import CrowdvalError
from crowdval.model.bbbg.settings import PRESETS
from crowdval.model.checkpoints import Checkpoints, run_key
from crowdval.model.embedding import Embedded, embed_corpus
from crowdval.model.encoders.outputs import plan_outputs
from crowdval.model.evaluation.baselines import MAX_SPREADING_DOCUMENTS
from crowdval.model.evaluation.grid import RunGrid, run_grid, summarize
from crowdval.model.evaluation.masking import check_masking, has_extremity
from crowdval.model.evaluation.methods import Workbench
from crowdval.model.evaluation.report import headline, report_files, table
from crowdval.model.progress import Progress
from crowdval.reporting.folder import write_folder
from crowdval.reporting.page import Grid
from crowdval.text.corpus import Corpus
from crowdval.text.themes import Seeds

if TYPE_CHECKING:  # It needs the encoders extra.
    from crowdval.model.encoders.frozen import FrozenEncoder


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What ``evaluate`` found.

    Attributes:
        folder: Holds ``report.html``, ``runs.csv``, ``summary.csv`` and ``figures/``.
        runs: A row for each masking, level, method, seed and group of authors.
        summary: Each measure's mean, standard deviation and range over seeds.
        tables: The main accuracy for each masking, formatted.
        reused: How many runs an earlier call had finished.
    """

    folder: Path
    runs: pd.DataFrame
    summary: pd.DataFrame
    tables: list[Grid]
    reused: int

    def __repr__(self) -> str:
        frames = (pd.DataFrame(list(t.rows), columns=list(t.header)) for t in self.tables)
        shown = "\n\n".join(frame.to_string(index=False) for frame in frames)
        return f"{self.tables[0].caption}:\n{shown}\nReport: {self.folder / 'report.html'}"


def run_evaluation(
    documents: Corpus,
    texts: Callable[[], Iterator[str]],
    grid: RunGrid,
    folder: Path,
    vectors: str | Path | None,
    seed_words: Seeds | None,
    encoder: "FrozenEncoder | None",
    device: str,
    seed: int,
    progress: Progress,
) -> Evaluation:
    """Run whatever an earlier call left undone of the grid. `texts` reads the documents again."""
    maskings = list(grid.maskings)
    if grid.labeled_themes and "themes" not in maskings:
        maskings.append("themes")
    maskings = maskings or (["biased", "unbiased"] if has_extremity(documents) else ["unbiased"])
    for masking in maskings:
        check_masking(documents, masking)
    if "label-spreading" in grid.methods and len(documents) > MAX_SPREADING_DOCUMENTS:
        raise CrowdvalError(
            f"{documents.source} has {len(documents):,} documents, and the limit for "
            f"label-spreading is {MAX_SPREADING_DOCUMENTS:,}. Leave that method out."
        )

    settings = [asdict(preset) for preset in PRESETS.values()]
    contents = [
        documents.fingerprint(),
        documents.tokens.offsets.tolist(),
        documents.scores.tolist(),
    ]
    kept = folder / "finished"
    saved = Checkpoints(kept, run_key(vectors, contents, settings, seed_words, seed))

    def embed(blank: Corpus) -> Embedded:
        return embed_corpus(blank, vectors, seed_words, seed, progress=progress, checkpoints=saved)

    outputs = None
    if encoder:
        outputs = plan_outputs(encoder, documents, texts(), grid.max_tokens, kept, progress)
    grid = replace(grid, maskings=maskings)
    bench = Workbench(documents, embed, texts, device, grid.max_tokens, outputs)
    runs, reused = run_grid(documents, bench, grid, saved, progress)
    summary = summarize(runs)
    write_folder(folder, report_files(documents.source, runs, summary), kind="evaluation")
    tables = [table(summary, masking, headline(summary)) for masking in maskings]
    return Evaluation(folder, runs, summary, tables, reused)
