"""Run a whole study with simulated raters, in a folder of its own."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdval.assembly.new_study import BuiltItems, task_for
from crowdval.errors import CrowdvalError
from crowdval.jobs.analyze import analyze
from crowdval.jobs.build_items import build_items
from crowdval.jobs.sample_items import sample_items
from crowdval.jobs.simulate import simulate
from crowdval.model.lexicon import BUILTIN
from crowdval.model.progress import Progress, silent
from crowdval.resources import data_folder
from crowdval.simulation.rehearse import Rehearsal
from crowdval.study.origin import read_origin
from crowdval.tables import write_atomically
from crowdval.tasks import task_named
from crowdval.tasks.analyst import TaskReport

_MARKER = "DEMO.txt"
ADDRESSES = data_folder("models") / "demo" / "state_of_the_union.csv.xz"


@dataclass(frozen=True)
class Demo:
    """The demo's items, its simulated crowd and the report on their ratings."""

    folder: Path
    items: BuiltItems
    rehearsal: Rehearsal
    report: TaskReport


def demo(
    study: str | Path = "crowdval-demo",
    *,
    task: str | None = None,
    sample: bool = False,
    train: bool = False,
    participants: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Demo:
    """Build items, send simulated raters through the real server, and analyze their ratings.

    Args:
        study: A new folder, or that of an earlier demo.
        task: What the raters do; by default that of the earlier demo, or ``likert``.
        sample: Test the model on passages of State of the Union addresses, not on its words.
        train: First train a model on the State of the Union addresses (needs the train extra).
        participants: How many simulated raters; by default as many as the study needs.
        seed: Seed for everything random.
        progress: Called with each stage's name and the share of it that is done.
    """
    folder = Path(study)
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise CrowdvalError(f"{folder} is in use and is not a demo; name a new one with --study.")
    task, earlier = task_for(folder, task), read_origin(folder)
    if earlier and (earlier.sample is not None) != sample:
        raise CrowdvalError(f"{folder} holds another kind of demo; name a new one with --study.")
    write_atomically(folder / _MARKER, b"Made by `crowdval demo`. Its ratings are simulated.\n")
    model = _train_on_addresses(folder, seed, progress) if train else BUILTIN
    progress("Building items", None)
    if sample:
        items = sample_items(ADDRESSES, folder, task=task, model=model, seed=seed)
    else:
        labels = task_named(task).example_labels
        items = build_items(folder, task=task, labels=labels, model=model, seed=seed)
    progress("Sending simulated raters through the survey", None)
    rehearsal = simulate(folder, participants=participants, seed=seed)
    progress("Analyzing", None)
    report = analyze(study=folder, simulated=True, by=["party"] if sample else [], seed=seed)
    return Demo(folder, items, rehearsal, report)


def _train_on_addresses(folder: Path, seed: int, progress: Progress) -> Path:
    from crowdval.jobs.train import train
    from crowdval.text.addresses import write_addresses

    with TemporaryDirectory() as scratch:
        corpus = Path(scratch) / "state_of_the_union.csv"
        write_addresses(corpus)
        return train(corpus, study=folder, seed=seed, progress=progress).folder
