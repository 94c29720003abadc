"""A progress bar on standard error, which appears only on a terminal and only once the work proves long."""

import sys
import threading
from collections.abc import Iterable, Iterator, Sized
from typing import Any, Self, TypeVar

Item = TypeVar("Item")
_SHOW_AFTER_SECONDS = 1.5


class Progress:
    """Use as `with Progress("Scoring", total=n) as bar: bar.advance(k)`. Without a total it shows a count."""

    def __init__(self, description: str, total: float | None = None, *, enabled: bool = True) -> None:
        self._description, self._total, self._done = description, total, 0.0
        self._bar: Any = None
        self._timer = threading.Timer(_SHOW_AFTER_SECONDS, self._show) if enabled and sys.stderr.isatty() else None

    def __enter__(self) -> Self:
        if self._timer:
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        if self._bar is not None:
            self._bar.stop()

    def advance(self, steps: float = 1) -> None:
        self.update(self._done + steps)

    def update(self, done: float, total: float | None = None) -> None:
        self._done, self._total = done, total or self._total
        if self._bar is not None:
            self._draw()

    def track(self, items: Iterable[Item]) -> Iterator[Item]:
        """Advance by one for each item. A bar without a total takes their number, where that is known."""
        if not self._total and isinstance(items, Sized):
            self._total = len(items)
        for item in items:
            yield item
            self.advance()

    def _draw(self) -> None:
        count = f"{self._done / self._total:.0%}" if self._total else f"{self._done:,.0f}"
        self._bar.update(self._bar.task_ids[0], completed=self._done, total=self._total, count=count)

    def _show(self) -> None:
        from rich import console, progress

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[count]}"),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        bar.add_task(self._description, total=self._total, count="")
        self._bar = bar
        self._draw()
        bar.start()
