import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from crowdval.assembly.loading import load_study, read_settings
from crowdval.assembly.new_study import write_default_settings
from crowdval.errors import CrowdvalError
from crowdval.recruiters import RECRUITERS, recruiter_of
from crowdval.study import Item, Study
from crowdval.study.settings import Settings
from crowdval.tasks import TASKS
from crowdval.vocabulary import parse_balance, settle_balance
from tests.tasks.intrusion.studies import topic_table


def whole(path):
    """All three parts of a study.toml, under one roof."""
    study = Study(path.parent, *read_settings(path), ())
    recruiter_of(study)
    return SimpleNamespace(**study.all_settings(), blanks=study.placeholders())


@pytest.fixture
def path(tmp_path):
    write_default_settings(tmp_path / "study.toml", [Item("gun", f"w{n}") for n in range(180)])
    return tmp_path / "study.toml"


def test_the_default_file_spells_out_the_design_and_has_fresh_codes(path, tmp_path):
    write_default_settings(tmp_path / "other.toml", [Item("", "word")])
    settings, other = whole(path), whole(tmp_path / "other.toml")

    lines = set(path.read_text(encoding="utf-8").splitlines())
    assert {"items_per_participant = 30", "ratings_per_group = 15", "attention_checks = 2"} <= lines
    assert [(q.name, q.points) for q in settings.questions] == [("relevance", 7), ("leaning", 7)]
    assert [question.name for question in other.questions] == ["leaning"]
    assert settings.codes.completed != other.codes.completed
    assert "[[contact address]]" in settings.blanks


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_an_editor_saved_it(path, encoding, line_end):
    text = path.read_text(encoding="utf-8").replace("Rating words", "Café “words”")
    path.write_bytes(text.encode())
    clean = whole(path)

    path.write_bytes(text.replace("\n", line_end).encode(encoding))

    assert whole(path) == clean
    assert clean.title.startswith("Café “words”")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("attention_checks =", "atention_checks =", "the nearest is attention_checks"),
        ("title =", "Title =", "Title is not a setting; the nearest is title"),
        (
            "dont_know =",
            "dontknow =",
            "questions[2].dontknow is not a setting; the nearest is dont_",
        ),
        ("[prolific]", "[prolific]\nattention_checks = 1", "move it above the first [table]"),
        ('title = "', '# "', "title is missing"),
        ("participant = 30", "participant = 0", "'0', but it must be greater than or equal to 1"),
        ("participant = 30", 'participant = "many"', "'many', but it must be a whole number"),
        ("checks = 2", "checks = true", "attention_checks is 'True', but it must be a number"),
        ("margin = 0.2", "margin = 0,2", "write numbers with a decimal point"),
        ("margin = 0.2", "margin = nan", "analysis.margin is 'nan'"),
        ("margin = 0.2", "margin = 0.2\nmargin = 0.3", "already set above"),
        ('balance = "equal"', "balance = “equal”", "straight quotes"),
        ('balance = "equal"', "balance = equal", "cannot read `balance = equal`"),
        ('balance = "equal"', 'balance = "even"', "must be equal, none, downsample or shares"),
        ('= "equal"', '= "liberal=0,25"', 'such as "conservative=0.33,centrist=0.33,liberal=0.33"'),
        ('= "equal"', '= "liberal=1,moderate=1,conservative=1"', "all of rater_group.groups"),
        ('= "equal"', '= "liberal=0,centrist=0,conservative=0"', "analysis.balance is"),
        ('\\"{theme}', '\\"{topic}', "has {topic}, which nothing fills in"),
        ('centrist = "Moderate"', 'centrist = "Liberal"', 'the label "Liberal" is used twice'),
        ('centrist = "Moderate"', 'Liberal = "Moderate"', 'the answer "liberal" is used twice'),
        ("secure_links = false", "secure_links = true", "secure_links needs public_url"),
        ("[prolific]", "[prolific]\nmargin = 0.1", "move it to the analysis table"),
        ("[[contact address]]", "C:\\Users", "write each backslash twice"),
        ('own opinions."""', 'own opinions."', "a quote or bracket that is never closed"),
        ("Rating words", 'Rating "words"', "write a quotation mark as"),
        ('public_url = ""', 'public_url = "https://[x"', "must be an address like"),
        ('public_url = ""', 'public_url = "example.edu"', "public_url is 'example.edu', but it"),
        ('public_url = ""', 'public_url = "https://a.edu/?x=1"', "must be an address like"),
        ('["Very liberal", ', '["", ', "questions[2].labels: must have a first and a last label"),
        ('"Neither", ', '"", ' * 9, "questions[2].labels: must have at most 11 entries"),
        ('name = "leaning"', 'name = "relevance"', 'the name "relevance" is used twice'),
        ('name = "leaning"', 'name = "My Scale"', "questions[2].name is 'My Scale', but it must"),
        ('name = "leaning"', 'name = "skip"', "a name that crowdval uses itself"),
        (
            "others = { other",
            "others = { liberal",
            'rater_group: the answer "liberal" is used twice',
        ),
        ('no_consent = "', 'no_consent = "&', "codes.no_consent is '&"),
        ("format_version = 2", "format_version = 3\nnovelty = 1", "upgrade crowdval"),
    ],
)
def test_a_mistake_is_told_in_one_line_by_key_and_rule(path, old, new, message):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")

    with pytest.raises(CrowdvalError) as raised:
        whole(path)

    assert str(raised.value).startswith("study.toml")
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    "balance",
    ["liberal=.25,centrist=0.4,conservative=0", "Liberal = 25%, Centrist=40 %,conservative=35"],
)
def test_shares_that_are_accepted_can_be_analyzed(path, balance):
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace('= "equal"', f'= "{balance}"'), encoding="utf-8")
    settings = whole(path)

    shares = parse_balance(settings.analysis.balance)

    assert settle_balance(shares, list(settings.rater_group.groups))["centrist"] >= 0.4


def test_two_exits_cannot_share_a_code(path):
    codes = whole(path).codes
    text = path.read_text(encoding="utf-8").replace(codes.withdrawn, codes.completed)
    path.write_text(text, encoding="utf-8")

    with pytest.raises(CrowdvalError, match=f'codes: the code "{codes.completed}" is used twice'):
        whole(path)


def test_the_manual_has_every_key_and_its_example_is_valid(path):
    manual = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")
    tables = []
    for part in (
        Settings,
        *(kind.settings_model for kind in [*TASKS.values(), *RECRUITERS.values()]),
    ):
        schema = part.model_json_schema()
        inner = schema.get("$defs", {})
        elsewhere = ("Recruiting", "LinkTable")  # Each recruiter has a page of its own.
        tables += [schema, *(table for name, table in inner.items() if name not in elsewhere)]
    path.write_text(manual.split("```toml")[1].split("```")[0], encoding="utf-8")

    for key in (key for table in tables for key in table["properties"]):
        assert re.search(rf"`\[*{key}\]*`", manual), key
    assert list(whole(path).rater_group.groups) == ["younger", "older"]


def test_a_topic_study_asks_for_politics_only_if_told_to(cli, tmp_path):
    topics = tmp_path / "topics.csv"
    topic_table().to_csv(topics, index=False)
    cli("build-items", "--topics", topics, "--study", tmp_path / "plain")
    cli("build-items", "--topics", topics, "--study", tmp_path, "--rater-groups", "political")
    assert "politic" not in (tmp_path / "plain" / "study.toml").read_text("utf-8")
    plain, balanced = load_study(tmp_path / "plain"), load_study(tmp_path)
    assert balanced.settings.rater_group
    assert plain.participants_needed == balanced.participants_needed == 30
