"""Measure how well methods recover labels that were hidden from them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from crowdval.errors import CrowdvalError
from crowdval.model.bbbg.network import choose_device
from crowdval.model.embedding import check_vectors
from crowdval.model.evaluation.grid import RunGrid
from crowdval.model.evaluation.names import (
    MASKINGS,
    MAX_TOKENS_RANGE,
    USUAL_MAX_TOKENS,
    USUAL_METHODS,
    USUAL_SUPERVISION,
    chosen_methods,
    chosen_names,
)
from crowdval.model.evaluation.run import Evaluation, run_evaluation
from crowdval.model.progress import Progress, silent
from crowdval.reporting.folder import check_folder_output
from crowdval.tables import TableSource, origin_of
from crowdval.text.corpus import Columns, read_corpus, read_texts
from crowdval.text.themes import read_seeds


def evaluate(
    corpus: TableSource,
    output: str | Path | None = None,
    *,
    study: str | Path = "instance",
    maskings: Sequence[str] = (),
    supervision: Sequence[float] = USUAL_SUPERVISION,
    methods: Sequence[str] = USUAL_METHODS,
    labeled_themes: Sequence[str] = (),
    seeds: int = 3,
    encoder: str | Path | None = None,
    max_tokens: int = USUAL_MAX_TOKENS,
    vectors: str | Path | None = None,
    themes: TableSource | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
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
        encoder: A Hugging Face model's name or folder, for the methods that begin "encoder-". If
            ``methods`` has none of them, "encoder-dnn" is added. Needs the encoders extra.
        max_tokens: How much of each document the encoder and "gru" read.
        vectors, themes, columns: As for ``train``.
    """
    maskings = chosen_names(maskings, MASKINGS, "masking")
    methods = chosen_methods(methods, with_encoder=bool(encoder))
    if not supervision or not all(0 < percent < 100 for percent in supervision):
        raise CrowdvalError("Give supervision as percentages above 0 and below 100, such as 1,5.")
    if not methods or seeds < 1:
        raise CrowdvalError("Give at least one method and one seed.")
    fewest, most = MAX_TOKENS_RANGE
    if not fewest <= max_tokens <= most:
        raise CrowdvalError(f"Give --max-tokens as a number from {fewest} to {most:,}.")
    place = choose_device(device)
    check_vectors(vectors)
    corpus, themes = origin_of(corpus, encoding), origin_of(themes, encoding)
    folder = Path(output or Path(study) / "evaluation")
    inputs = [*corpus.paths, vectors, *(themes.paths if themes else ())]
    check_folder_output(folder, kind="evaluation", inputs=inputs)
    seed_words = read_seeds(themes) if themes else None
    frozen = None
    if encoder:
        from crowdval.model.encoders.frozen import load_encoder

        progress("Loading the encoder", None)
        frozen = load_encoder(encoder, max_tokens, place)
    progress("Reading the corpus", None)
    documents = read_corpus(corpus, columns, labeled=True)

    texts = partial(read_texts, corpus, columns or Columns())
    levels = sorted({float(percent) for percent in supervision})
    grid = RunGrid(maskings, levels, methods, range(seed, seed + seeds), labeled_themes, max_tokens)
    return run_evaluation(
        documents, texts, grid, folder, vectors, seed_words, frozen, device, seed, progress
    )
