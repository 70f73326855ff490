"""Joins thumbs-downs to their turns, and keeps the queue in step with the latest rating."""

from collections.abc import Sequence
from datetime import timedelta

from groundwatch_monitor.erasure.forgetting import without_forgotten
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.store.feedback import Wanted
from groundwatch_monitor.store.store import Store


def apply_feedback(store: Store, turn_ids: Sequence[str]) -> None:
    """For turns that were just stored or rated."""
    if not turn_ids:
        return
    down, withdrawn = store.feedback.match(turn_ids)
    store.queue.add_turns(down, "thumbs_down")
    store.queue.remove_open(down, ["unmatched"])
    if withdrawn:
        store.queue.remove_open(withdrawn, ["thumbs_down", "unmatched"])
        store.turns.delete(store.queue.needless(withdrawn))  # only the thumbs-down kept their text


@operation
def wanted_turns(store: Store, /) -> list[Wanted]:
    """Where to fetch the turn of each waiting thumbs-down. One that the index lacks is queued as unmatched."""
    with store.transaction():
        wanted = store.feedback.search_index()
        store.queue.add_unmatched()
    return wanted


@operation
def attach_turns(store: Store, /, found: list[Turn], gone: list[str], out_of_reach: list[str]) -> None:
    """Records the outcome of fetching turns. `out_of_reach` ones are in a file or topic that is not being read."""
    with store.transaction():
        allowed = without_forgotten(store, found)
        found = [turn for turn in found if turn.id in allowed]
        store.turns.add(found, sample_rate=None)
        apply_feedback(store, [turn.id for turn in found])
        store.feedback.give_up(gone)
        store.queue.add_unmatched(out_of_reach)


def prune_index(project: Project) -> None:
    project.store.feedback.prune(project.clock.now() - timedelta(days=project.settings.feedback.index_days))
