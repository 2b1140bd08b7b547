"""The files of tests/cases, each with the value that its README gives."""

from pathlib import Path

import pytest

CASES = Path(__file__).parents[2] / "cases"
SIX_WORDS = {"union": -0.667, "equity": -0.667, "budget": 0, "highway": 0}
SIX_WORDS |= {"liberty": 0.667, "border": 0.667}
OTHER_SIX = {"union": -0.667, "budget": 0, "liberty": 0.667, "equity": -1, "border": 1}
OTHER_SIX |= {"pension": -0.333}
REMARKS = {f"A remark on the {word}.": mean for word, mean in SIX_WORDS.items()}
ITEMS = ["--items", CASES / "items.csv"]


@pytest.mark.parametrize(
    ("name", "options", "asks", "expected", "raters"),
    [
        ("reversed_scale", ["--scale", "1:7"], "", OTHER_SIX, 4),
        ("two_answer_columns", ["--scale", "confidence=1:7"], "", dict.fromkeys(SIX_WORDS, 1), 5),
        ("two_answer_columns", ["--scale", "1:7"], "", SIX_WORDS, 5),
        ("excluded_raters", ["--scale", "1:7"], "", SIX_WORDS, 3),
        ("mturk_one_word", ["--scale", "1:7"], "", SIX_WORDS, 5),
        ("mturk_two_words", ["--scale", "1:7"], "", {w: m for w, m in SIX_WORDS.items() if m}, 5),
        (
            "raters_in_columns",
            ["--scale", "1:7"],
            "--layout raters-in-columns",
            {word: pytest.approx(mean + 1 / 12, abs=0.001) for word, mean in SIX_WORDS.items()},
            4,
        ),
        ("sentence_column", ["--scale", "1:7"], "--item-column sentence", REMARKS, 4),
        ("jspsych_likert", ["--scale", "0:6"], "", SIX_WORDS, 4),
        ("jspsych_buttons", ["--scale", "0:6"], "--where", SIX_WORDS, 4),
        ("qualtrics_legacy", [*ITEMS, "--scale", "1:7"], "", OTHER_SIX, 4),
        ("qualtrics_legacy", ["--scale", "1:7"], "", OTHER_SIX, 4),
    ],
)
def test_each_item_has_its_mean(pasted, name, options, asks, expected, raters):
    outcome = pasted(CASES / f"{name}.csv", *options)
    assert asks in outcome.refusal if asks else not outcome.refusal
    assert outcome.scores() == expected
    assert set(outcome.scores("n").values()) == {raters}


def test_a_reversed_scale_gives_its_end_labels(pasted):
    scale = pasted(CASES / "reversed_scale.csv", "--scale", "1:7").report.dataset.scales["leaning"]
    assert scale.ends == ("Very liberal", "Very conservative")


def test_excluded_raters_are_counted(pasted):
    assert "2 excluded" in pasted(CASES / "excluded_raters.csv", "--scale", "1:7").output


def test_a_side_is_one_group_and_a_sentinel_is_none(pasted):
    groups = pasted(CASES / "rater_group_words.csv", "--scale", "1:7").raters["rater_group"]
    assert groups.tolist() == [*["liberal"] * 2, *["conservative"] * 2, "centrist", "", "", ""]


def test_statements_in_the_first_person_are_items(pasted):
    assert len(pasted(CASES / "first_person.csv", "--scale", "agree=1:5").scores()) == 5


def test_crowdflower_has_a_column_for_each_question(pasted):
    outcome = pasted(CASES / "crowdflower.csv", "--scale", "clarity=1:7", "--scale", "fairness=1:7")
    assert outcome.scores("n", "clarity") == dict.fromkeys(REMARKS, 4)
    assert outcome.scores(question="clarity")["A remark on the union."] == 0.167
    assert outcome.scores(question="fairness")["A remark on the union."] == 0.833


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--scale", "1:6"], "nobody gave 5"),
        (["--scale", "1:5"], '--labels "1|2|3|4|6"'),
        (["--scale", "1:6", "--labels", "1|2|3|4|6"], ""),
    ],
)
def test_a_gap_in_qualtrics_codes_is_no_scale_point(pasted, options, cause):
    outcome = pasted(CASES / "qualtrics_code_gap.csv", *ITEMS, *options)
    assert cause in outcome.refusal
    assert [outcome.scores()[word] for word in ("union", "budget", "border")] == [-0.5, 0, 1]


@pytest.mark.parametrize(("encoding", "word"), [("cp1250", "wolność"), ("cp1251", "свобода")])
def test_an_assumed_encoding_is_announced_and_can_be_overridden(pasted, encoding, word):
    path = CASES / f"{encoding}.csv"
    garbled = word.encode(encoding).decode("cp1252")
    assert f"read as windows-1252, which gives {garbled!r}" in pasted(path, "--scale", "1:7").output
    outcome = pasted(path, "--scale", "1:7", "--encoding", encoding)
    assert word in outcome.scores()
    assert "Unicode" not in outcome.output


def test_an_id_is_a_likelier_item_than_the_party_that_it_belongs_to(pasted, tmp_path):
    rows = [f"{w},s{n},{['Con', 'Lab'][n % 2]},{1 + n % 3}" for w in range(3) for n in range(12)]
    (path := tmp_path / "coded.csv").write_text("\n".join(["Worker,Sentence,Party,value", *rows]))
    outcome = pasted(path, "--scale", "1:3")
    assert outcome.refusal.strip().endswith("--item-column Sentence")
    assert len(outcome.scores()) == 12
