"""Messages and progress bars, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

LOG_EVERY_S = 30

Advance = Callable[[float], None]
Watcher = Callable[[str, float, float, float | None], None]  # label, done, total, seconds left

WATCHER: ContextVar[Watcher] = ContextVar("watcher", default=lambda *progress: None)


@contextmanager
def watch_progress(watcher: Watcher) -> Iterator[None]:
    """Tell `watcher` of every bar's progress. It can stop the work by raising an exception."""
    token = WATCHER.set(watcher)
    try:
        yield
    finally:
        WATCHER.reset(token)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Advance]:
    """Show a bar with the time left. In a log file, write a line now and then instead."""
    console = Console(stderr=True)
    columns = [
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    ]
    hidden = not (console.is_terminal and total)
    with Progress(*columns, console=console, disable=hidden, speed_estimate_period=300) as bar:
        task = bar.add_task(label, total=total)
        done, logged, watcher = 0.0, time.monotonic(), WATCHER.get()
        watcher(label, done, total, None)

        def advance(amount: float) -> None:
            nonlocal done, logged
            done += amount
            bar.update(task, completed=round(done, 6))
            watcher(label, done, total, bar.tasks[0].time_remaining)
            if hidden and time.monotonic() - logged > LOG_EVERY_S:
                logged = time.monotonic()
                left = timedelta(seconds=int(bar.tasks[0].time_remaining or 0))
                say(f"{label}: {done:.0f}/{total:.0f}, {left} left")

        yield advance
        if hidden and total:
            say(f"{label}: {done:.0f}/{total:.0f}")
