import pandas as pd
import pytest

import crowdval
from tests.tasks.intrusion.studies import TOPICS, topic_table


def analyze(rows, columns="participant item value answer options"):
    frame = pd.DataFrame([row.split() for row in rows], columns=columns.split())
    return crowdval.analyze(frame, task="intrusion", write=False).results


def test_a_word_that_looks_like_a_gap_counts_where_it_was_offered():
    rows = ["a 1 nan nan nan|x|y", "b 1 x nan nan|x|y", "a 2 nan x nan|x|y", "b 2 NA x nan|x|y"]
    scores = analyze(rows).item_scores
    assert scores[["n", "mean"]].to_numpy().tolist() == [[2, 0.5], [1, 0]]


def test_the_same_options_cannot_have_two_intruders():
    with pytest.raises(crowdval.CrowdvalError, match="row 2: answer is 'x'"):
        analyze(["a 1 c c c|x|y", "b 1 x x c|x|y"])


def test_models_may_number_their_items_alike():
    rows = [f"{p} {i} {m} {v} c" for p in "ab" for i in "01" for m, v in ("mc", "nx")]
    means = analyze(rows, "participant item item_group value answer").group_means
    assert means[["n_topics", "mean"]].to_numpy().tolist() == [[2, 1], [2, 0]]


def test_topics_numbered_with_a_point_give_the_same_items(tmp_path):
    table = topic_table(dict(enumerate(TOPICS.values(), -1)))
    plain = crowdval.build_items(tmp_path / "plain", topics=table)
    table["topic"] = table["topic"].map("{}.0".format)
    assert crowdval.build_items(tmp_path / "pointed", topics=table).items == plain.items
    assert "bin for outliers" in plain.notes[0]
