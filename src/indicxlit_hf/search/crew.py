"""The threads that share one call's work."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Crew:
    """The calling thread is one of the `size`: it takes jobs whenever it would wait for one.

    So no thread competes for a core. The others start only when there is work to share, and end with the call, because
    threads do not survive a fork.
    """

    def __init__(self, size: int) -> None:
        self._others = ThreadPoolExecutor(size - 1) if size > 1 else None
        self._waiting: deque[tuple[Future[Any], Callable[[], Any]]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._waiting.clear()
        if self._others:
            self._others.shutdown(cancel_futures=True)

    def map(self, job: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Start the jobs without waiting. The results come in order."""
        futures: list[Future[Result]] = [Future() for _ in items]
        self._waiting.extend((future, partial(job, item)) for future, item in zip(futures, items, strict=True))
        if self._others and len(items) > 1:
            for _ in items:
                self._others.submit(self._do_next)
        return map(self._result, futures)

    def _result(self, future: Future[Result]) -> Result:
        while not future.done() and self._do_next():
            pass
        return future.result()

    def _do_next(self) -> bool:
        try:
            future, job = self._waiting.popleft()
        except IndexError:
            return False
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        return True
