"""One spending cap across workers: each process publishes its running total, and reads the others'."""

import secrets
import threading
import time
from contextlib import suppress
from datetime import date

from kafka.errors import KafkaError
from pydantic import BaseModel, ValidationError

from groundwatch_consumers.kafka.client import (
    TIMEOUT_MS,
    ensure_topic,
    explained,
    new_consumer,
    new_producer,
    partitions_of,
)
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.score import Usage
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.spend import OWNER, Spend


class Total(BaseModel):
    spender: str
    day: date
    usage: Usage


class SharedSpend:
    """A worker uses it as its ledger. The owner uses it to copy the workers' totals into its store."""

    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._clock, self._calendar = clock, settings.calendar
        self._name = f"worker-{secrets.token_hex(6)}"
        self._topic = f"{settings.kafka.results_topic}-spend"
        self._lock = threading.Lock()
        self._totals: dict[tuple[date, str], Usage] = {}
        self._mirrored: dict[tuple[date, str], Usage] = {}
        ensure_topic(settings.kafka, self._topic)
        self._producer, self._consumer = new_producer(settings.kafka), new_consumer(settings.kafka)
        with explained(settings.kafka):
            self._read_from_yesterday()

    def close(self) -> None:
        self._producer.close(timeout=5)
        self._consumer.close(timeout_ms=3_000)

    def add(self, usage: Usage) -> None:
        with self._lock:
            key = (self._today(), self._name)
            self._publish(*key, self._totals.get(key, Usage()) + usage)

    def spent_today(self) -> float:
        with self._lock:
            self._read()
            return sum(usage.cost_usd for (day, _), usage in self._totals.items() if day == self._today())

    def exchange_with(self, store: Spend) -> None:
        with self._lock:
            self._read()
            today = self._today()
            if (own := store.by_day(OWNER).get(today)) and own != self._totals.get((today, OWNER)):
                self._publish(today, OWNER, own)
            for (day, spender), usage in self._totals.items():
                if spender != OWNER and self._mirrored.get((day, spender)) != usage:
                    store.set_total(day, spender, usage)
            self._mirrored = dict(self._totals)

    def _today(self) -> date:
        return self._calendar.day_of(self._clock.now())

    def _publish(self, day: date, spender: str, usage: Usage) -> None:
        self._totals[day, spender] = usage
        with suppress(KafkaError):  # the next total makes up for a lost one
            self._producer.send(
                self._topic,
                Total(spender=spender, day=day, usage=usage).model_dump_json().encode(),
                key=spender.encode(),
            )

    def _read(self, wait_ms: int = 0) -> None:
        with suppress(KafkaError):
            while polled := self._consumer.poll(timeout_ms=wait_ms):
                wait_ms = 0
                for message in (message for messages in polled.values() for message in messages):
                    with suppress(ValidationError):
                        total = Total.model_validate_json(message.value or b"")
                        known = self._totals.get((total.day, total.spender), Usage())
                        self._totals[total.day, total.spender] = max(
                            known, total.usage, key=lambda usage: usage.requests
                        )

    def _read_from_yesterday(self) -> None:
        consumer = self._consumer
        consumer.assign(partitions := partitions_of(consumer, self._topic))
        ends = consumer.end_offsets(partitions, TIMEOUT_MS)
        since = int((self._clock.now().timestamp() - 2 * 86_400) * 1000)
        for partition, first in consumer.offsets_for_times(
            dict.fromkeys(partitions, since), TIMEOUT_MS
        ).items():
            consumer.seek(partition, first.offset if first else ends[partition])
        deadline = time.monotonic() + 120
        while any(
            (consumer.position(partition, TIMEOUT_MS) or 0) < ends[partition] for partition in partitions
        ):
            if time.monotonic() > deadline:
                raise TimeoutError
            self._read(wait_ms=200)
