import shutil
import subprocess
import sys
import zipfile

import pytest

from crowdval.store.opening import URL_VARIABLE
from crowdval.tables import read_table


def stored_bytes(site):
    return b"".join(path.read_bytes() for path in site.folder.glob("survey.sqlite*"))


def test_status_gives_the_funnel_and_whom_to_recruit(open_site, cli, wait):
    site = open_site(ratings_per_group=1)
    site.arrive().submit(consent="no")
    site.begin("centrist").rate()
    wait(600)
    people = [site.complete("liberal"), site.complete("liberal"), site.begin("conservative")]

    lines = cli("status", "--study", site.folder, "--participants").output.splitlines()

    rows = [" ".join(line.split()) for line in lines]
    assert {"liberal 2 1 1 0", "centrist 0 0 1 2", "Consented 4", "Usable 2"} <= set(rows)
    assert {"Declined consent 1", "Stopped partway 1", "In the survey now 1"} <= set(rows)
    assert rows[-1] == "Recruit 1 more conservative and 2 more centrists."
    assert any(row.startswith(site.rater(people[0]).participant) for row in rows)
    assert people[0].prolific_id not in "".join(rows)


def test_recruiting_as_advised_reaches_the_target_exactly(open_site):
    site = open_site(items=7, ratings_per_group=2, items_per_participant=3, attention_checks=0)
    site.begin().submit(skip="yes").finish()

    for group in site.status().coverage:
        for _ in range(group.needed):
            assert site.status().advice.startswith("Recruit")
            site.complete(group.rater_group)

    assert site.status().advice == "Every item has reached its target."


def test_export_uses_pseudonyms_unless_asked(site, cli, tmp_path):
    done, _ = site.complete(prolific_id="000123"), site.begin().rate()
    path = tmp_path / "ratings.csv"

    output = cli("export", "--study", site.folder, "-o", path).output
    assert "12 answers by 1 rater" in output
    assert "Left out 1 unfinished or excluded rater" in output
    assert done.prolific_id not in path.read_text(encoding="utf-8")

    cli("export", "--study", site.folder, "-o", path, "--all", "--with-prolific-ids")
    table = read_table(path)
    assert table.text("status") == ["complete"] * 12 + ["unfinished"] * 2
    assert table.text("prolific_id")[0] == "000123"


def test_exported_text_is_no_formula_and_reads_back_unchanged(open_site, cli, tmp_path):
    site = open_site(items=3)
    site.edit("items.csv", "word 0,neighborhood,,", "-ism,neighborhood,,-3")
    site.edit("items.csv", "word 1", "=1+1")
    site.edit("items.csv", "word 2", "café")
    site.restart()
    person = site.complete()

    rows = site.export()

    assert not any(row["item"].startswith(("=", "-")) for row in rows)
    assert {row["score"] for row in rows} == {"", "-3.0"}
    read_back = set(read_table(tmp_path / "export.csv").text("item"))
    assert read_back == set(person.answers) == {"-ism", "=1+1", "café"}


@pytest.mark.parametrize("name", ["items.csv", "survey.sqlite"])
def test_export_never_overwrites_the_study(site, cli, name):
    result = cli("export", "--study", site.folder, "-o", site.folder / name, fails=True)

    assert "part of the study" in result.output


def test_an_archive_holds_no_prolific_id_or_comment(site, cli, tmp_path):
    person = site.begin().finish(comment="my secret")
    options = ["export", "--study", site.folder, "--archive", "-o", tmp_path / "archive.zip"]

    cli(*options, "--with-prolific-ids", fails=True)
    cli(*options)

    with zipfile.ZipFile(tmp_path / "archive.zip") as archive:
        text = b"".join(map(archive.read, archive.namelist())).decode()
    assert site.rater(person).participant in text
    assert person.prolific_id not in text
    assert "my secret" not in text


@pytest.mark.parametrize("command", [["exclude"], ["erase", "--yes"]])
def test_one_unknown_name_changes_nothing(site, cli, command):
    person = site.complete()

    result = cli(*command, person.prolific_id, "nobody", "--study", site.folder, fails=True)

    assert "'nobody'" in result.output
    assert len(site.export()) == 12


def test_an_erased_rater_is_gone_from_the_files_of_a_live_server(backend, site, cli):
    gone, kept = site.begin().finish(comment="a telling remark"), site.complete()
    traces = [gone.prolific_id, gone.session_id, site.rater(gone).participant, "telling remark"]
    assert backend != "sqlite" or all(trace.encode() in stored_bytes(site) for trace in traces)
    (site.folder / f"bonuses-{'a' * 24}.csv").write_text(gone.prolific_id, encoding="utf-8")

    cli("erase", gone.prolific_id, "--study", site.folder, input="y\n")

    assert not any(trace.encode() in stored_bytes(site) for trace in traces)
    assert not (site.folder / f"bonuses-{'a' * 24}.csv").exists()
    assert {row["item"] for row in site.export(everyone=True)} == set(kept.answers)
    assert set(site.complete().answers) == set(gone.answers)


def test_someone_who_declined_by_mistake_can_be_let_in_again(backend, site, cli):
    person, other = (site.arrive().submit(consent="no") for _ in range(2))
    cli("erase", other.prolific_id, "nobody", "--yes", "--study", site.folder, fails=True)

    cli("erase", person.prolific_id, "--study", site.folder, input="y\n")

    assert person.get(person.link).begin().finish().page.kind == "done"
    assert other.get(other.link).page.kind == "declined"


def test_a_backup_goes_into_a_folder_that_is_not_there_yet(site, cli, tmp_path):
    cli("backup", "--study", site.folder, "-o", f"{tmp_path}/safe/")

    assert len(list(tmp_path.glob("safe/survey-*.sqlite"))) == 1


def test_erasing_prolific_ids_asks_first_and_keeps_the_ratings(backend, site, cli):
    person = site.begin()
    person.finish(comment=f"Fun! My id is {person.prolific_id}")
    refuser = site.arrive().submit(consent="no")
    before, options = site.export(), ["erase", "--prolific-ids", "--study", site.folder]

    assert "not known to be paid: 1" in cli(*options, input="n\n", fails=True).output
    assert site.rater(person).session_id == person.session_id
    cli(*options, "--yes")

    assert site.export() == before
    assert site.status().raters[0].comment == "Fun! My id is [id]"
    assert {row["prolific_id"] for row in site.export(with_prolific_ids=True)} == {""}
    assert person.prolific_id.encode() not in stored_bytes(site)
    assert person.session_id.encode() not in stored_bytes(site)
    assert refuser.get(refuser.link).page.kind == "consent"


def test_a_backup_of_a_live_study_can_be_served(backend, site, open_site, cli, monkeypatch):
    site.complete()
    refuser, password = site.arrive().submit(consent="no"), site.keys.password
    midway, copy = site.begin().rate(), site.folder.parent / "copy"
    options = ["backup", "--study", site.folder, "-o", copy / "survey.sqlite"]
    before = site.export(everyone=True)

    assert "Copied 2 participants" in cli(*options).output
    assert "replaces nothing" in cli(*options, fails=True).output

    assert [path.name for path in copy.iterdir()] == ["survey.sqlite"]
    for name in ("study.toml", "items.csv"):
        shutil.copy(site.folder / name, copy)
    monkeypatch.delenv(URL_VARIABLE, raising=False)
    midway.site = open_site("copy")
    assert midway.site.export(everyone=True) == before
    assert midway.finish().page.kind == "done"
    assert midway.site.visit(refuser.link).page.kind == "declined"
    assert midway.site.keys.password == password
    (copy / "secret.key").unlink()
    assert midway.site.keys.password != password


def test_the_survey_commands_import_no_heavy_package(site):
    program = (
        "import sys, crowdval.jobs.serve, crowdval.jobs.status as s; s.status(sys.argv[1]);"
        "crowdval.survey.app.create_app(sys.argv[1]);"
        "print({'torch', 'gensim', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, site.folder], text=True)

    assert printed.strip() == "set()"


def test_a_rehearsal_and_the_protocol_do_not_wait_for_the_statistics_to_load():
    program = (
        "import sys, crowdval.jobs.simulate, crowdval.jobs.protocol;"
        "print({'pandas', 'matplotlib', 'scipy.stats'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
