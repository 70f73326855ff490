"""Stable random choices. Stored data depends on these hashes, so they never change."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from enum import IntEnum
from typing import TypeVar

from xxhash import xxh3_64_intdigest

T = TypeVar("T")


class Draw(IntEnum):
    """Independent draws on the same id."""

    SAMPLE = 0
    AUDIT = 1


def point_of(key: str, draw: int = Draw.SAMPLE) -> float:
    """A uniform point in [0, 1). A key is chosen at rate r when its point is under r, so samples nest."""
    return (xxh3_64_intdigest(key.encode(), draw) >> 11) / 2**53


def id_hash(turn_id: str) -> int:
    """The eight bytes that stand for a turn's id in the feedback index."""
    return xxh3_64_intdigest(turn_id.encode())


def interleaved(items: Iterable[T], group_of: Callable[[T], Hashable]) -> list[T]:
    """The first of every group, then the second of every group, and so on."""
    seen = Counter[Hashable]()

    def place_in_group(item: T) -> int:
        seen[group_of(item)] += 1
        return seen[group_of(item)]

    return sorted(items, key=place_in_group)
