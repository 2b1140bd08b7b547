import re
import runpy
import subprocess
import sys

import click
import pytest

import crowdval
from crowdval.cli import main
from tests.manual.pages import PAGES, ROOT, commands_in, text_of

REFERENCE = runpy.run_path(str(ROOT / "docs" / "reference.py"))
CONTEXTS = list(REFERENCE["contexts"](REFERENCE["root_context"]()))


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("name", REFERENCE["PAGES"])
def test_the_reference_is_current(name):
    assert text_of(ROOT / "docs" / name) == REFERENCE["PAGES"][name](), "run `make reference`"


@pytest.mark.parametrize("context", CONTEXTS, ids=lambda context: context.command_path)
def test_every_command_has_an_example_and_a_python_function(context):
    assert re.search(rf"Example:\n +{context.command_path}\b", context.get_help())
    if not isinstance(context.command, click.Group):
        function = re.sub("[ -]", "_", context.command_path.removeprefix("crowdval "))
        assert callable(getattr(crowdval, function))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere_and_commands_parse(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(path))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
    for arguments in commands_in(page):
        command, rest = main, list(arguments)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), rest.pop(0))
        assert command.make_context("crowdval", rest).args == []


@pytest.mark.parametrize("arguments", [["--help"], ["status"]])
def test_quick_commands_import_no_scientific_package(cli, tmp_path, arguments):
    cli("build-items", "--study", tmp_path / "instance", "--themes", "gun")
    command = [sys.executable, "-X", "importtime", "-m", "crowdval", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"(?m)\| +(\w+)$", done.stderr))
    assert "click" in imported
    assert not imported & {"torch", "gensim", "pandas", "matplotlib", "numpy"}
