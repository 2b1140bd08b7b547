import re

import pandas as pd
import pytest

import crowdval
from crowdval.text.blinding.masking import Blinder


@pytest.mark.parametrize(
    ("author", "text", "shown"),
    [
        (
            "Charles E. Schumer",
            "Sen. Chuck Schumer and Charles E. Schumer",
            "Sen. [name] and [name]",
        ),
        (
            "Nancy Pelosi",
            "PELOSI: Pelosi’s bill, said pelosi.",
            "[name]: [name]’s bill, said [name].",
        ),
        (
            "Pelosi, Nancy",
            "Thanks to Nancy, and Nancy Reagan.",
            "Thanks to [name], and Nancy Reagan.",
        ),
        ("Barbara Lee", "See lee.house.gov/x or @RepBarbaraLee.", "See [name] or [name]."),
        ("Barbara Lee", "Write to jo@lee.house.gov. Sleep well.", "Write to [name]. Sleep well."),
        ("Barbara Lee", "Rep. Lee (CA-12) spoke.", "Rep. [name] spoke."),
        ('Jesús G. "Chuy" García', 'Jesus "Chuy" Garcia said', "[name] said"),
        (
            "Angus S. King, Jr.",
            "Angus King, Jr. spoke. King replaces him.",
            "[name] spoke. [name] replaces him.",
        ),
        ("Glenn Thompson", 'Rep. Glenn "GT" Thompson spoke.', "Rep. [name] spoke."),
        ("John Larson", "WATCH LARSONS REMARKS", "WATCH [name] REMARKS"),
        ("John Cornyn", "Sincerely,JOHN CORNYNUnited", "Sincerely,[name]United"),
        (
            "Todd Young",
            "Young laid it out. Young women came.",
            "[name] laid it out. Young women came.",
        ),
        ("Harold Rogers", "Photo: Rogers speaking at noon", "Photo: [name] speaking at noon"),
        ("Tom Price", "Price gouging is wrong.", "Price gouging is wrong."),
        ("Jim Jordan", "The Jordans gave gifts.", "The [name] gave gifts."),
        ("Tom Price", "Prices rose, as the prices do.", "Prices rose, as the prices do."),
        ("Jo Orlov", "as Orlov, R-Channahon put it", "as [name], [party] put it"),
        ("Jo Orlov", "Jo\xa0Orlov\xa0(R) won", "[name]\xa0[party] won"),
        ("Chris Van Hollen", "Van Hollen's van", "[name]'s van"),
        ("Alexandria Ocasio-Cortez", "Rep. Ocasio-Cortez won", "Rep. [name] won"),
        ("Beto O'Rourke", "O’Rourke and ORourke", "[name] and [name]"),
        (
            "Todd Young",
            "Young people are young, Young said.",
            "Young people are young, [name] said.",
        ),
        (
            "Todd Young",
            "Young introduced it. YOUNG ON TAXES",
            "[name] introduced it. [name] ON TAXES",
        ),
        (
            "Al Green",
            "Green jobs and a Green New Deal, Mr. Green",
            "Green jobs and a Green New Deal, Mr. [name]",
        ),
        (
            "David Price",
            "Price controls raise the price. Price's view",
            "Price controls raise the price. [name]'s view",
        ),
        (
            "Bill Cassidy",
            "Bill Cassidy's bill is the Bill of Rights.",
            "[name]'s bill is the Bill of Rights.",
        ),
        ("Virginia Foxx", "Foxx went to Virginia.", "[name] went to Virginia."),
        ("Ann Cain", "John McCain and RepCain", "John McCain and Rep[name]"),
        ("jo_eats42", "Ask jo_eats42 or @Jo_Eats42", "Ask [name] or [name]"),
        (
            "Jo Orlov",
            "Republican Senator Orlov fights Democrats.",
            "[party] Senator [name] fights Democrats.",
        ),
        ("Jo Orlov", "Orlov, an Ohio Democrat, won.", "[name], an Ohio [party], won."),
    ],
)
def test_a_name_is_masked_in_its_usual_forms_and_ordinary_words_are_not(author, text, shown):
    assert Blinder().blind(text, [author]).text == shown


@pytest.mark.parametrize(
    ("language", "author", "text", "shown"),
    [
        ("de", "Nicole Bauer", "Der Bauer weiß es, Frau Bauer.", "Der Bauer weiß es, Frau [name]."),
        (
            "de",
            "Konstantin von Notz",
            "Konstantin von Notz und Notz' Rede",
            "[name] und [name]' Rede",
        ),
        ("de", "Alexander von Holtz", "Von uns nicht. Als ob!", "Von uns nicht. Als ob!"),
        ("ru", "Анна Лурьева", "Речь Лурьевой.", "Речь [name]."),
        ("zh", "王小明", "我是王小明。", "我是[name]。"),
    ],
)
def test_names_in_other_languages(language, author, text, shown):
    assert Blinder(language).blind(text, [author]).text == shown


TAGS = """
    (D-CA) | (R-Texas) | D-N.Y. | R-Ohio | (I-Vt.) | (D – CA-12) | (R, Utah) | (D) | (DFL-Minn.)
    | (D-San Jose) | (OH-6, R) | D-W.Va. | (Republican) | [CDU/CSU] | (BÜNDNIS 90/DIE GRÜNEN)
    | (Lab) | (Beifall bei der SPD) | (Piraten)
"""


@pytest.mark.parametrize("tag", [tag.strip() for tag in TAGS.split("|")])
def test_a_party_tag_is_masked_whoever_bears_it(tag):
    blinded = Blinder(parties=["Piraten"]).blind(f"With Rep. Doe {tag}, we won.", [])
    assert (blinded.text, blinded.masked) == ("With Rep. Doe [party], we won.", (tag,))


def test_what_only_looks_like_a_tag_stays():
    text = "On I-95 (I-95), D-Day (D-Day), R&D-NY, Section (D), Tide(R), (R-rated), we Democrats."
    assert Blinder().blind(text, []).text == text


def test_a_name_that_the_edge_of_a_unit_cuts_is_masked_on_both_sides():
    text = "So said Ann B. Orlov today."
    halves = [Blinder().blind(text, ["Ann B. Orlov"], span).text for span in [(0, 14), (14, 27)]]
    assert halves == ["So said [name]", "[name] today."]


def test_no_press_release_shows_its_author_or_a_tag(shared_file, tmp_path):
    corpus = pd.read_csv(shared_file("congress_press_2009_2026.csv.gz"))[::3]
    built = crowdval.sample_items(corpus, tmp_path, size=300, prediction_columns="party", seed=5)
    names = corpus.groupby("author")["author_name"].first()
    assert sum(map(bool, built.masked)) > 100
    for item in built.items:
        surname = names[item.author].split(",")[0].split()[-1]
        assert not re.search(rf"\b({surname}|{surname.upper()})\b|\([DR] ?-", item.shown), item
