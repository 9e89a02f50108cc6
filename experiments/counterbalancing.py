"""Orders of conditions, which are balanced, and all other orders, which come from the seed."""

from collections.abc import Iterable
from random import Random
from typing import TypeVar

Item = TypeVar("Item")


def williams_square(size: int) -> list[tuple[int, ...]]:
    """Orders in which each condition takes each place, and follows each other, equally often.

    An odd size needs every row's mirror image too (Williams, 1949).
    """
    first = [(place + 1) // 2 if place % 2 else -place // 2 for place in range(size)]
    rows = [tuple((entry + shift) % size for entry in first) for shift in range(size)]
    if size % 2 and size > 1:
        rows += [row[::-1] for row in rows]
    return rows


def shuffled(items: Iterable[Item], random: Random) -> list[Item]:
    """A random order that stored sessions can rely on.

    Python promises that `random()` repeats across versions, but not that `shuffle` does.
    """
    return sorted(items, key=lambda _: random.random())
