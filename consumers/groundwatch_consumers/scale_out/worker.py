"""A scale-out worker's step: sample, judge and publish, before the offsets are committed."""

import logging
import threading
import time
from collections.abc import Iterable

from kafka import KafkaProducer
from kafka.errors import KafkaError

from groundwatch_consumers.scale_out.results import publish
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.judges.judge import Judge, score_stream
from groundwatch_monitor.model.batch import Batch, Chunk
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.errors import JudgeUnavailable, Stopped

log = logging.getLogger(__name__)
PAUSE_SECONDS = 30


class Worker:
    def __init__(
        self,
        parser: EventParser,
        judge: Judge,
        producer: KafkaProducer,
        topic: str,
        clock: Clock,
        stop: threading.Event,
    ) -> None:
        self._parser, self._judge, self._clock = parser, judge, clock
        self._producer, self._topic, self._stop = producer, topic, stop
        self._paused_until = 0.0

    def process(self, chunks: Iterable[Chunk]) -> None:
        batches = [self._parser.sample(chunk, self._clock.now()) for chunk in chunks]
        self._score(batches)
        while True:
            try:
                return publish(self._producer, self._topic, batches)
            except KafkaError as error:
                log.warning("Publishing to %s failed, and is tried again: %s", self._topic, error)
                if self._stop.wait(1):
                    raise Stopped from None

    def _score(self, batches: list[Batch]) -> None:
        """During an outage turns are published unjudged, and wait in the owner's store like any other."""
        if time.monotonic() < self._paused_until:
            return
        placed = [(batch, turn) for batch in batches for turn in batch.turns.values()]
        try:
            for (batch, turn), score in zip(
                placed, score_stream(self._judge, [turn for _, turn in placed]), strict=True
            ):
                batch.scores.setdefault(turn.id, score)
                if self._stop.is_set():
                    return
        except JudgeUnavailable as outage:
            log.warning("Turns go to the owner unjudged: %s", outage)
            self._paused_until = time.monotonic() + PAUSE_SECONDS
