"""Stores a sampled batch. Storing it again changes nothing."""

import logging

import numpy as np

from monitor.alerts import health_messages
from monitor.alerts.outbox import raise_alert
from monitor.events.batch import FILE_STREAM, Batch, Reject
from monitor.labeling.feedback import apply_feedback
from monitor.state import Monitor

log = logging.getLogger(__name__)


def store_batch(monitor: Monitor, batch: Batch) -> list[Reject]:
    """Returns all of the batch's messages that could not be used."""
    store, now = monitor.store, monitor.clock.now()
    with store.transaction():
        clashes = store.turns.add(list(batch.turns.values()), batch.sample_rate)
        rejects = batch.rejects + [
            Reject(
                position=position,
                reason="repeated_id",
                detail=f"the id {turn.id[:80]!r} came before with other content, which is kept; ids must be unique",
                excerpt="",
            )
            for (position, turn), clash in zip(batch.turns.items(), clashes, strict=True)
            if clash
        ]
        counted = store.traffic.mark_read(batch.stream, batch.start, batch.end)
        positions = np.array(batch.positions, dtype=np.int64)
        fresh = np.ones(len(positions), dtype=bool)
        for span in counted:
            fresh &= (positions < span.start) | (positions >= span.stop)
        store.traffic.count_turns(np.array(batch.times)[fresh], now)
        store.feedback.index(
            batch.stream, np.array(batch.id_hashes, dtype=np.uint64)[fresh], positions[fresh], now
        )
        rated = store.feedback.add(batch.feedback, now)
        apply_feedback(monitor, rated + [turn.id for turn in batch.turns.values()])
        fresh_rejects = [reject for reject in rejects if not any(reject.position in span for span in counted)]
        for reject in store.traffic.count_rejects(batch.stream, fresh_rejects, now):
            if not batch.stream.startswith(FILE_STREAM):  # a command reports its own file's lines
                log.warning(
                    "Cannot read %s at offset %d: %s. `groundwatch unreadable` lists the others.",
                    *(batch.stream, reject.position, reject.detail),
                )
        if batch.lost:
            raise_alert(monitor, health_messages.gap(monitor, batch))
    if batch.times and not batch.stream.startswith(FILE_STREAM):
        monitor.activity.last_turn_at = now
    if batch.turns:
        monitor.activity.new_work.set()
    return rejects
