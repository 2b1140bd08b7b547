"""A consensus that weighs raters: Dawid and Skene's (1979) model, with guards against its faults.

Rater j gives label l to an item whose label is k with the chance table_j[k, l], so that

    P(item's label is k)  is proportional to  (prior[k] * product of table_j[k, l_j]) ^ trust

The tables and the labels are estimated from each other, in turn. Four guards matter where raters
gave few answers, or share their mistakes:

- A table is drawn toward one in which the rater has a single accuracy, and errs as the crowd does.
- An answer is weighed by a table learned from the rater's other answers, so none confirms itself.
- The labels that teach the tables are partly the plain votes. That keeps the model's classes from
  drifting away from what the labels mean.
- A whole crowd that seems better on one label may only have hard items on the other side of the
  line. So that asymmetry counts half, while each rater's own departure from it counts in full.

The trust, which changes the probabilities and never the likeliest label, comes from `trust.py`.
The constants were chosen on simulated crowds; analysis/category_figures.py measures the result.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from crowdval.analysis.inference import Flags, Floats, Integers, compact, sums
from crowdval.analysis.nominal import Labelings
from crowdval.tasks.category.trust import HeldOut, fitted_overlap, trust_left_by_gold

_TABLE_PRIOR = 8.0  # answers' worth, in each row of a rater's table
_ACCURACY_PRIOR = 6.0  # answers' worth of the crowd's accuracy, in a rater's
_VOTES = 0.3  # their part in the labels that teach the tables
_EVENING = 0.5  # how much of the crowd's asymmetry is taken out
_MOST_ROUNDS, _SETTLED = 30, 1e-3
_CELLS_AT_ONCE = 1_000_000
_ANSWERS_TO_FIT_OVERLAP = 30_000

_Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Consensus:
    """The fitted model.

    Attributes:
        probabilities: A row an item, a column a label. A row is NaN if nothing is known.
        of_others: For each answer, the likeliest label from the item's other answers.
        is_lowered: Whether gold items lowered the probabilities.
    """

    probabilities: Floats
    of_others: Integers
    is_lowered: bool = False


def fit_consensus(answers: Labelings, gold: Integers | None = None) -> Consensus:
    """Estimate each item's label. Without two labels, or any shared item, nothing is known.

    `gold` has each item's right label, or -1. It can lower the probabilities, and changes no label.
    """
    item, rated = compact(answers.item)
    label, used = compact(answers.label)
    if len(used) < 2 or not answers.others.any():
        return Consensus(np.full(answers.counts.shape, np.nan), answers.label)
    scores, of_others = _fit(Labelings(item, compact(answers.rater)[0], label, len(used)))
    gold = np.full(len(rated), -1) if gold is None else gold[rated]
    tested = scores[gold >= 0].astype(float)
    left = trust_left_by_gold(tested, used[tested.argmax(axis=1)] == gold[gold >= 0])
    probabilities = np.full(answers.counts.shape, np.nan)
    probabilities[rated] = 0
    probabilities[np.ix_(rated, used)] = softmax(scores * left, axis=1)
    return Consensus(probabilities, used[of_others], is_lowered=left < 1)


def _fit(answers: Labelings) -> tuple[_Singles, Integers]:
    """Give each label's trusted log score, and `of_others`, for codes that have no gaps."""
    design = _Design(answers)
    sizes = np.bincount(answers.item).astype(np.float32)[:, None]
    tables, scores = _settled(design, sizes)
    usual = softmax(scores, axis=1).mean(axis=0, dtype=float)
    overlap = fitted_overlap(_held_out(answers, tables, scores), usual)
    of_others = [
        (scores[answers.item[part]] - tables.weights(part)).argmax(axis=1) for part in design.parts
    ]
    return np.asarray(scores / (1 + sizes * overlap), np.float32), np.concatenate(of_others)


class _Design:
    """Who gave which label to what, arranged for quick sums.

    Attributes:
        teaches: Whether each answer's item has others. A lone answer says nothing of its rater.
        use: Each answer's pair of rater and label, as a code.
        parts: The answers in stretches, each small enough to take a number for every label.
    """

    def __init__(self, answers: Labelings) -> None:
        self.answers = answers
        self.teaches: Flags = answers.others > 0
        _, self.use = np.unique(
            answers.rater * answers.n_labels + answers.label, return_inverse=True
        )
        weights = self.teaches.astype(np.float32)
        self.by_use, self.by_rater, self.by_label = (
            csr_array((weights, (owner, answers.item)))
            for owner in (self.use, answers.rater, answers.label)
        )
        step = _CELLS_AT_ONCE // answers.n_labels
        self.parts = [slice(start, start + step) for start in range(0, len(answers), step)]


class _Tables:
    """Every rater's table, given `labels`: each item's chances of having each label."""

    def __init__(self, design: _Design, labels: _Singles) -> None:
        self._design, self._labels = design, labels
        answers, teaches = design.answers, design.teaches
        # By the item's label: how often a rater gave this answer, and how often any answer.
        self._given: _Singles = design.by_use @ labels
        self._seen: _Singles = design.by_rater @ labels
        # errors[l, k] is the share of l among the crowd's wrong answers to items with the label k.
        errors = design.by_label @ labels + 1
        crowd = errors / errors.sum(axis=0)
        np.fill_diagonal(errors, 0)
        self._errors: _Singles = errors / errors.sum(axis=0)
        # Each answer's rater's accuracy, without that answer.
        right = labels[answers.item, answers.label].astype(float) * teaches
        usual = (right.sum() + 2) / (teaches.sum() + 3)
        hits = sums(answers.rater, right)[answers.rater] - right
        tries = sums(answers.rater, teaches.astype(float))[answers.rater] - teaches
        accuracy = (hits + _ACCURACY_PRIOR * usual) / (tries + _ACCURACY_PRIOR)
        self.accuracy = accuracy.astype(np.float32)
        # The crowd's table as it would be with one accuracy for all labels, over that as it is.
        even = (1 - usual) * self._errors + usual * np.eye(answers.n_labels)
        self._evening: _Singles = ((even / crowd) ** _EVENING).astype(np.float32)

    def chances(self, part: slice | Integers) -> _Singles:
        """Give some answers' chances under each label of their items, from other answers alone.

        chance[k] = (times given to items of k + prior * expected[k]) / (items of k + prior)
        """
        design, answers = self._design, self._design.answers
        label, accuracy = answers.label[part], self.accuracy[part]
        expected = (1 - accuracy[:, None]) * self._errors[label]
        expected[np.arange(len(label)), label] = accuracy
        itself = self._labels[answers.item[part]] * design.teaches[part, None]
        given = np.maximum(self._given[design.use[part]] - itself, 0)
        seen = self._seen[answers.rater[part]] - itself
        chances: _Singles = (given + _TABLE_PRIOR * expected) / (seen + _TABLE_PRIOR)
        return chances

    def weights(self, part: slice | Integers) -> _Singles:
        """Give what each of some answers adds to the log chance of each label of its item."""
        evening = self._evening[self._design.answers.label[part]]
        return np.asarray(np.log(self.chances(part) * evening))

    def evidence(self) -> _Singles:
        """Sum the weights of each item's answers."""
        total = np.zeros_like(self._labels)
        for part in self._design.parts:
            items = self._design.answers.item[part]
            starts = np.flatnonzero(np.diff(items, prepend=-1))
            total[items[starts]] += np.add.reduceat(self.weights(part), starts)
        return total


def _settled(design: _Design, sizes: _Singles) -> tuple[_Tables, _Singles]:
    """Estimate tables and labels in turn. Gives the last tables, and each label's log score."""
    answers = design.answers
    votes = np.zeros((len(sizes), answers.n_labels), np.float32)
    np.add.at(votes, (answers.item, answers.label), 1 / sizes[answers.item, 0])
    beliefs, rounds = votes, 0
    while True:
        tables = _Tables(design, (1 - _VOTES) * beliefs + _VOTES * votes)
        scores = tables.evidence() + np.log(beliefs.sum(axis=0) + 1)
        updated, rounds = softmax(scores, axis=1), rounds + 1
        if rounds == _MOST_ROUNDS or np.abs(updated - beliefs).sum(axis=1).mean() < _SETTLED:
            return tables, scores
        beliefs = updated
        del tables, scores  # With many items and labels, two sets would fill the memory.


def _held_out(answers: Labelings, tables: _Tables, scores: _Singles) -> HeldOut:
    """Take answers out of their items, evenly over the table."""
    shared = np.flatnonzero(answers.others)
    most = min(_ANSWERS_TO_FIT_OVERLAP, _CELLS_AT_ONCE // answers.n_labels)
    sample = shared[:: len(shared) // most + 1]
    return HeldOut(
        scores=(scores[answers.item[sample]] - tables.weights(sample)).astype(float),
        chances=tables.chances(sample).astype(float),
        others=answers.others[sample],
        accuracy=tables.accuracy[sample].astype(float),
    )
