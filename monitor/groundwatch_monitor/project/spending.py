"""Counts what a command spends on an LLM against the project's daily cap."""

from collections.abc import Iterator
from contextlib import contextmanager

from groundwatch_monitor.judges.llm.budget import RunLedger
from groundwatch_monitor.model.score import Usage
from groundwatch_monitor.project.operations import Caller
from groundwatch_monitor.project.project import Monitor


def spent_today(monitor: Monitor) -> float:
    return monitor.store.spend.spent_today()


def record_spend(monitor: Monitor, usage: Usage) -> None:
    monitor.store.spend.add(usage)


@contextmanager
def shared_budget(call: Caller) -> Iterator[RunLedger]:
    """For a command that calls an LLM itself: what it spends counts against the same daily cap."""
    ledger = RunLedger(call(spent_today))
    try:
        yield ledger
    finally:
        if ledger.total.requests:
            call(record_spend, ledger.total)
