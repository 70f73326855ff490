"""Puts stored turns before the judge again."""

from datetime import date

from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.store.store import Store


@operation
def requeue_turns(store: Store, /, only_failed: bool, since: date | None) -> int:
    return store.turns.requeue(only_failed, since)


@operation
def count_failed(store: Store, /, since: date | None) -> int:
    return store.turns.count_failed(since)
