"""Measure how well methods recover labels that were hidden from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from crowdval.analysis.report.folder import write_folder
from crowdval.analysis.report.page import Grid as Table
from crowdval.bbbg.checkpoints import Checkpoints, run_key
from crowdval.bbbg.embedding import Embedded, check_vectors, embed_corpus
from crowdval.bbbg.evaluation.baselines import MAX_SPREADING_DOCUMENTS
from crowdval.bbbg.evaluation.grid import Grid, run_grid, summarize
from crowdval.bbbg.evaluation.masking import check_masking, has_extremity
from crowdval.bbbg.evaluation.methods import Workbench
from crowdval.bbbg.evaluation.names import MASKINGS, METHODS, USUAL_METHODS, USUAL_SUPERVISION
from crowdval.bbbg.evaluation.report import headline, report_files, table
from crowdval.bbbg.network import choose_device
from crowdval.bbbg.progress import Progress, silent
from crowdval.bbbg.settings import PRESETS
from crowdval.errors import CrowdvalError
from crowdval.tables import read_batches
from crowdval.text.corpus import Columns, Corpus, read_corpus
from crowdval.text.themes import read_seeds


@dataclass(frozen=True)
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
    tables: list[Table]
    reused: int


def evaluate(
    corpus: str | Path,
    output: str | Path | None = None,
    *,
    study: str | Path = "instance",
    maskings: Sequence[str] = (),
    supervision: Sequence[float] = USUAL_SUPERVISION,
    methods: Sequence[str] = USUAL_METHODS,
    labeled_themes: Sequence[str] = (),
    seeds: int = 3,
    vectors: str | Path | None = None,
    themes: str | Path | None = None,
    columns: Columns | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:
    """Hide labels, train each method on the rest, and compare its scores with what was hidden.

    Each run is saved when it ends. A later call on the same corpus and folder repeats none of them.

    Args:
        corpus: A table as for ``train``, and maybe with an outside measure in ``score``.
        output: The folder for the results; by default the study's ``evaluation/``.
        maskings: Any of biased, unbiased, weighted, authors and themes, or "all". By default
            unbiased, and biased too if a score or ordinal labels show who is extreme.
        supervision: Percentages of the labels to leave visible.
        methods: Names from ``crowdval evaluate --help``, or "all".
        labeled_themes: The themes whose labels stay visible under the themes masking, which this
            selects. By default they are drawn at random.
        seeds: How many times to repeat each run, with seeds from ``seed`` up.
        vectors: As for ``train``; ``themes``, ``columns``, ``device`` and ``progress`` too.
    """
    maskings, methods = _chosen(maskings, MASKINGS, "masking"), _chosen(methods, METHODS, "method")
    if not supervision or not all(0 < percent < 100 for percent in supervision):
        raise CrowdvalError("Give supervision as percentages above 0 and below 100, such as 1,5.")
    if not methods or seeds < 1:
        raise CrowdvalError("Give at least one method and one seed.")
    choose_device(device)
    check_vectors(vectors)
    seed_words = read_seeds(themes) if themes else None
    progress("Reading the corpus", None)
    documents = read_corpus(corpus, columns, labeled=True)
    if labeled_themes and "themes" not in maskings:
        maskings.append("themes")
    maskings = maskings or (["biased", "unbiased"] if has_extremity(documents) else ["unbiased"])
    for masking in maskings:
        check_masking(documents, masking)
    if "label-spreading" in methods and len(documents) > MAX_SPREADING_DOCUMENTS:
        raise CrowdvalError(
            f"{documents.source} has {len(documents):,} documents, and the limit for "
            f"label-spreading is {MAX_SPREADING_DOCUMENTS:,}. Leave that method out."
        )

    folder = Path(output or Path(study) / "evaluation")
    settings = [asdict(preset) for preset in PRESETS.values()]
    contents = [documents.fingerprint(), documents.author_names, documents.scores.tolist()]
    saved = Checkpoints(folder / "finished", run_key(vectors, contents, settings, seed_words, seed))

    def embed(blank: Corpus) -> Embedded:
        return embed_corpus(blank, vectors, seed_words, seed, progress=progress, checkpoints=saved)

    def texts() -> Iterator[str]:
        name = (columns or Columns()).text
        for batch in read_batches(corpus, [name], ()):
            yield from batch.text(name)

    levels = sorted({float(percent) for percent in supervision})
    grid = Grid(maskings, levels, methods, range(seed, seed + seeds), labeled_themes)
    bench = Workbench(documents, embed, texts, device)
    runs, reused = run_grid(documents, bench, grid, saved, progress)
    summary = summarize(runs)
    write_folder(folder, report_files(documents.source, runs, summary))
    tables = [table(summary, masking, headline(summary)) for masking in maskings]
    return Evaluation(folder, runs, summary, tables, reused)


def _chosen(names: Sequence[str], known: Mapping[str, str], kind: str) -> list[str]:
    wanted = [name.strip().lower() for name in names]
    for name in wanted:
        if name not in known and name != "all":
            raise CrowdvalError(f"There is no {kind} {name!r}. Choose from: {', '.join(known)}.")
    return list(known if "all" in wanted else dict.fromkeys(wanted))
