"""Feeds a file through the pipeline, and waits for the judge."""

import logging
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

from groundwatch.runtime.terminal import RowProblems, progress
from groundwatch.runtime.threads import Threads
from groundwatch_consumers.file_source import open_file_source
from groundwatch_consumers.matching import fetch_rated_turns
from groundwatch_consumers.source import ingest
from groundwatch_monitor.figures.status import judge_backlog
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.ingest.batches import store_batches
from groundwatch_monitor.ingest.replay import deliver_alerts, finish_replay, hold_days_open
from groundwatch_monitor.model.batch import Chunk
from groundwatch_monitor.model.clock import SystemClock
from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.project.operations import Caller
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.traffic import SLOT_SECONDS

log = logging.getLogger(__name__)
OUTAGE_PATIENCE_SECONDS = 5
SLACK_PATIENCE_SECONDS = 20


@dataclass
class Replayed:
    turns: int = 0
    kept: int = 0
    days: set[date] = field(default_factory=set)
    problems: RowProblems = field(default_factory=RowProblems)


def replay_file(settings: Settings, call: Caller, threads: Threads, path: Path, notify: bool) -> Replayed:
    result = read_file(settings, call, threads.stop, path)
    wait_for_judge(call, threads, result.days)
    call(finish_replay, result.days, notify)
    return result


def read_file(settings: Settings, call: Caller, stop: threading.Event, path: Path) -> Replayed:
    result, clock, calendar = Replayed(), SystemClock(), settings.calendar
    parser = EventParser(settings)
    with (
        open_file_source(path, settings.mapping, clock) as source,
        progress("Reading", source.rows.size) as show,
    ):

        def store(chunks: Iterable[Chunk]) -> None:
            batches = [parser.sample(chunk, clock.now()) for chunk in chunks]
            slots = {seconds // SLOT_SECONDS for batch in batches for seconds in batch.times}
            result.days |= {
                calendar.day_of(datetime.fromtimestamp(slot * SLOT_SECONDS, UTC)) for slot in slots
            }
            call(hold_days_open, result.days)
            for reject in call(store_batches, batches):
                result.problems.report(source.rows.where(reject.position), reject.detail)
            result.turns += sum(len(batch.times) for batch in batches)
            result.kept += sum(len(batch.turns) for batch in batches)
            show(source.rows.bytes_read())

        ingest(source, store, stop)
        fetch_rated_turns(call, source, parser)
    return result


def wait_for_judge(call: Caller, threads: Threads, days_to_hold: set[date]) -> None:
    backlog = call(judge_backlog)
    total = least = backlog.pending
    progressed_at = time.monotonic()
    with progress("Judging", total) as show:
        while backlog.pending:
            threads.raise_failure()
            if backlog.pending < least or not backlog.outage:
                least, progressed_at = min(least, backlog.pending), time.monotonic()
            elif time.monotonic() - progressed_at > OUTAGE_PATIENCE_SECONDS:
                raise GroundwatchError(
                    f"{backlog.outage.rstrip('.')}. {backlog.pending:,} turns are stored and wait for the judge; "
                    "run the same command again to finish."
                )
            show(total - least)
            time.sleep(0.1)
            if days_to_hold:
                call(hold_days_open, days_to_hold)
            backlog = call(judge_backlog)
    threads.raise_failure()


def send_alerts(call: Caller) -> None:
    deadline = time.monotonic() + SLACK_PATIENCE_SECONDS
    while errors := call(deliver_alerts):
        if time.monotonic() > deadline:
            raise GroundwatchError(
                f"{errors[0]}. The alerts are stored, and the next `replay --notify` or `run` sends them."
            )
        time.sleep(0.5)
