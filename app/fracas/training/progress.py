"""How long steps show their progress, without knowing about terminals."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, items: Iterable[T], what: str, total: int) -> Iterable[T]: ...


def silent(items: Iterable[T], what: str, total: int) -> Iterable[T]:
    return items
