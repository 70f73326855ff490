"""Joins thumbs-downs to their turns, and keeps the queue in step with the latest rating."""

from collections.abc import Sequence
from datetime import timedelta

from groundwatch_monitor.erasure.forgetting import without_forgotten
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.store.feedback import Wanted


def apply_feedback(monitor: Monitor, turn_ids: Sequence[str]) -> None:
    """For turns that were just stored or rated."""
    if not turn_ids:
        return
    store = monitor.store
    down, withdrawn = store.feedback.match(turn_ids)
    store.queue.add_turns(down, "thumbs_down")
    store.queue.remove_open(down, ["unmatched"])
    if withdrawn:
        store.queue.remove_open(withdrawn, ["thumbs_down", "unmatched"])
        store.turns.delete(store.queue.needless(withdrawn))  # no reason is left to keep their text


def wanted_turns(monitor: Monitor) -> list[Wanted]:
    """Where the turns of waiting thumbs-downs can be read again. The others are shown as unmatched."""
    with monitor.store.transaction():
        wanted = monitor.store.feedback.search_index()
        monitor.store.queue.add_unmatched()
    return wanted


def attach_turns(monitor: Monitor, found: list[Turn], gone: list[str], out_of_reach: list[str]) -> None:
    """The outcome of fetching wanted turns. Those out of reach are in a file or topic that is not being read."""
    store = monitor.store
    with store.transaction():
        allowed = without_forgotten(monitor, found)
        found = [turn for turn in found if turn.id in allowed]
        store.turns.add(found, sample_rate=None)
        apply_feedback(monitor, [turn.id for turn in found])
        store.feedback.give_up(gone)
        store.queue.add_unmatched(out_of_reach)
    if found:
        monitor.activity.new_work.set()


def prune_index(monitor: Monitor) -> None:
    monitor.store.feedback.prune(monitor.clock.now() - timedelta(days=monitor.settings.feedback.index_days))
