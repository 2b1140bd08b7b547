"""Train a GRU and a head on the visible labels, and score every document."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from crowdval.errors import CrowdvalError
from crowdval.model.encoders.networks import SequenceHead, SequenceReader
from crowdval.model.encoders.sequences import Sequences
from crowdval.text.vectors import Floats

_EPOCHS, _MIN_STEPS = 10, 50
_LABELED_PER_SIDE = 16
_LEARNING_RATE = 0.001
_MAX_GRADIENT = 5.0
_SCORED_TOGETHER = 128


def score_sequences(
    sequences: Sequences,
    labels: NDArray[np.int8],
    make_head: Callable[[], SequenceHead],
    seed: int,
    device: torch.device,
    advance: Callable[[float], None],
) -> Floats:
    """Return each document's log-odds of being conservative, or NaN if it has no token.

    Args:
        labels: Below 0, 0 for none, above 0.
        advance: Is told the share of the training that is done.
    """
    usable = sequences.lengths > 0
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        reader, head = SequenceReader(sequences).to(device), make_head().to(device)

        def read(documents: NDArray[np.intp]) -> Tensor:
            tokens = torch.from_numpy(sequences.padded(documents)).to(device)
            x: Tensor = reader(tokens, torch.from_numpy(sequences.lengths[documents]).to(device))
            return x

        batches = _batches(labels, usable, head.reads_unlabeled, np.random.default_rng(seed))
        sides = torch.arange(2.0, device=device).repeat_interleave(_LABELED_PER_SIDE)
        parameters = [*reader.parameters(), *head.parameters()]
        optimizer = torch.optim.Adam(parameters, _LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(batches))
        for step, documents in enumerate(batches, 1):
            optimizer.zero_grad()
            head(read(documents), sides, step / len(batches)).backward()
            torch.nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT)
            optimizer.step()
            schedule.step()
            advance(step / len(batches))

    head.eval()
    scores = np.full(len(labels), np.nan, np.float32)
    by_length = np.flatnonzero(usable)[np.argsort(sequences.lengths[usable], kind="stable")]
    with torch.inference_mode():
        for start in range(0, len(by_length), _SCORED_TOGETHER):
            documents = by_length[start : start + _SCORED_TOGETHER]
            scores[documents] = head.logits(read(documents)).cpu().numpy()
    if not np.isfinite(scores[usable]).all():
        raise CrowdvalError("Training diverged. Try another --seed.")
    return scores


def _batches(
    labels: NDArray[np.int8],
    usable: NDArray[np.bool_],
    unlabeled: bool,
    random: np.random.Generator,
) -> NDArray[np.intp]:
    """A row a step: unlabeled documents if wanted, then liberal, then conservative ones."""
    left, right, others = (
        np.flatnonzero(usable & (np.sign(labels) == side)) for side in (-1, 1, 0)
    )
    if not len(left) or not len(right):
        raise CrowdvalError(
            "The documents whose labels are visible on one side have no known words. "
            "Raise --supervision, or remove the empty documents."
        )
    size = 2 * _LABELED_PER_SIDE
    steps = max(math.ceil(_EPOCHS * (len(left) + len(right)) / size), _MIN_STEPS)

    def deal(documents: NDArray[np.intp], count: int) -> NDArray[np.intp]:
        """Take ``count`` a step, and shuffle again whenever all have had their turn."""
        rounds = math.ceil(steps * count / len(documents))
        turns = np.concatenate([random.permutation(documents) for _ in range(rounds)])
        return turns[: steps * count].reshape(steps, count)

    columns = [deal(left, _LABELED_PER_SIDE), deal(right, _LABELED_PER_SIDE)]
    if unlabeled:
        columns.insert(0, deal(others if len(others) else np.flatnonzero(usable), size))
    return np.hstack(columns)
