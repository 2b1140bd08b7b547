"""Progress bars, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from crowdval.model.progress import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Draw a bar for each stage on a terminal; in a log, print a line as each stage begins.

    What follows a colon in a stage's name, such as the time left, may change within one bar.
    """
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        console=console,
        disable=not console.is_terminal,
        refresh_per_second=4,
    )

    def finish_stage() -> None:
        for task in bars.tasks[-1:]:
            bars.update(task.id, total=1, completed=1)

    def show(stage: str, share: float | None) -> None:
        shown = bars.tasks[-1].description if bars.tasks else ""
        if shown != stage:
            if shown.partition(":")[0] == stage.partition(":")[0]:
                bars.update(bars.tasks[-1].id, description=stage)
            else:
                finish_stage()
                bars.add_task(stage, total=None)
            if bars.disable:
                console.out(f"{stage}...", highlight=False)
        if share is not None:
            bars.update(bars.tasks[-1].id, total=1, completed=share)

    with bars:
        yield show
        finish_stage()
