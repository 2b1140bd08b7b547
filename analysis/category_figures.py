"""Measure the category task: its consensus, its intervals and tests, and its speed.

    python analysis/category_figures.py truth DATA/crowd_truth
    python analysis/category_figures.py consensus | alphas | shares | groups
    python analysis/category_figures.py million

All but the first use simulated raters.
"""

import argparse
import resource
import subprocess
import sys
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import softmax

import crowdval
from crowdval.analysis.balance import apply_balance
from crowdval.analysis.inference import ALPHA, Flags, Floats, Integers, benjamini_hochberg
from crowdval.analysis.nominal import Labelings, nominal_alpha
from crowdval.analysis.ratings import Answers
from crowdval.tasks.category.consensus import fit_consensus
from crowdval.tasks.category.contested import compare_groups
from crowdval.tasks.category.shares import balanced_shares, wilson

BANDS = [0, 0.6, 0.7, 0.8, 0.9, 0.97, 1]
GOLD = 50


@dataclass(frozen=True)
class World:
    """A kind of crowd. A rater picks the label with the most skill * signal + bias + noise."""

    labels: int
    clarity: float = 2.0
    careless: float = 0.15
    bias: float = 0.0
    shared_noise: float = 0.0
    look_alikes: float = 0.0

    def items(self, n: int, usual: Floats, rng: np.random.Generator) -> tuple[Integers, Floats]:
        """Draw each item's true label, and how strongly it suggests each label."""
        truth = rng.choice(self.labels, n, p=usual)
        signal = self.clarity * np.eye(self.labels)[truth]
        signal += self.shared_noise * rng.normal(size=signal.shape)
        common = usual.argmax()
        resembles = (truth == common) & (rng.random(n) < self.look_alikes)
        signal[resembles, (common + 1) % self.labels] += 0.8 * self.clarity
        return truth, signal

    def raters(self, raters: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw each rater's skill, and their bias toward each label."""
        skill = rng.lognormal(0, 0.45, raters) * (rng.random(raters) > self.careless)
        bias = self.bias * rng.normal(size=(raters, self.labels))
        return skill, bias

    def answers(
        self,
        signal: Floats,
        each: int,
        raters: int,
        rng: np.random.Generator,
        panel: tuple[Floats, Floats] | None = None,
    ) -> Labelings:
        """Draw new raters unless there is a `panel`, and `each` of them for every item."""
        skill, bias = panel or self.raters(raters, rng)
        item = np.repeat(np.arange(len(signal)), each)
        rater = rng.random((len(signal), raters)).argsort(axis=1)[:, :each].ravel()
        appeal = skill[rater, None] * signal[item] + bias[rater]
        label = (appeal + rng.gumbel(size=appeal.shape)).argmax(axis=1)
        return Labelings(item, rater, label, self.labels)

    def alpha(self, usual: Floats, rng: np.random.Generator) -> float:
        """Give alpha in the whole population, from a million pairs of raters."""
        _, signal = self.items(1_000_000, usual, rng)
        pair = []
        for _ in range(2):
            skill, bias = self.raters(len(signal), rng)
            pair.append(softmax(skill[:, None] * signal + bias, axis=1))
        first, second = pair
        chance = (first.mean(axis=0) ** 2).sum()
        return float(((first * second).sum(axis=1).mean() - chance) / (1 - chance))


def majority_accuracy(counts: Integers, truth: Integers) -> float:
    """Score the majority, with a tie worth its chance of being broken rightly."""
    leading = counts == counts.max(axis=1, keepdims=True)
    return float(np.mean(leading[np.arange(len(truth)), truth] / leading.sum(axis=1)))


def by_band(probability: Floats, is_right: Flags) -> pd.DataFrame:
    """Set the stated probability against the share right."""
    rows = pd.DataFrame({"stated": probability, "right": is_right})
    return rows.groupby(pd.cut(rows["stated"], BANDS)).mean()


def with_gold(answers: Labelings, truth: Integers, rng: np.random.Generator) -> float:
    """Give stated minus right on the other items, when `GOLD` random ones are gold.

    `truth` is -1 where it is not known.
    """
    known = rng.permutation(np.flatnonzero(truth >= 0))
    gold = np.full(len(truth), -1)
    gold[known[:GOLD]] = truth[known[:GOLD]]
    chances = fit_consensus(answers, gold).probabilities[known[GOLD:]]
    return float(np.mean(chances.max(axis=1) - (chances.argmax(axis=1) == truth[known[GOLD:]])))


def truth(folder: Path) -> None:
    """Score the consensus on real crowds, whose expert labels it never sees."""
    rng, rows, bands = np.random.default_rng(0), {}, []
    for path in sorted(folder.glob("*.csv.gz")):
        name = path.name.removesuffix(".csv.gz")
        experts = pd.read_csv(folder / f"{name}.truth.csv")
        frames = crowdval.analyze(path, task="category", write=False).results.frames
        known = experts.merge(frames["item_labels"], on="item")
        counts = frames["item_shares"].pivot_table("n", "item", "label").loc[known["item"]]
        right = (known["label"] == known["truth"]).to_numpy()
        codes = counts.columns.get_indexer(pd.Index(known["truth"]))

        given = pd.read_csv(path).drop_duplicates(["item", "participant"], keep="last")
        given = given.sort_values("item")
        (item, items), (label, labels) = given["item"].factorize(), given["value"].factorize()
        answers = Labelings(item, given["participant"].factorize()[0], label, len(labels))
        true = labels.get_indexer(pd.Index(experts.set_index("item")["truth"].reindex(items)))
        rows[name] = {
            "majority": majority_accuracy(counts.to_numpy(np.intp), codes),
            "consensus": right.mean(),
            "stated": known["probability"].mean(),
            "too high, with gold": np.mean([with_gold(answers, true, rng) for _ in range(20)]),
        }
        bands.append(by_band(known["probability"].to_numpy(), right))
    table = pd.DataFrame(rows)
    print((100 * table.assign(mean=table.mean(axis=1))).round(1).to_string())
    print((100 * pd.concat(bands).groupby(level=0).mean()).round(0).T.to_string())


def consensus() -> None:
    """Score the consensus and its probabilities on simulated crowds."""
    kinds = {
        "unequal skill": {},
        "and own biases": {"bias": 0.7},
        "and shared mistakes": {"bias": 0.7, "shared_noise": 0.6},
        "and look-alike items": {"bias": 0.7, "shared_noise": 0.6, "look_alikes": 0.3},
        "mostly shared mistakes": {"bias": 0.7, "shared_noise": 1.5},
    }
    rng, rows, stated, right = np.random.default_rng(0), [], [], []
    for kind, traits in kinds.items():
        for _ in range(100):
            world = World(rng.choice([2, 2, 3, 5]), rng.uniform(1.5, 3.5), **traits)
            each = rng.choice([2, 3, 5, 10, 20])
            true, signal = world.items(3000 // each, rng.dirichlet([4] * world.labels), rng)
            answers = world.answers(signal, each, rng.choice([25, 100, 500]), rng)
            chances = fit_consensus(answers).probabilities
            stated.append(chances.max(axis=1))
            right.append(chances.argmax(axis=1) == true)
            majority = majority_accuracy(answers.counts, true)
            rows.append(
                {
                    "kind": kind,
                    "majority": majority,
                    "consensus": right[-1].mean(),
                    "stated": stated[-1].mean(),
                    "too high, with gold": with_gold(answers, true, rng),
                    "behind": right[-1].mean() < majority - 0.02,
                }
            )
    print((100 * pd.DataFrame(rows).groupby("kind", sort=False).mean()).round(1).to_string())
    print((100 * by_band(np.concatenate(stated), np.concatenate(right))).round(0).T.to_string())


def alphas() -> None:
    """Count how often alpha's interval covers."""
    rng = np.random.default_rng(0)
    for labels, items, each, raters in [
        (3, 180, 15, 90),
        (2, 50, 5, 25),
        (5, 500, 3, 30),
        (4, 300, 2, 60),
        (3, 300, 5, 12),
        (2, 50, 2, 2),
        (3, 100, 3, 3),
        (4, 30, 5, 5),
        (3, 300, 3, 9),
    ]:
        world = World(labels, 2.5, 0.1, 0.4, 0.6)
        usual = softmax(-0.5 * np.arange(labels))
        true, covered = world.alpha(usual, rng), []
        for run in range(1000):
            # Under ten raters the interval is about them, so each panel has an alpha of its own.
            if raters < 10 and run % 50 == 0:
                panel = world.raters(raters, rng)
                signal = world.items(100_000, usual, rng)[1]
                true = nominal_alpha(world.answers(signal, each, raters, rng, panel)).value
            signal = world.items(items, usual, rng)[1]
            given = world.answers(signal, each, raters, rng, panel if raters < 10 else None)
            alpha = nominal_alpha(given)
            covered.append(alpha.ci_low <= true <= alpha.ci_high)
        design = f"{labels} labels, {items} items with {each} answers, {raters} raters"
        print(f"{design}: {np.mean(covered):.1%}")


def shares() -> None:
    """Count how often a share's interval covers, when three rater groups count equally."""
    rng, items, names = np.random.default_rng(0), 10_000, ("a", "b", "c")
    for sizes in [(1, 1, 1), (3, 3, 3), (10, 10, 10), (6, 2, 2), (18, 6, 6), (30, 3, 2)]:
        group = np.repeat(np.arange(3), sizes)
        item, rater = np.divmod(np.arange(items * len(group)), len(group))
        covered = []
        for contested in (0, 0.1, 1):
            true = rng.dirichlet([0.7, 0.5, 0.3], (items, 3))
            true = np.where(rng.random((items, 1, 1)) < contested, true, true[:, :1])
            label = rng.multinomial(1, true[item, group[rater]]).argmax(axis=1)
            answers = Answers(rater, item, label.astype(float))
            found = balanced_shares(apply_balance(answers, group, names, "equal", 0), items, 3)
            low, high = wilson(found.share, found.size[:, None])
            covered.append(np.mean((low <= true.mean(axis=1)) & (true.mean(axis=1) <= high)))
        print(f"{sizes}; groups differ on no item, a tenth, all:", *(f"{c:.1%}" for c in covered))


def groups() -> None:
    """Count the true nulls that the test of rater groups rejects, and its false discoveries."""
    rng, items, studies = np.random.default_rng(0), 200, 50
    for sizes in [(3, 3, 3), (5, 5, 5), (10, 10, 10), (30, 30, 30), (18, 6, 6), (15, 4)]:
        true = rng.dirichlet([0.7, 0.5, 0.3], (studies * items, 1)).repeat(len(sizes), axis=1)
        differs = np.arange(len(true)) % 10 == 0
        true[differs, -1] = np.roll(true[differs, -1], 1, axis=1)
        tables = [table[:, table.any(axis=0)] for table in rng.multinomial(sizes, true)]
        mixed = np.array([table.shape[1] > 1 for table in tables])
        mid_p, exact_p = np.full((2, len(tables)), np.nan)
        mid_p[mixed], exact_p[mixed] = compare_groups(list(compress(tables, mixed)), rng, 25_000)
        found = np.array([benjamini_hochberg(p) < ALPHA for p in exact_p.reshape(studies, items)])
        false = (found & ~differs.reshape(studies, items)).sum(axis=1)
        nulls = mid_p[mixed & ~differs]
        print(
            f"{sizes}: {np.isfinite(nulls).mean():.0%} tested, of which "
            f"{np.mean(nulls[np.isfinite(nulls)] < ALPHA):.1%} rejected; false discovery rate "
            f"{np.mean(false / np.maximum(found.sum(axis=1), 1)):.1%}; "
            f"{found.ravel()[differs].mean():.0%} of true differences found"
        )


def million(labels: int, each: int) -> None:
    """Time the command on a million answers from 20,000 raters in three groups."""
    rng, raters = np.random.default_rng(0), 20_000
    item = np.repeat(np.arange(1_000_000 // each), each)
    rater = (rng.integers(raters, size=item[-1] + 1)[item] + 7 * np.arange(len(item))) % raters
    knows = rng.random(len(item)) < rng.beta(4, 2, raters)[rater]
    label = np.where(knows, item % labels, rng.integers(labels, size=len(item)))
    rows = {"participant": rater, "item": item, "value": label, "rater_group": rater % 3}
    with TemporaryDirectory() as folder:
        pd.DataFrame(rows).to_csv(Path(folder, "answers.csv"), index=False)
        command = [sys.executable, "-m", "crowdval", "analyze", "answers.csv", "--task", "category"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{used.ru_utime + used.ru_stime:.0f} CPU seconds, {used.ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    simulations = {part.__name__: part for part in (consensus, alphas, shares, groups)}
    parser.add_argument("part", choices=["truth", "million", *simulations])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--labels", type=int, default=5)
    parser.add_argument("--each", type=int, default=5)
    asked = parser.parse_args()
    if asked.part == "truth":
        truth(asked.folder)
    elif asked.part == "million":
        million(asked.labels, asked.each)
    else:
        simulations[asked.part]()
