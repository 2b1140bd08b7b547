"""Tables of predictions as people really have them."""

import numpy as np
import pandas as pd
import pytest

import crowdval
from tests.analysis.validation.running import measures, said, validate


def test_missing_predictions_and_absent_items_are_left_out_and_counted(stars):
    ratings, predictions = stars
    expected = measures(validate(ratings[16:], predictions[4:]))
    predictions["m"] = ["", "NA", "I cannot say", *predictions["m"][3:]]
    results = validate(ratings, predictions.drop(index=3))
    pd.testing.assert_series_equal(measures(results), expected)
    for words in ("3 for m", "leave out 1 rated item", "I cannot say"):
        assert words in said(results)


def test_a_model_with_no_rated_item_is_undecided(labeled, tmp_path):
    ratings, predictions = labeled
    predictions = pd.concat([predictions, pd.DataFrame({"item": ["new"], "late": ["Good"]})])
    results = validate(ratings, predictions, task="category", write=True, output=tmp_path)
    assert results.verdicts["verdict"].tolist() == ["agree", "undecided"]


@pytest.mark.parametrize(("rated", "predicted"), [("{:03}", "{}"), ("{}", "{}.0"), ("A{}", "a{}")])
def test_ids_that_a_spreadsheet_respelled(stars, rated, predicted):
    ratings, predictions = stars
    expected = measures(validate(ratings, predictions))
    for frame, spelling in ((ratings, rated), (predictions, predicted)):
        frame["item"] = [spelling.format(int(item[1:])) for item in frame["item"]]
    pd.testing.assert_series_equal(measures(validate(ratings, predictions)), expected)


def test_ids_that_differ_only_in_zeros_stay_apart():
    ratings = pd.DataFrame({"participant": "p", "item": ["7", "007", "08"], "value": [1, 5, 3]})
    predictions = pd.DataFrame({"item": ["007", "7", "8", "8.0"], "m": [5, 1, 2, 4]})
    results = validate(ratings, predictions)
    assert measures(results)["mae"] == 0
    assert "leave out 1 rated item" in said(results)


def test_repeated_rows_and_other_columns_change_nothing(stars):
    ratings, predictions = stars
    expected = validate(ratings, predictions).validation
    more = predictions.assign(text="Some words", source="web", year=[2001, 2002] * 30)
    results = validate(ratings, pd.concat([more, more[:2]])[::-1], by="year")
    pd.testing.assert_frame_equal(results.validation, expected)
    assert "repeats 2 rows" in said(results)
    assert "The column source is no model's" in said(results)


def test_a_no_break_space_makes_no_new_author(stars):
    ratings, predictions = stars
    authors = [f"guest {point}" for point in predictions["m"]]
    authors[0] = authors[0].replace(" ", "\xa0")
    results = validate(ratings, predictions.assign(author=authors))
    assert results.by_author["author"].nunique() == 5
    assert measures(results)["spearman_over_authors"] == pytest.approx(1)
    assert 0 < measures(results, column="ci_low")["spearman_over_authors"] < 0.5


def test_a_column_of_ids_is_no_model(stars):
    ratings, predictions = stars
    predictions = predictions.rename(columns={"m": "class_id"})
    results = validate(ratings, predictions.assign(ID=range(60), doc_id=range(60), rank=range(60)))
    assert results.verdicts["model"].tolist() == ["class_id", "rank"]
    assert "The column doc_id is no model's, since it holds ids" in said(results)


def test_each_column_answers_the_question_that_it_names(stars):
    ratings, predictions = stars
    flipped = ratings.assign(question="anger", value=6 - ratings["value"])
    both = pd.concat([ratings.assign(question="joy"), flipped])
    predictions = predictions.assign(**{"m:anger": 6 - predictions["m"]})
    results = validate(both, predictions.rename(columns={"m": "m_joy"}), scale="1:5")
    assert results.verdicts[["question", "model", "verdict"]].to_numpy().tolist() == [
        ["anger", "m:anger", "agree"],
        ["joy", "m_joy", "agree"],
    ]
    assert "On joy: People agree" in said(results)


def test_an_item_under_two_themes_is_two_items(stars):
    ratings, predictions = stars
    expected = measures(validate(ratings, predictions))
    for frame in (ratings, predictions):
        number = frame["item"].str[1:].astype(int)
        frame["item"], frame["theme"] = number // 2, np.where(number % 2, "odd", "even")
    pd.testing.assert_series_equal(measures(validate(ratings, predictions)), expected)


def test_a_model_may_answer_in_the_words_of_the_scale(stars):
    ratings, predictions = stars
    expected, words = (
        measures(validate(ratings, predictions)),
        ["awful", "bad", "so-so", "good", "top"],
    )
    predictions["m"] = [words[point - 1].upper() for point in predictions["m"]]
    results = validate(ratings, predictions, labels=words)
    pd.testing.assert_series_equal(measures(results), expected)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"probability": 1.5}, {}, "row 1: probability is '1.5'"),
        ({"probability": -0.1}, {}, "above 0 and at most 1"),
        ({"probability": "high"}, {}, "probability is 'high'"),
        ({"probability": [0] + [0.5] * 59}, {}, "'d0' was rated, but has the probability 0"),
        ({"probability": [None] + [0.5] * 59}, {}, "'d0' was rated, but has no probability"),
        ({"probability": [0.2, 0.5] * 30}, {"random_sample": True}, "unequal probabilities"),
        ({"item": "d0"}, {}, "row 2: the item 'd0' is also in row 1"),
        ({"item": range(60)}, {}, "No rated item"),
        ({"item": ""}, {}, "item is empty"),
        ({"m": "left"}, {}, "'m' cannot be compared"),
        ({"m": None}, {}, "it is empty"),
        ({"question": ["a", "b"] * 30}, {}, "MODEL:QUESTION"),
        ({}, {"by": "m"}, "no column of predictions"),
        ({}, {"epsilon": 10}, "--epsilon is 10"),
        ({}, {"prediction_scale": "1:1"}, "is not understood"),
        ({}, {"prediction_scale": "x=1:5"}, "the models are m"),
    ],
)
def test_faults_get_one_line(stars, columns, options, message):
    with pytest.raises(crowdval.CrowdvalError, match=message):
        validate(stars[0], stars[1].assign(**columns), **options)


def test_a_classifiers_confidence_is_no_sampling_probability(labeled):
    ratings, predictions = labeled
    with pytest.raises(crowdval.CrowdvalError, match="a model's confidence"):
        validate(ratings[:20], predictions.assign(probability=0.9), task="category")


def test_probabilities_of_a_label_are_not_labels(stars):
    ratings, predictions = stars
    ratings["value"] = (ratings["value"] > 3).astype(int)
    with pytest.raises(crowdval.CrowdvalError, match="most of it is none of the labels"):
        validate(ratings, predictions.assign(m=np.linspace(0, 1, 60)), task="category")


def test_options_need_predictions(stars):
    with pytest.raises(crowdval.CrowdvalError, match="no predictions for --epsilon"):
        validate(stars[0], None, epsilon=0.2)


def test_both_tables_may_have_their_own_header_for_the_items(stars):
    ratings, predictions = (table.rename(columns={"item": "Review ID"}) for table in stars)
    results = validate(ratings, predictions, item_column="review id")
    pd.testing.assert_series_equal(measures(results), measures(validate(*stars)))
    with pytest.raises(crowdval.CrowdvalError, match="no column 'item'"):
        validate(ratings, stars[1].rename(columns={"item": "Key"}), item_column="review id")
