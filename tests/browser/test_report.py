import re

import pytest
from axe_playwright_python.sync_playwright import Axe

from crowdval.jobs.analyze import analyze
from tests.analysis.generated import generate


def test_a_report_of_1700_sentences_is_short_accessible_and_fits_paper(new_tab, tmp_path):
    ratings = generate(centers=(("a", 0), ("b", 0.3)), themes=1, words=850, raters=10, share=0.8)
    ratings["item"] += " is a <script>alert(1)</script> sentence" + " that goes on" * 12
    report = analyze(ratings, scale="1:7", output=tmp_path)
    tab, requests = new_tab(width=700, bypass_csp=True), []  # axe must inject its script
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(report.path.as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [report.path.as_uri()]
    assert tab.locator(".finding").inner_text() == report.results.finding.sentence
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert tab.locator("details tbody tr").count() == 1700
    assert tab.locator("script").count() == 0
    assert Axe().run(tab, context={"exclude": ["details table"]}).violations_count == 0
    assert len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 8

    tab.emulate_media(media="print")
    assert tab.evaluate("document.images[0].width") == 7 * 96  # so that 7 pt prints as 7 pt
    tab.locator("summary").click()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 700  # about A4's printed width


@pytest.mark.parametrize(
    ("task", "rows"),
    [
        ("pairs", "item_1,item_2,value\na,b,a\nb,c,b"),
        ("category", "participant,item,value\nu,a,x\nv,a,x\nu,b,y\nv,b,x"),
        ("intrusion", "item,value,answer\nt,a,a\nt,b,a\nu,c,c"),
    ],
    ids=["pairs", "category", "intrusion"],
)
def test_a_phone_gets_a_figure_that_is_hardly_shrunk(new_tab, tmp_path, task, rows):
    (tmp_path / "answers.csv").write_text(rows)
    report, tab = analyze(tmp_path / "answers.csv", task=task, output=tmp_path / "out"), new_tab()
    tab.goto(report.path.as_uri())
    assert tab.evaluate("document.images[0].width / document.images[0].naturalWidth") > 0.75
