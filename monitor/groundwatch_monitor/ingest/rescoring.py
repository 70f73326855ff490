"""Puts stored turns before the judge again."""

from datetime import date

from groundwatch_monitor.project.project import Monitor


def requeue_turns(monitor: Monitor, only_failed: bool, since: date | None) -> int:
    count = monitor.store.turns.requeue(only_failed, since)
    monitor.activity.new_work.set()
    return count


def count_failed(monitor: Monitor, since: date | None) -> int:
    return monitor.store.turns.count_failed(since)
