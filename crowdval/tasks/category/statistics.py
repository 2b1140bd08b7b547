"""From a table of labels to every statistic."""

from dataclasses import replace

import pandas as pd

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.frames import tidy
from crowdval.analysis.inference import one_thread
from crowdval.analysis.options import Options
from crowdval.analysis.raters import encode_raters
from crowdval.analysis.ratings import encode_items, unanswered_items
from crowdval.analysis.sample import count_raters, sample_notes
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import count
from crowdval.tasks.category.finding import state_finding
from crowdval.tasks.category.frames import MOST_SHARES, question_frames
from crowdval.tasks.category.question import LabeledQuestion, encode_questions
from crowdval.tasks.results import TableResults
from crowdval.vocabulary import UNSTATED, settle_balance


@one_thread()
def analyze_labels(dataset: Dataset, asked: Options) -> TableResults:
    """Compute every statistic of labels that are already checked."""
    if asked.target is not None:
        raise CrowdvalError("Categories have no neutral item group; leave out --target.")
    raters, rater = encode_raters(dataset)
    items, item = encode_items(dataset.ratings, dataset.items, None)
    questions = encode_questions(dataset, raters, rater, items.table, item)
    if not questions:
        raise CrowdvalError("There is nothing to analyze: no usable rater gave a label.")
    present = set(raters.group[rater[raters.used[rater]]].tolist())
    groups = [
        name for code, name in enumerate(raters.groups) if code in present and name != UNSTATED
    ]
    plan = replace(asked, balance=settle_balance(asked.balance, groups))

    parts = [question_frames(question, plan) for question in questions]
    frames = {
        name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]
    }
    unlabeled = (
        unanswered_items(dataset.ratings, dataset.items),
        items.table.drop(questions[0].items.index),
    )
    frames["unrated_items"] = pd.concat(
        [tidy("unrated_items", part) for part in unlabeled], ignore_index=True
    )
    frames["sample"] = count_raters(raters, rater, plan.balance)
    # Most files have no rater groups, and then the default balance needs no remark.
    wanted = asked.balance if groups or asked.balance != "equal" else "none"
    notes = sample_notes(frames["sample"], wanted, plan.balance)
    notes += [note for question in questions for note in _notes(question)]
    finding = state_finding(questions, frames, dataset)
    return TableResults(finding, tuple(notes), plan, dataset.simulated, frames)


def _notes(question: LabeledQuestion) -> list[str]:
    notes, name = [], question.name
    if question.n_repeats:
        notes.append(
            f"On {name}, a participant answered the same item again "
            f"{count(question.n_repeats, 'time')}. Only their last answer in the file counts."
        )
    if question.n_unsure:
        notes.append(
            f"On {name}, answers of \u201cdon't know\u201d ({question.n_unsure:,}) are counted "
            "apart, as no label."
        )
    if len(question.for_agreement) < len(question.answers):
        notes.append(
            f"On {name}, alpha and the confusions leave out the gold items, since raters were kept "
            "for agreeing on them."
        )
    if once := int((question.answers.others == 0).sum()):
        notes.append(
            f"On {name}, there is just one answer for {count(once, 'item')}. Such an item counts "
            "in no measure of agreement."
        )
    if question.answers.counts.size > MOST_SHARES:
        notes.append(f"On {name}, item_shares.csv leaves out the labels that nobody gave an item.")
    return notes
