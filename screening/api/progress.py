"""A progress bar on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from screening.progress import Progress

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_bar(shown: bool) -> Iterator[Progress]:
    """A log file gets a line now and then instead."""
    console = Console(stderr=True, quiet=not shown, markup=False, highlight=False)
    animated = shown and (console.is_terminal or console.is_jupyter)
    bar = bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[status]}"),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=not animated,
    )
    current, started, printed = "", 0.0, 0.0

    def update(step: str, done: int, total: int | None) -> None:
        nonlocal current, started, printed
        now = time.monotonic()
        if step != current:
            current, started, printed = step, now, now - _SECONDS_BETWEEN_LINES
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(step, total=total, status="")
        status = _status(done, total, now - started)
        bar.update(bar.task_ids[0], completed=done, total=total, status=status)
        if not animated and total and (now - printed >= _SECONDS_BETWEEN_LINES or done == total):
            printed = now
            console.print(f"{step}: {status}", soft_wrap=True)

    with bar:
        yield update


def _status(done: int, total: int | None, seconds: float) -> str:
    if total is None:
        return ""
    if not done or not seconds:
        return f"{done:,}/{total:,}"
    minutes, seconds_left = divmod(round((total - done) * seconds / done), 60)
    return f"{done:,}/{total:,}, {done / seconds:,.0f}/s, {minutes}:{seconds_left:02} left"
