"""A progress line on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from gostyle.report.text import format_count

DISPLAY_DELAY_SECONDS = 0.7
"""A task that ends sooner displays nothing, and does not import rich."""
REFRESH_INTERVAL_SECONDS = 0.1


@contextmanager
def show_progress(
    label: str, unit: str = "game", *, total: int | None = None, enabled: bool = True
) -> Iterator[Callable[[int], None]]:
    """Display `label` on a terminal while the block runs. Yield a callback that takes the completed count.

    With a `total`, the line has a bar instead of a spinner.
    """
    completed_count, finished = 0, Event()

    def update_count(count: int) -> None:
        nonlocal completed_count
        completed_count = count

    def run_display() -> None:
        if finished.wait(DISPLAY_DELAY_SECONDS):
            return
        indicator = SpinnerColumn("line") if total is None else BarColumn()
        columns = indicator, TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as line:
            task = line.add_task(label, total=total)
            while not finished.wait(REFRESH_INTERVAL_SECONDS):
                if completed_count:
                    description = f"{label}: {format_count(completed_count, unit)}"
                    line.update(task, description=description, completed=completed_count)

    if not (enabled and sys.stderr.isatty()):
        yield update_count
        return
    thread = Thread(target=run_display, daemon=True)
    thread.start()
    try:
        yield update_count
    finally:
        finished.set()
        thread.join()
