"""Prices, and the daily spending cap."""

import threading
from typing import NamedTuple, Protocol

from groundwatch_monitor.model.errors import CapReached
from groundwatch_monitor.model.score import Usage
from groundwatch_monitor.settings.schema import LlmSettings


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float


LIST_PRICES = {
    "claude-sonnet-5": Price(2, 10),
    "claude-sonnet-5-5": Price(2, 10),
    "claude-haiku-5-5": Price(0.1, 0.5),
    "claude-opus-5-5": Price(4, 20),
    "gpt-5-mini": Price(0.25, 2),
    "gpt-6-luna": Price(0.1, 0.5),
    "gpt-6.1-terra": Price(1, 5),
    "gpt-6.2-sol": Price(2, 10),
}
# The dearest current models cost 10 and 50, and a quarter more for input that they write to their cache.
ASSUMED_PRICE = Price(12.5, 50)


def price_of(settings: LlmSettings) -> Price:
    listed = LIST_PRICES.get(settings.model, ASSUMED_PRICE)
    return Price(
        listed.input if settings.input_usd_per_million is None else settings.input_usd_per_million,
        listed.output if settings.output_usd_per_million is None else settings.output_usd_per_million,
    )


class Ledger(Protocol):
    def add(self, usage: Usage) -> None: ...

    def spent_today(self) -> float: ...


class RunLedger:
    """Counts in memory, for one run of a command."""

    def __init__(self, spent_before: float = 0) -> None:
        self._spent_before = spent_before
        self.total = Usage()
        self._lock = threading.Lock()

    def add(self, usage: Usage) -> None:
        with self._lock:
            self.total += usage

    def spent_today(self) -> float:
        return self._spent_before + self.total.cost_usd


class Budget:
    def __init__(self, ledger: Ledger, price: Price, cap_usd: float) -> None:
        self._ledger = ledger
        self._price = price
        self._cap_usd = cap_usd

    def check(self) -> None:
        if any(self._price) and self._ledger.spent_today() >= self._cap_usd:
            raise CapReached(f"The daily spending cap of ${self._cap_usd:g} is reached (judge.daily_cap_usd)")

    def charge(self, input_tokens: int, output_tokens: int) -> Usage:
        cost = (input_tokens * self._price.input + output_tokens * self._price.output) / 1e6
        usage = Usage(requests=1, input_tokens=input_tokens, output_tokens=output_tokens, cost_usd=cost)
        self._ledger.add(usage)
        return usage
