"""A system of links as one integer, and its relabellings. Sender i owns byte i of the mask."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from blicketlab.model_backend.mailroom.parameters import MAX_PEOPLE, Link, Links, check_system

# (128, 7): whether a sender's byte names each receiver.
RECEIVERS = (np.arange(2**MAX_PEOPLE)[:, None] >> np.arange(MAX_PEOPLE) & 1).astype(float)


def pairs(size: int) -> list[Link]:
    """Every possible link."""
    return [(a, b) for a in range(size) for b in range(size) if a != b]


def mask_of(links: Iterable[Link]) -> int:
    return sum(1 << 8 * int(sender) + int(receiver) for sender, receiver in links)


def links_of(mask: int) -> Links:
    return frozenset((bit // 8, bit % 8) for bit in range(8 * MAX_PEOPLE) if int(mask) >> bit & 1)


def sender_bytes(masks: NDArray[np.int64], size: int) -> NDArray[np.uint8]:
    """(size, masks): whom each person sends to."""
    return np.array([(masks >> 8 * sender).astype(np.uint8) for sender in range(size)])


@cache
def relabellings(size: int) -> NDArray[np.int64]:
    """(size!, size): each person's new label."""
    return np.array(list(permutations(range(size))), dtype=np.int64)


@cache
def _relabelled_bits(size: int) -> NDArray[np.int64]:
    labels = relabellings(size).T
    return np.ascontiguousarray(1 << 8 * labels[:, None] + labels)


def relabelled(size: int, links: Iterable[Link]) -> NDArray[np.int64]:
    """(size!,): the system's mask under each of the `relabellings`."""
    bits = _relabelled_bits(size)
    masks = np.zeros(bits.shape[-1], dtype=np.int64)
    for link in links:
        masks |= bits[link]
    return masks


def canonical(size: int, links: Iterable[Link]) -> int:
    """A key that two systems share exactly when one is a relabelling of the other."""
    return orbit(size, frozenset(links))[0]


@lru_cache(maxsize=4096)
def orbit(size: int, links: Links) -> tuple[int, int]:
    """The least mask among a system's relabellings, and how many of them differ."""
    check_system(size, links)
    masks = relabelled(size, links)
    return int(masks.min()), len(masks) // int(np.count_nonzero(masks == masks[0]))
