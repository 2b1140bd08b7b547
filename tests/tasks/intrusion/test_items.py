"""Intrusion items, from a table, from gensim and from a model's themes."""

from collections import Counter

import pandas as pd
import pytest

from crowdval.assembly.loading import load_study
from crowdval.errors import CrowdvalError
from crowdval.jobs.build_items import build_items, import_items
from tests.tasks.intrusion.studies import TOPICS, topic_table


def test_an_item_has_five_top_words_and_one_from_another_topic(cli, tmp_path):
    topic_table().sample(frac=1, random_state=0).to_csv(tmp_path / "topics.csv", index=False)
    cli("build-items", "--topics", tmp_path / "topics.csv", "--study", tmp_path / "study")

    study = load_study(tmp_path / "study")
    words = {name: [w.replace("_", " ") for w in own.split()] for name, own in TOPICS.items()}
    assert (study.settings.task, study.items_each) == ("intrusion", 6)
    for name in TOPICS:
        own = [item for item in study.items if item.theme == name]
        assert all(item.offered == (*words[name][:5], item.answer) for item in own)
        sources = [other for item in own for other in words if item.answer in words[other]]
        assert sorted(sources) == sorted(set(TOPICS) - {name})


def test_no_intruder_is_a_word_of_the_topic_in_any_form(tmp_path):
    topics = {
        "a": "gaza border wall talk treaty peace",
        "b": "Peace talks gaza_strip walls lemon Border",
    }
    built = build_items(tmp_path, topics=topic_table(topics))

    assert [item.answer for item in built.items if item.theme == "a"] == ["lemon"]
    assert "fewer than 5 intruders" in built.notes[0]


def test_intruders_stay_within_their_model(tmp_path, shared_file):
    table = pd.read_csv(shared_file("hoyle_topics.csv"), keep_default_na=False)
    table["word"] = table["word"].str.replace("_", " ")

    items = build_items(tmp_path, topics=shared_file("hoyle_topics.csv")).items

    assert Counter(item.item_group for item in items) == {"mallet": 250, "dvae": 250, "etm": 250}
    own = table.groupby(table["model"] + " " + table["topic"].astype(str))["word"].agg(set)
    tops = table[table["rank"] <= 10].groupby("model")["word"].agg(set)
    assert all(item.answer in tops[item.item_group] - own[item.theme] for item in items)


def test_a_table_of_every_words_weight_gives_the_same_top_words(tmp_path):
    every = topic_table()["word"].tolist()
    rows = [
        (topic, word, 1 / (1 + own.split().index(word)) if word in own.split() else 1e-5)
        for topic, own in TOPICS.items()
        for word in every
    ]
    table = pd.DataFrame(rows, columns=["topic", "term", "beta"])

    for item in build_items(tmp_path, topics=table).items:
        assert list(item.offered[:5]) == TOPICS[item.theme].split()[:5]
        assert item.answer.replace(" ", "_") not in TOPICS[item.theme].split()


def test_gensim_models_are_taken_by_name(tmp_path):
    gensim = pytest.importorskip("gensim")
    texts = [own.split() for own in TOPICS.values()] * 20
    dictionary = gensim.corpora.Dictionary(texts)
    corpus = [dictionary.doc2bow(text) for text in texts]
    lda = gensim.models.LdaModel(corpus, 3, dictionary, passes=5, random_state=0)
    lsi = gensim.models.LsiModel(corpus, 3, dictionary, random_seed=0)

    alone = build_items(tmp_path / "one", topics=lda).items
    both = build_items(tmp_path / "two", topics={"lda": lda, "lsi": lsi}).items

    assert {item.item_group for item in both} == {"lda", "lsi"}
    for item in alone:
        weights = dict(lda.show_topic(int(item.theme.removeprefix("topic ")), len(dictionary)))
        *shown, intruder = (weights[word.replace(" ", "_")] for word in item.offered)
        assert shown == sorted(weights.values(), reverse=True)[:5]
        assert intruder <= 1 / len(dictionary)
    with pytest.raises(CrowdvalError, match="numbers for words"):
        build_items(tmp_path / "bare", topics=gensim.models.LdaModel(corpus, 3))


def test_a_models_themes_are_tested_as_topics(tmp_path):
    built = build_items(tmp_path, task="intrusion", model="builtin", themes=["Guns", "abortion"])

    assert Counter(item.theme for item in built.items) == {"gun": 5, "abortion": 5}
    assert "guns" in next(item for item in built.items if item.theme == "gun").offered


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (topic_table().drop(columns="rank"), "add a column rank"),
        (pd.concat([topic_table()] * 2), "row 49: .* tell several models apart"),
        (topic_table().query("rank < 5"), "'pets' has 4 probable words"),
        (topic_table().query("topic == 'law'"), "'law' has no intruder"),
        (topic_table().replace("cat", ""), "row 2: word is empty"),
        (pd.DataFrame({"Topic 1": ["dog"], "Topic 2": ["bank"]}), "a row for each of a topic's"),
    ],
    ids=range(6),
)
def test_a_table_that_makes_no_items_is_refused(tmp_path, table, message):
    with pytest.raises(CrowdvalError, match=message):
        build_items(tmp_path, topics=table)
    assert not list(tmp_path.iterdir())


def test_an_answer_that_is_not_among_the_options_gets_one_line(cli, tmp_path):
    (tmp_path / "own.csv").write_text("item,options,answer\na,x|y|z,z\nb,p|q|r,s\n")

    where = "--from", tmp_path / "own.csv", "--study", tmp_path / "study"
    output = cli("build-items", "--task", "intrusion", *where, fails=True).output

    assert "own.csv row 3: answer is 's', which is not among the options (p|q|r)" in output
    assert len(output.splitlines()) == 1


def test_more_items_than_a_study_holds_are_refused_at_once(tmp_path):
    with pytest.raises(CrowdvalError, match="5000 intruders each are over the limit of 20,000"):
        build_items(tmp_path, topics=topic_table(), intruders=5000)


def test_items_without_options_leave_no_study_behind(tmp_path):
    with pytest.raises(CrowdvalError, match="has 0 options"):
        import_items(pd.DataFrame({"item": ["a"]}), tmp_path, task="intrusion")
    with pytest.raises(CrowdvalError, match="build them with --task intrusion"):
        import_items(pd.DataFrame({"item": ["a"], "options": "x|y|z", "answer": "x"}), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_study_keeps_its_task(tmp_path):
    import_items(pd.DataFrame({"item": ["a"]}), tmp_path)

    with pytest.raises(CrowdvalError, match="already has the task likert"):
        build_items(tmp_path, topics=topic_table())
    with pytest.raises(CrowdvalError, match="likert takes no --labels"):
        import_items(pd.DataFrame({"item": ["a"]}), tmp_path, labels="A|B")
