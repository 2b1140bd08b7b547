from collections import Counter
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crowdval.text.phrases import Terms, choose_terms
from crowdval.text.tokens import tokenize

NAMES = ["tax", "death tax", "tax tax", "estate", "tax death"]
PIECES = ["tax", "Tax", "death", "estate", "the", "unknown", ",", "12"]


def counts_of(terms, texts):
    return np.vstack([block.toarray() for block in terms.count(tokenize(texts))])


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12), min_size=1, max_size=6))
def test_counts_are_those_of_a_plain_loop(documents):
    found = counts_of(Terms(NAMES), [" ".join(pieces) for pieces in documents])
    for pieces, row in zip(documents, found, strict=True):
        words = [piece.lower() for piece in pieces]
        expected = Counter([*words, *map(" ".join, pairwise(words))])
        assert row.tolist() == [expected[name] for name in NAMES]


def test_a_pair_never_spans_documents_or_punctuation():
    found = counts_of(Terms(["death tax"]), ["a death", "tax on death. Tax it", "Death tax"])
    assert found.ravel().tolist() == [0, 0, 1]


def test_terms_are_those_that_several_writers_use():
    texts = ["the death tax in Springfield"] * 5 + ["repeal the death tax", "repeal of it"]
    terms = choose_terms(tokenize(texts), np.array([0, 0, 0, 0, 0, 1, 2]))
    assert sorted(terms.names) == ["death", "death tax", "repeal", "tax"]


def test_a_corpus_of_stop_words_has_no_terms():
    assert choose_terms(tokenize(["of the", "of the", ""]), np.arange(3)).names == []
