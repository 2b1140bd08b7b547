"""The intrusion task in Chromium, at a phone's width, by keyboard and without scripts."""

import re

import pandas as pd

from tests.browser.participant import kind, press, start_rating
from tests.servers import Server
from tests.tasks.intrusion.studies import write_intrusion_study


def test_chosen_words_reach_the_export(cli, new_tab, tmp_path):
    write_intrusion_study(tmp_path / "study", rater_groups="political")
    tab, chosen = new_tab(java_script_enabled=False), []
    with Server(tmp_path / "study") as server:
        start_rating(tab, server.url, "keys")
        while kind(tab) == "item":
            words = tab.locator("fieldset label").all_inner_texts()
            assert tab.locator("fieldset").bounding_box()["width"] <= 320
            asked = re.search("“(.*)”", tab.inner_text("legend"))
            place = words.index(asked[1]) if asked else len(chosen)
            tab.locator("input[type=radio]").first.focus()
            for key in ["Space", *["ArrowDown"] * place]:
                tab.keyboard.press(key)
            with tab.expect_navigation():
                tab.keyboard.press("Enter")
            if not asked:
                chosen.append((words[place], "|".join(words)))
        press(tab, "Finish")
        assert tab.inner_text("#code")

    cli("export", "--study", tmp_path / "study", "-o", tmp_path / "answers.csv")
    exported = pd.read_csv(tmp_path / "answers.csv")
    assert len(chosen) == 6
    assert list(zip(exported["value"], exported["options"], strict=True)) == chosen
