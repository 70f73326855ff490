"""Counts what a command spends on an LLM against the project's daily cap."""

from collections.abc import Iterator
from contextlib import contextmanager

from groundwatch_monitor.judges.llm.budget import RunLedger
from groundwatch_monitor.model.score import Usage
from groundwatch_monitor.project.operations import Caller, operation
from groundwatch_monitor.store.store import Store


@operation
def spent_today(store: Store, /) -> float:
    return store.spend.spent_today()


@operation
def record_spend(store: Store, /, usage: Usage) -> None:
    store.spend.add(usage)


@contextmanager
def shared_budget(call: Caller) -> Iterator[RunLedger]:
    """For a command that calls an LLM itself: what it spends counts against the same daily cap."""
    ledger = RunLedger(call(spent_today))
    try:
        yield ledger
    finally:
        if ledger.total.requests:
            call(record_spend, ledger.total)
