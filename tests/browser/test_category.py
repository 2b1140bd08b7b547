import csv
import re

from crowdval.tasks.category.task import CHECK_LETTERS
from tests.browser.participant import kind, press, start_rating
from tests.servers import Server
from tests.tasks.category.studies import LABELS, build


def test_a_phone_without_javascript_labels_items_by_keyboard(cli, new_tab, tmp_path):
    folder = build(tmp_path / "study", items=3)
    tab, given = new_tab(java_script_enabled=False), set()
    with Server(folder) as server:
        start_rating(tab, server.url, "5f0000000000000000000001")
        while kind(tab) == "item":
            assert tab.locator("main").bounding_box()["width"] <= 320
            asked = re.search(
                "select \u201c(.*)\u201d here", tab.locator("legend").first.inner_text()
            )
            label = asked[1] if asked else LABELS[len(given) // 2]
            tab.get_by_role("radio").first.focus()
            for key in [
                "Space",
                *["ArrowDown"] * (CHECK_LETTERS if asked else LABELS).index(label),
            ]:
                tab.keyboard.press(key)
            if not asked:
                for key in ("Tab", "ArrowDown"):
                    tab.keyboard.press(key)
                given |= {(tab.inner_text("#item"), value) for value in (label, "Angry")}
            with tab.expect_navigation():
                tab.keyboard.press("Enter")
        press(tab, "Finish")
    cli("export", "--study", folder, "-o", tmp_path / "answers.csv")
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {(row["item"], row["value"]) for row in csv.DictReader(file)} == given
    assert len(given) == 6
