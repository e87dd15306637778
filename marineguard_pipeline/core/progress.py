"""Long loops report here; whoever runs them decides whether and how that is shown."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Reporter = Callable[[str, int, int], None]
"""Takes a label, the items done, and the items in all."""

_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def report(label: str, done: int, total: int) -> None:
    if reporter := _reporter.get():
        reporter(label, done, total)


def track(items: Collection[Item], label: str) -> Iterator[Item]:
    """The items, with progress reported as they are taken."""
    for done, item in enumerate(items):
        report(label, done, len(items))
        yield item
