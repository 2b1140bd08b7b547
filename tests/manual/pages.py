"""The manual's pages, and the commands and programs that they show."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*/*.md")])


def text_of(page):
    return page.read_text(encoding="utf-8")


def commands_in(page):
    """The arguments of each `crowdval ...` line in a code block."""
    text = text_of(page)
    fenced = "\n".join(re.findall(r"(?ms)^```\w*\n(.*?)^```", text))
    lines = re.findall(r"(?m)^ *crowdval (?:.*\\\n)*.*", fenced)
    lines += re.findall(r"(?m)^    crowdval .*", text)
    words = (shlex.split(line.replace("\\\n", ""), comments=True)[1:] for line in lines)
    return list(dict.fromkeys(map(tuple, words)))


def programs_in(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", text_of(page))
