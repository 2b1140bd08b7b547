"""Write the command and Python reference pages from the code. Run it as ``make reference``."""

import dataclasses
import inspect
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from types import UnionType

import click

import crowdval
from crowdval.cli import main
from crowdval.planning.plan import PlannedDesign
from crowdval.planning.sampled.plan import SampleDesign

COMMANDS_HEAD = """# Commands

Generated from the commands' own help by `make reference`. Bad input ends a command with one line
and exit status 1; a mistyped option, with status 2.
"""
PYTHON_HEAD = """# Python reference

Each command is a typed function of the same name, which returns its result and prints nothing.
Bad input raises `crowdval.CrowdvalError`. In a notebook, a report and its `results` show the
finding. The [glossary](glossary.md) defines the terms. `make reference` writes this page.

```python
import crowdval

crowdval.build_items("pilot", themes=["gun"])
crowdval.simulate("pilot", participants=30)
report = crowdval.analyze(study="pilot", simulated=True)
print(report.results.finding.sentence)
report.sunshine("gun").savefig("gun.pdf")
```

The examples below assume `import crowdval`, a [corpus](training.md#the-corpus) `speeches.csv`, a
[ratings file](ratings-files.md) `ratings.csv` and a study in the folder `instance`.

Arguments after a `*` are given by name. A `Path` may be a string. A `Table` is a
[file, a list of files, a folder or a DataFrame](files.md). Many functions share these arguments:
"""
# A function's own entry is left out if it says the same as this, or nothing.
SHARED_ARGUMENTS = {
    "study='instance'": "The study folder.",
    "encoding=None": "How to read tables that are not Unicode, such as `cp1250`.",
    "device='auto'": '"auto", "cpu", "cuda" or, say, "cuda:1".',
    "progress=silent": "Called with each stage's name and the share of it that is done.",
}
EXAMPLES = tomllib.loads(Path(__file__).with_name("python_examples.toml").read_text("utf-8"))
# Applied in order. They also remove what differs between Python versions.
PLAINER_TYPES = [
    (r"<function (\S+) at \w+>", r"\1"),
    (r"numpy\.ndarray\[.*?\]\]", "ndarray"),
    (r"\b(?:[a-z_]+\.)+(?=[A-Z]|date)", ""),  # module paths
    (r"Optional\[(.*)\]", r"\1 | None"),
    (r" \| TableOrigin", ""),  # for crowdval's own use
    (r"\bstr \| Path\b", "Path"),
    (r"Path \| Sequence\[Path\] \| DataFrame", "Table"),
    (r" \| None = None", " = None"),
]


def contexts(context: click.Context) -> Iterator[click.Context]:
    """Yield a command's context and those of all the commands below it."""
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            yield from contexts(click.Context(group.get_command(context, name), context, name))


def root_context() -> click.Context:
    return click.Context(main, info_name="crowdval", terminal_width=100, **main.context_settings)


def commands_page() -> str:
    sections = [
        f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
        for context in contexts(root_context())
    ]
    return "\n".join([COMMANDS_HEAD, *sections])


def python_page() -> str:
    members = {name: getattr(crowdval, name) for name in crowdval.__all__}
    functions = {name: member for name, member in members.items() if inspect.isfunction(member)}
    returned = []
    for function in functions.values():
        result = inspect.signature(function).return_annotation
        returned += result.__args__ if isinstance(result, UnionType) else [result]
    classes = {
        kind.__name__: kind
        for kind in [*members.values(), *returned, PlannedDesign, SampleDesign]
        if inspect.isclass(kind) and kind.__module__.startswith("crowdval.")
    }
    others = [name for name in functions if name not in EXAMPLES]
    blocks = [
        PYTHON_HEAD.strip(),
        "\n".join(bullet(name, meaning) for name, meaning in SHARED_ARGUMENTS.items()),
        "## The main functions",
        contents(list(EXAMPLES)),
        *(function_section(name, functions[name]) for name in EXAMPLES),
        "## Other functions",
        contents(others),
        *(function_section(name, functions[name]) for name in others),
        "## Arguments and results",
        *(class_section(kind) for _, kind in sorted(classes.items())),
    ]
    return "\n\n".join(blocks) + "\n"


def contents(names: list[str]) -> str:
    return ", ".join(f"[`{name}`](#{name})" for name in names)


def function_section(name: str, function: Callable[..., object]) -> str:
    prose, meanings = read_docstring(function)
    signature = inspect.signature(function)
    positional, bullets, shared = [], [], []
    for parameter in signature.parameters.values():
        if parameter.kind is not parameter.KEYWORD_ONLY:
            positional.append(parameter.name)
        meaning = meanings.get(parameter.name, "")
        usual = SHARED_ARGUMENTS.get(plain(f"{parameter.name}={parameter.default!r}"))
        if usual and meaning in ("", usual):
            shared.append(f"`{parameter.name}`")
        else:
            bullets.append(bullet(plain(str(parameter)), meaning))
    if shared:
        bullets.append(f"- Shared: {', '.join(shared)}")
    if len(positional) < len(signature.parameters):
        positional.append("*, ...")
    result = plain(inspect.formatannotation(signature.return_annotation))
    blocks = [f"### {name}", f"`{name}({', '.join(positional)}) -> {result}`", prose]
    if name in EXAMPLES:
        blocks.append(f"```python\n{EXAMPLES[name]}```")
    return "\n\n".join([*blocks, "\n".join(bullets)])


def class_section(kind: type) -> str:
    prose, meanings = read_docstring(kind)
    spelled = {}
    if dataclasses.is_dataclass(kind):
        for field in dataclasses.fields(kind):
            spelled[field.name] = f"{field.name}: {inspect.formatannotation(field.type)}"
    own = [base for base in reversed(kind.__mro__) if base.__module__.startswith("crowdval.")]
    for name, member in {n: m for base in own for n, m in vars(base).items()}.items():
        if isinstance(member, property | cached_property):
            spelled[name] = name
        elif inspect.isfunction(member):
            spelled[name] = name + re.sub(r"^\(self(, )?", "(", str(inspect.signature(member)))
        else:
            continue
        meanings.setdefault(name, read_docstring(member)[0].partition("\n\n")[0])
    bullets = [
        bullet(plain(code), meanings.get(name, ""))
        for name, code in spelled.items()
        if not name.startswith("_")
    ]
    return "\n\n".join([f"### {kind.__name__}", prose, "\n".join(bullets)]).strip()


def read_docstring(member: object) -> tuple[str, dict[str, str]]:
    """Split a Google-style docstring into its prose, and each argument's or attribute's meaning."""
    paragraphs, meanings = [], {}
    for paragraph in (inspect.getdoc(member) or "").replace("``", "`").split("\n\n"):
        if paragraph.startswith(("Args:", "Attributes:")):
            for entry in re.split(r"\n {4}(?=\S)", paragraph)[1:]:
                names, _, meaning = " ".join(entry.split()).partition(": ")
                meanings |= dict.fromkeys(names.split(", "), meaning)
        else:
            paragraphs.append(" ".join(paragraph.split()))
    return "\n\n".join(paragraphs), meanings


def bullet(code: str, meaning: str) -> str:
    return f"- `{code}`: {meaning}" if meaning else f"- `{code}`"


def plain(code: str) -> str:
    for pattern, replacement in PLAINER_TYPES:
        code = re.sub(pattern, replacement, code)
    return code


PAGES = {"commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_text(page(), encoding="utf-8")
