import pandas as pd
import pytest

from crowdval.jobs.evaluate import evaluate
from crowdval.model.evaluation.names import ENCODER_METHODS, MASKINGS, METHODS
from tests.model.phrases.speeches import make_speeches

QUICK = ("--supervision", "20", "--seeds", "1", "--methods")


@pytest.fixture(scope="module")
def frame():
    speeches = make_speeches(authors=60, each=8)
    columns = {
        "text": speeches.texts,
        "author": [f"member {author}" for author in speeches.authors],
        "label": ["R" if side > 0 else "D" for side in speeches.sides],
        "date": [f"{int(year)}-06-01" for year in speeches.years],
        "score": speeches.positions,
    }
    return pd.DataFrame(columns)


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "speeches.csv", index=False)
        return tmp_path / "speeches.csv"

    return save


def test_every_method_learns_and_the_folder_has_tables_and_a_plot(cli, frame, saved, tmp_path):
    elsewhere = ("paper", "gru", *ENCODER_METHODS)
    methods = [name for name in METHODS if name not in elsewhere and "-k" not in name] + ["sbbg-k3"]
    result = cli(
        "evaluate",
        saved(frame),
        "--study",
        tmp_path,
        "--masking",
        "biased",
        *QUICK,
        ",".join(methods),
    )
    folder = tmp_path / "evaluation"
    runs = pd.read_csv(folder / "runs.csv").query("group == 'all'").set_index("method")
    assert list(runs.index) == methods
    assert (runs["labeled_documents"] == 96).all()
    assert runs["author_accuracy"].drop("label-spreading").min() > 0.6
    assert runs.loc["default", "author_accuracy"] > 0.95
    assert list(runs["self_trained"].dropna().index) == ["default"]
    line = next(line for line in result.stdout.splitlines() if line.startswith("tfidf"))
    assert line.split() == ["tfidf", f"{100 * runs.loc['tfidf', 'author_accuracy']:.1f}"]
    assert "Accuracy by author, % (moderates)" in (folder / "report.html").read_text("utf-8")
    assert (folder / "figures" / "accuracy.png").read_bytes().startswith(b"\x89PNG")


def test_every_masking_runs_and_seeds_give_a_spread(frame, saved, tmp_path):
    result = evaluate(saved(frame), tmp_path, maskings=["all"], supervision=[30], methods=["tfidf"])
    runs = result.runs.query("group == 'all' and masking == 'unbiased'")["document_accuracy"]
    summary = result.summary.query("group == 'all' and measure == 'document_accuracy'")
    assert list(summary["masking"]) == list(MASKINGS)
    row = summary.set_index("masking").loc["unbiased"]
    assert (row["seeds"], row["low"], row["high"]) == (3, runs.min(), runs.max())
    assert row["sd"] == pytest.approx(runs.std())
    assert row["sd"] > 0


def test_an_interrupted_evaluation_resumes_and_a_changed_corpus_does_not(frame, saved, tmp_path):
    options = {"maskings": ["unbiased"], "supervision": [10, 20], "methods": ["tfidf"], "seeds": 2}

    def interrupt(stage, share):
        if share and share > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(saved(frame), tmp_path / "a", progress=interrupt, **options)
    resumed, whole = (evaluate(saved(frame), tmp_path / name, **options) for name in "ab")
    assert (resumed.reused, whole.reused) == (3, 0)
    pd.testing.assert_frame_equal(*(r.runs.drop(columns="seconds") for r in (resumed, whole)))
    rescored = evaluate(saved(frame.assign(score=frame["score"] ** 3)), tmp_path / "a", **options)
    assert rescored.reused == 0
    assert rescored.runs["r2"][0] != whole.runs["r2"][0]
    assert rescored.runs["document_accuracy"][0] == whole.runs["document_accuracy"][0]


def test_text_and_labels_are_enough(cli, frame, saved, tmp_path):
    result = cli("evaluate", saved(frame[["text", "label"]]), "-o", tmp_path, *QUICK, "tfidf")
    assert "Accuracy by document" in result.stdout
    assert set(pd.read_csv(tmp_path / "runs.csv")["masking"]) == {"unbiased"}


def test_named_themes_set_the_share_of_labels(frame, saved, tmp_path):
    themed = frame.assign(theme=["gun", "taxes", "taxes", "sports"] * 120)
    result = evaluate(saved(themed), tmp_path, labeled_themes=["Gun"], methods=["svm"], seeds=1)
    assert result.runs.iloc[0][["masking", "supervision", "documents"]].tolist() == [
        "themes",
        25,
        360,
    ]


@pytest.mark.parametrize(
    ("dropped", "options", "message"),
    [
        ([], ["--methods", "bert"], "no method 'bert'"),
        ([], ["--masking", "fair"], "no masking 'fair'"),
        ([], ["--supervision", "0,5"], "above 0 and below 100"),
        ([], ["--supervision", "few"], "give percentages"),
        ([], ["--labeled-themes", "cooking"], "no theme 'cooking'"),
        (["score"], ["--masking", "biased"], "--score-column"),
        (["author"], ["--masking", "authors"], "--author-column"),
        (["label"], [], "no column 'label'"),
    ],
)
def test_what_cannot_be_run_is_refused(cli, frame, saved, tmp_path, dropped, options, message):
    corpus = saved(frame.drop(columns=dropped))
    assert message in cli("evaluate", corpus, "-o", tmp_path / "out", *options, fails=True).stderr
    assert not (tmp_path / "out").exists()
