import pandas as pd
import pytest

from crowdval.study.origin import read_origin


def test_the_demo_reports_on_ratings_marked_as_simulated(cli, tmp_path):
    folder = tmp_path / "demo"
    printed = cli("demo", "--study", folder, "--participants", 60).stdout
    assert "60 SIMULATED raters" in printed
    assert f"serve --simulated --study {folder}" in printed
    assert "simulated" in (folder / "report" / "report.html").read_text(encoding="utf-8").lower()
    scores = pd.read_csv(folder / "report" / "item_scores.csv").query("question == 'leaning'")
    assert (scores["n"] + scores["n_unsure"]).sum() == 60 * 30
    means = scores.groupby("item_group")["mean"].mean()
    assert means["liberal"] < means["neighborhood"] < means["conservative"]
    assert not (folder / "survey.sqlite").exists()


def test_the_demo_leaves_a_folder_in_use_alone(cli, tmp_path):
    (tmp_path / "items.csv").write_text("item\nmine\n")
    assert "is not a demo" in cli("demo", "--study", tmp_path, fails=True).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["items.csv"]


def test_the_demo_can_train_its_own_model(cli, tmp_path):
    pytest.importorskip("torch")
    cli("demo", "--study", tmp_path, "--train", "--participants", 30)
    assert read_origin(tmp_path).model == str(tmp_path / "model")
    assert (tmp_path / "report" / "report.html").exists()


def test_the_demo_samples_a_corpus(cli, tmp_path):
    printed = cli("demo", "--sample", "--task", "pairs", "--study", tmp_path, "--participants", 40)
    assert "40 SIMULATED raters judged 150 of the" in printed.stdout
    assert "simulated" in (tmp_path / "report" / "report.html").read_text(encoding="utf-8").lower()
    assert "another kind of demo" in cli("demo", "--study", tmp_path, fails=True).stderr
