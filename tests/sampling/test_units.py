import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdval.text.units import split_units
from crowdval.vocabulary import count_words
from tests.sampling.corpora import sentence


def units(text, unit, language="en"):
    return [text[start:stop].strip() for start, stop in split_units(text, unit, language)]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["U.S. Sen. Ann Lee, D-N.Y., voted for H.R. 8.", "“We won.", "We did,” she said."]),
        ("de", ["Am 3. Oktober kam Dr. Weber, z. B. nach Bonn.", "Das war gut."]),
        ("hi", ["यह पहला है।", "यह दूसरा है।"]),
        ("zh", ["这是第一句。", "好吗？"]),
        ("en", ["It passed. # # #"]),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(language, sentences):
    assert units(" ".join(sentences), "sentence", language) == sentences


def test_passages_are_whole_sentences_of_about_sixty_words():
    rng = random.Random(0)
    passages = units(" ".join(sentence(rng, rng.randint(5, 35)) for _ in range(200)), "passage")
    assert all(text[0].isupper() and text.endswith(".") for text in passages)
    assert 50 < sum(map(count_words, passages)) / len(passages) < 70
    assert len(units(" ".join(sentence(rng, 20) for _ in range(5)), "passage")) == 1


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n", "\n\n\n", " \n\n "])
def test_a_long_text_in_paragraphs_is_cut_between_its_sentences(gap):
    rng = random.Random(0)
    sentences = [f"Café 😀 {sentence(rng, 20).lower()[:-1]} again." for _ in range(400)]
    assert units(gap.join(sentences), "sentence") == sentences


def test_an_okina_opens_no_quotation():
    sentences = ["Hawai‘i is far.", "We went there.", "It’s warm."]
    assert units(" ".join(sentences), "sentence") == sentences


@pytest.mark.parametrize("text", ["um and so " * 900, "字" * 3_000, "x" * 9_000])
def test_a_text_without_sentences_is_still_cut_to_a_readable_length(text):
    assert all(count_words(part) < 130 and len(part) < 3_000 for part in units(text, "passage"))


@given(
    st.lists(st.sampled_from(["A b", ". ", "\n\n", '"', "。", "😀", "Mr.", " " * 700, "c" * 900])),
    st.sampled_from(["sentence", "passage", "document"]),
)
def test_the_units_are_the_whole_text_and_none_is_blank(pieces, unit):
    text = "".join(pieces).strip()
    parts = [text[start:stop] for start, stop in split_units(text, unit, "en")]
    assert "".join(parts) == text
    assert all(part.strip() for part in parts)
