"""Passages in Chromium, on a phone and on a desktop."""

import pytest

import crowdval
from tests.browser.participant import arrive, press
from tests.browser.test_accessibility import examine  # noqa: F401
from tests.sampling.corpora import releases
from tests.servers import Server

ASKED = {
    "likert": {"question": "How hopeful is it?", "labels": "Not at all||||Very"},
    "best-worst": {"question": ["Which is the most hopeful?", "Which is the least hopeful?"]},
}


@pytest.mark.parametrize("task", ASKED)
def test_each_passage_is_set_once_as_plain_text(new_tab, examine, tmp_path, task):  # noqa: F811
    folder = tmp_path / "study"
    crowdval.sample_items(releases(8), folder, task=task, prediction_columns="lean", **ASKED[task])
    tab = new_tab()
    with Server(folder) as server:
        arrive(tab, server.url, "reader")
        press(tab, "I consent")
        press(tab, "Start rating")
        examine(tab, task)
        passages = tab.locator(".reading").all()
        assert tab.inner_text("main").count("Rep. [name]") == len(passages) > 0
        assert passages[0].evaluate("text => getComputedStyle(text).fontWeight") == "400"
