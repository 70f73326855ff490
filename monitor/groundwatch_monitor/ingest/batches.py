"""Stores sampled batches. Storing them again changes nothing."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

import numpy as np

from groundwatch_monitor.alerts.delivery.outbox import raise_alert
from groundwatch_monitor.alerts.detect import health_messages
from groundwatch_monitor.alerts.detect.watch import STALE
from groundwatch_monitor.erasure.forgetting import without_forgotten
from groundwatch_monitor.ingest.intake import FirstRead, record_intake
from groundwatch_monitor.labeling.feedback import apply_feedback
from groundwatch_monitor.model.batch import FILE_STREAM, Batch, Population, Reject
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.project.live import Arrivals
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.store.store import Store

log = logging.getLogger(__name__)


@operation
def store_batches(store: Store, clock: Clock, arrivals: Arrivals, /, batches: list[Batch]) -> list[Reject]:
    """Stores them in one transaction. Returns the messages that could not be used."""
    if not batches:
        return []
    now = clock.now()
    try:
        rejects = _store_all(store, clock, batches, now)
    except GroundwatchError:  # the store itself has failed, and no message is to blame
        raise
    except Exception:
        rejects = _store_all(store, clock, [_without_unstorable(store, each, now) for each in batches], now)
    if any(batch.times and not batch.stream.startswith(FILE_STREAM) for batch in batches):
        arrivals.record(now)
    return rejects


def _store_all(store: Store, clock: Clock, batches: Sequence[Batch], now: datetime) -> list[Reject]:
    with store.transaction():
        rejects = [reject for batch in batches for reject in batch.rejects] + _store_events(
            store, batches, now
        )
        _count_once(store, batches, rejects, now)
        for batch in batches:
            if batch.lost:
                raise_alert(store, clock, health_messages.gap(batch, now), notify=True)
    return rejects


def _without_unstorable(store: Store, batch: Batch, now: datetime) -> Batch:
    """Stores its turns and ratings one by one, and rejects those that fail, so that they hold up no others."""
    rest = replace(batch, turns={}, feedback={}, rejects=list(batch.rejects))

    def is_stored(position: int, among: Population, about: str, alone: Batch) -> bool:
        try:
            with store.transaction():
                _store_events(store, [alone], now)
        except GroundwatchError:
            raise
        except Exception as error:
            rest.rejects.append(
                Reject(
                    stream=batch.stream,
                    position=position,
                    reason="unexpected",
                    detail=f"storing the message caused an unexpected {type(error).__name__}",
                    about=about,
                    among=among,
                )
            )
            return False
        return True

    for position, turn in batch.turns.items():
        alone = replace(batch, turns={position: turn}, feedback={})
        if is_stored(position, "sampled turns", turn.conversation_id, alone):
            rest.turns[position] = turn
    for position, rating in batch.feedback.items():
        if is_stored(
            position, "ratings", rating.turn_id, replace(batch, turns={}, feedback={position: rating})
        ):
            rest.feedback[position] = rating
    return rest


def _store_events(store: Store, batches: Sequence[Batch], now: datetime) -> list[Reject]:
    rejects: list[Reject] = []
    for rate, same_rate in groupby(batches, key=lambda batch: batch.sample_rate):
        rejects += _store_turns(store, list(same_rate), rate, now)
    ratings = [
        item
        for batch in batches
        for item in batch.feedback.items()
        if not store.erasure.is_forgotten("turn", item[1].turn_id)
    ]
    turns = [turn for batch in batches for turn in batch.turns.values()]
    apply_feedback(store, store.feedback.add(ratings, now) + [turn.id for turn in turns])
    # After the feedback, so that a turn over its conversation's cap is still kept for a thumbs-down.
    if surplus := store.turns.cap_conversations(turns):
        store.turns.delete(store.queue.needless(surplus))
    return rejects


def _store_turns(store: Store, batches: Sequence[Batch], rate: float, now: datetime) -> list[Reject]:
    """Returns a reject for each turn whose id is stored with other content."""
    turns = store.turns
    allowed = without_forgotten(store, [turn for batch in batches for turn in batch.turns.values()])
    placed = [
        (batch, position, turn)
        for batch in batches
        for position, turn in batch.turns.items()
        if turn.id in allowed
    ]
    is_backfill = batches[0].stream.startswith(FILE_STREAM) and store.belongs_to_service()
    clashes = turns.add([turn for _, _, turn in placed], rate, now - STALE if is_backfill else None)
    outcomes = list(zip(placed, clashes, strict=True))
    if scores := {
        turn.id: score
        for (batch, _, turn), clash in outcomes
        if not clash and (score := batch.scores.get(turn.id))
    }:
        turns.save_scores([scores[turn_id] for turn_id in turns.pending_among(list(scores))])
    return [
        Reject(
            stream=batch.stream,
            position=position,
            reason="repeated_id",
            detail=f"the id {turn.id[:80]!r} came before with other content, which is kept; ids must be unique",
            about=turn.conversation_id,
            among="sampled turns",
        )
        for (batch, position, turn), clash in outcomes
        if clash
    ]


def _count_once(store: Store, batches: Sequence[Batch], rejects: Sequence[Reject], now: datetime) -> None:
    """Counts and indexes the messages at positions that were not read before."""
    times, entries, first_reads = [], [], []
    earlier = store.traffic.mark_read([(batch.stream, batch.start, batch.end) for batch in batches])
    for batch, counted in zip(batches, earlier, strict=True):
        positions = np.array(batch.positions, dtype=np.int64)
        fresh = np.ones(len(positions), dtype=bool)
        for span in counted:
            fresh &= (positions < span.start) | (positions >= span.stop)
        times.append(np.array(batch.times)[fresh])
        entries.append((batch.stream, np.array(batch.id_hashes, dtype=np.uint64)[fresh], positions[fresh]))
        own_rejects = [
            store.erasure.without_erased_text(reject)
            for reject in rejects
            if reject.stream == batch.stream
            and batch.start <= reject.position < batch.end
            and not any(reject.position in span for span in counted)
            and not any(store.erasure.is_forgotten(kind, reject.about) for kind in ("conversation", "turn"))
        ]
        first_reads.append(FirstRead(batch, counted, len(times[-1]), list(dict.fromkeys(own_rejects))))
    store.traffic.count_turns(np.concatenate(times), now)
    store.feedback.index(entries, now)
    record_intake(store.traffic, first_reads, now)
    for reject in store.traffic.count_rejects([each for read in first_reads for each in read.rejects], now):
        if not reject.stream.startswith(FILE_STREAM):  # a command reports its own file's lines
            log.warning(
                "Cannot read %s at offset %d: %s. `groundwatch unreadable` lists the others.",
                reject.stream,
                reject.position,
                reject.detail,
            )
