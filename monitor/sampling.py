"""Stable random choices. Stored data depends on these hashes, so they never change."""

from enum import IntEnum

from xxhash import xxh3_64_intdigest


class Draw(IntEnum):
    """Independent draws on the same id."""

    SAMPLE = 0
    AUDIT = 1
    LABELING = 2


def point_of(key: str, draw: int = Draw.SAMPLE) -> float:
    """A uniform point in [0, 1). A key is chosen at rate r when its point is under r, so samples nest."""
    return (xxh3_64_intdigest(key.encode(), draw) >> 11) / 2**53


def id_hash(turn_id: str) -> int:
    """The eight bytes that stand for a turn's id in the feedback index."""
    return xxh3_64_intdigest(turn_id.encode())
