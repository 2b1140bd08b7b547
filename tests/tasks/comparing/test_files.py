"""Comparisons as other tools write them give the result of the plain file."""

import pandas as pd
import pytest

from crowdval.errors import CrowdvalError
from crowdval.jobs.analyze import analyze

PAIRS = [("u", "tax", "war", 0), ("u", "war", "zoo", 0), ("v", "zoo", "tax", 1)]


def report_of(tmp_path, text, task="pairs", **options):
    (tmp_path / "answers.csv").write_text(text, encoding="utf-8")
    return analyze(tmp_path / "answers.csv", task=task, write=False, **options)


def counting(report):
    return report.results.item_scores.set_index("item")["counting"].to_dict()


@pytest.mark.parametrize(
    ("header", "places", "options"),
    [
        ("worker,left,right,label", None, {}),
        ("rater,Item1,Item2,choice", ("A", "B"), {}),
        ("rater,item_a,item_b,winner", ("item_a", "item_b"), {}),
        ("rater,item_1,item_2,value", ("1", "2"), {}),
        ("WorkerId,Input.item1,Input.item2,Answer.choice", ("Left", "Right"), {}),
        ("WorkerId,Input.x1,Input.x2,Answer.y", None, {"item_column": "x*", "value_column": "y"}),
    ],
)
def test_pairs_under_other_names(tmp_path, header, places, options):
    rows = [f"{who},{a},{b},{(places or (a, b))[pick]}" for who, a, b, pick in PAIRS]
    report = report_of(tmp_path, "\n".join([header, *rows, "v,tax,zoo,Tie"]), **options)
    assert counting(report) == {"tax": 1, "war": 0, "zoo": -1}
    assert report.results.raters["participant"].tolist() == ["u", "v"]
    assert "Ties and unsure answers (1 of 4) count in no statistic." in report.dataset.notes


def test_winners_and_losers_of_unknown_raters(tmp_path):
    rows = "round,loser,winner\nmain,war,tie\nmain,zoo,war\npractice,tie,zoo"
    report = report_of(tmp_path, rows, where="round=main")
    assert counting(report) == {"tie": 1, "war": 0, "zoo": -1}
    assert report.results.sample["n_raters"].isna().all()


def test_kiritchenkos_columns_with_gold_items(tmp_path):
    rows = (
        "annotator,Item1,Item2,Item3,Item4,BestItem,WorstItem\n"
        "u,a,b,c,d,a,d\nv,a,b,c,d,a,c\nv,e,b,c,d,b,d\nv,a,b,c,e,?,e"
    )
    items = pd.DataFrame({"item": [*"abcde"], "answer": ["best", "", "", "worst", ""]})
    report = report_of(tmp_path, rows, "best-worst", items=items, unsure="?")
    assert counting(report)["a"] == 1
    assert report.dataset.participants["gold_accuracy"].tolist() == [1, 0.5]


def test_spellings_of_one_item_are_joined_or_refused(tmp_path):
    rows = "rater,left,right,label\nu,tax\xa0cut,war,tax cut\nv,tax cut,war,WAR.\nv,war,tax cut,war"
    assert counting(report_of(tmp_path, rows)) == {"tax cut": -1 / 3, "war": 1 / 3}
    with pytest.raises(CrowdvalError, match="row 5: the item 'War' may be a slip for 'war'"):
        report_of(tmp_path, rows + "\nv,tax cut,War,War")
    assert set(counting(report_of(tmp_path, "left,right,label\nUS,us,us"))) == {"US", "us"}


def test_one_slip_does_not_turn_items_called_a_and_b_into_places(tmp_path):
    rows = "left,right,label\nB,A,A\nB,A,A\nA,B,A\nB,A,a"
    assert counting(report_of(tmp_path, rows)) == {"A": 1, "B": -1}


def test_gold_items_in_pairs(tmp_path):
    rows = "rater,left,right,label\nu,a,b,a\nu,b,c,b\nv,b,c,c\nv,a,c,a\nv,b,d,d"
    items = pd.DataFrame({"item": [*"abcd"], "answer": ["best", "", "worst", ""]})
    people = report_of(tmp_path, rows, items=items).dataset.participants
    assert people[["gold_pages", "gold_accuracy"]].to_numpy().tolist() == [[2, 1], [2, 0.5]]


def test_a_score_that_only_follows_the_themes_is_not_said_to_agree(tmp_path):
    rows = [f"i{a},i{b},i{b}" for b in range(12) for a in range(b)]
    scores = [2, 5, 0, 4, 1, 3, 9, 7, 10, 6, 11, 8]
    items = pd.DataFrame({"item": [f"i{n}" for n in range(12)], "score": scores})
    text = "\n".join(["left,right,label", *rows])
    plain = report_of(tmp_path, text, items=items).results.finding
    themed = report_of(tmp_path, text, items=items.assign(theme=[*"aaaaaabbbbbb"])).results.finding
    assert plain.sentence.startswith("The model's score agrees")
    assert "once the differences between themes are set aside" in themed.sentence
