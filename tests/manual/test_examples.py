"""Run what the manual shows. Only sizes are changed, to keep the tests quick."""

import random
import re
import shutil
from contextlib import ExitStack

import pytest

import crowdval
from crowdval.assembly.loading import load_study
from crowdval.simulation.sitting import Person, Population, Sitting
from crowdval.tables import read_table, write_table
from tests.manual.pages import PAGES, ROOT, commands_in, programs_in
from tests.model.corpora import speeches, write
from tests.model.encoders.tiny import save_encoder
from tests.recruiters.prolific.conftest import certificate, prolific, public  # noqa: F401
from tests.recruiters.prolific.test_whole_study import proxy_to
from tests.servers import Server, write_study
from tests.tasks.intrusion.studies import topic_table

FIRST_STUDY = commands_in(ROOT / "docs" / "first-study.md")
CHECKING_LABELS = commands_in(ROOT / "docs" / "checking-labels.md")
SMALLER = {
    "demo": ["--participants", 12],
    "evaluate": ["--supervision", 8, "--seeds", 1],
    "plan": ["--runs", 20],
    "simulate": ["--participants", 12],
}
# Left out: benchmarks, and what needs Prolific or a server, which the first study covers.
EXAMPLES = sorted(
    {
        arguments
        for page in PAGES
        if page.parent.name != "figures" and "models" not in page.parts[-3:]
        if page.name != "checking-labels.md"
        for arguments in commands_in(page)
        if arguments[0] not in ("prolific", "serve") and arguments not in FIRST_STUDY
    }
)
PROGRAMS = [program for page in PAGES for program in programs_in(page)]
GROUPS = ["liberal", "centrist", "conservative"]


def rate(url, folder, people):
    population = Population(load_study(folder))
    sittings = [Sitting(url, population, person) for person in people]
    for sitting in sittings:
        sitting.go()
    return sittings


def follow(commands, folder, cli, prolific, public):  # noqa: F811
    """Run a page's commands in order, with nine people from Prolific. Give what each printed."""
    printed = {}
    with ExitStack() as stack:
        for arguments in commands:
            if arguments == ("serve",):
                server = stack.enter_context(Server(folder))
                public.app = proxy_to(server.url)
                continue
            printed[arguments] = cli(*arguments, *SMALLER.get(arguments[0], []), input="y\n").stdout
            if arguments[0] == "build-items":
                text = (folder / "study.toml").read_text(encoding="utf-8")
                text = re.sub(r"\[\[[a-z ,]+ [a-z]+\]\]", "filled in", text)
                text = text.replace('public_url = ""', f'public_url = "{public.url}"')
                (folder / "study.toml").write_text(text, encoding="utf-8")
            if arguments == ("prolific", "publish"):
                rows = [prolific.arrive(*prolific.studies) for _ in range(9)]
                people = [
                    Person(n, row["participant"], GROUPS[n % 3], session_id=row["id"])
                    for n, row in enumerate(rows)
                ]
                for row, sitting in zip(rows, rate(server.url, folder, people), strict=True):
                    prolific.submit(row, sitting.page.text("code"))
    assert list(prolific.payments.values()) == [1] * 9
    return printed


def test_the_first_study_from_corpus_to_archive(tmp_path, monkeypatch, cli, prolific, public):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "speeches.csv", speeches())
    follow(FIRST_STUDY, tmp_path / "instance", cli, prolific, public)
    again = crowdval.analyze("replication.zip", write=False)
    assert again.results.finding == crowdval.analyze(write=False).results.finding
    assert again.dataset.ratings["participant"].nunique() == 9


def test_checking_labels_from_spreadsheet_to_sentence(tmp_path, monkeypatch, cli, prolific, public):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    labels = ["Economy", "Health", "Security", "Other"]
    posts = [
        (
            f"Post {n} goes on for a few words.",
            labels[n % 4],
            f"Jo {n % 30}",
            "DR"[n % 30 % 2],
            n % 7,
        )
        for n in range(400)
    ]
    write_table("posts.xlsx", ["Post", "LLM", "Member", "Party", "Year"], posts)
    write_table("model.csv", ["item", "LLM"], [(n, post[1]) for n, post in enumerate(posts)])
    coded = [(who, n, labels[(n + (n % 9 == who)) % 4]) for who in range(3) for n in range(60)]
    write_table("coded.csv", ["participant", "item", "value"], coded)
    printed = follow(CHECKING_LABELS, tmp_path / "instance", cli, prolific, public)
    reports = [text for arguments, text in printed.items() if arguments[0] == "analyze"]
    assert all("Over the whole corpus of 400" in text for text in reports)
    own, again = (
        tmp_path / name / "latex/result.tex" for name in ("instance/report", "replicated")
    )
    assert "with a kappa of" in own.read_text("utf-8")
    assert own.read_bytes() == again.read_bytes()


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with every file that the examples name, and a study that has ratings."""
    folder = tmp_path_factory.mktemp("desk")
    write(folder / "speeches.csv", speeches())
    study = write_study(folder / "instance", ratings_per_group=4)
    crowdval.build_items(study.folder, themes=["gun", "women"], nearest=3, per_side=3)
    study = load_study(study.folder)
    with Server(study.folder) as server:
        people = [Person(n, f"{n:024x}", GROUPS[n % 3]) for n in range(12)]
        rate(server.url, study.folder, people)
    crowdval.simulate(study.folder, participants=6)
    crowdval.export(study.folder, output=folder / "ratings.csv")
    crowdval.write_archive(study.folder, folder / "study.zip")
    for name in ("items.csv", "my-items.csv", "references.csv"):
        shutil.copy(study.folder / "items.csv", folder / name)
    draw = random.Random(0).randint
    rows = [(person, word, draw(1, 5)) for person in range(5) for word in ("tax", "gun", "war")]
    for name in ("sentences.csv", "words.csv"):
        write_table(folder / name, ["participant", "item", "value"], rows)
    headings = [f"{q}_{item.item}" for item in study.items[:9] for q in ("leaning", "relevance")]
    write_table(folder / "qualtrics.csv", headings, [[draw(1, 5) for _ in headings] for _ in "abc"])
    topic_table().to_csv(folder / "topics.csv", index=False)
    chosen = [(f"topic {n % 4}", "odd" if n % 3 else "own", "odd") for n in range(20)]
    write_table(folder / "intrusion.csv", ["item", "value", "answer"], chosen)
    labels = ["Economy", "Crime", "Health"]
    labeled = [(person, word, labels[draw(0, 2)]) for person, word, _ in rows]
    write_table(folder / "labels.csv", ["participant", "item", "value"], labeled)
    predicted = {item.item: draw(1, 7) for item in study.items}
    write_table(folder / "predictions.csv", ["item", "my_model"], predicted.items())
    write_table(folder / "texts.csv", ["item"], [[f"Sentence number {n}."] for n in range(6)])
    return folder


@pytest.fixture
def here(desk, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    return tmp_path / "desk"


@pytest.mark.parametrize("arguments", EXAMPLES, ids=" ".join)
def test_a_documented_command_runs(cli, here, monkeypatch, arguments):
    if arguments[0] == "build-items":
        shutil.rmtree(here / "instance")
    if "--encoder" in arguments:  # A folder of that name is found first.
        save_encoder(here / arguments[arguments.index("--encoder") + 1])
    if "--pilot" in arguments:
        shutil.copytree(here / "instance", here / "pilot")
    if "--half-width" in arguments:
        crowdval.sample_items("speeches.csv", "sample", size=40, prediction_columns="topic")
    rater = read_table("ratings.csv").text("participant")[0]
    arguments = [rater if word == "P7K2M9QXD" else word for word in arguments]
    if "." in arguments:
        monkeypatch.chdir("instance")
    assert cli(*arguments, *SMALLER.get(arguments[0], []), input="y\n").stdout


@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
def test_a_documented_program_runs(here, program):
    names = {"crowdval": crowdval}  # The reference imports it once, at the top.
    exec(program, names)
    assert names.keys() & {"plan", "report", "result", "results"}
