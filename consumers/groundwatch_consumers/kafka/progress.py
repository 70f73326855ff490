"""How far a consumer group has read. It goes by offsets and never by timestamps, which producers get wrong."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from kafka import KafkaConsumer, TopicPartition

from groundwatch_consumers.kafka.client import TIMEOUT_MS
from groundwatch_monitor.model.clock import Clock

#: Told the moment before which every message is dealt with (if there is a new one), and the lag in messages.
OnProgress = Callable[[datetime | None, int], object]


class Progress:
    def __init__(self, consumer: KafkaConsumer, topics: Sequence[str], clock: Clock) -> None:
        self._consumer = consumer
        self._topics = topics
        self._clock = clock
        self._goal: tuple[datetime, dict[TopicPartition, int]] | None = None

    def measure(self, positions: Mapping[TopicPartition, int]) -> tuple[datetime | None, int]:
        """`positions` are those of this process. For other partitions, it goes by the group's commits."""
        consumer, now = self._consumer, self._clock.now()
        partitions = [
            TopicPartition(topic, number)
            for topic in self._topics
            for number in consumer.partitions_for_topic(topic) or ()
        ]
        if not partitions:
            return None, 0
        ends = consumer.end_offsets(partitions, TIMEOUT_MS)
        read = {
            partition: max(
                first, positions.get(partition) or consumer.committed(partition, timeout_ms=TIMEOUT_MS) or 0
            )
            for partition, first in consumer.beginning_offsets(partitions, TIMEOUT_MS).items()
        }
        lag = sum(max(0, ends[partition] - read[partition]) for partition in partitions)
        # Under steady traffic we never reach the end, so the goal is where the end was at an earlier look.
        moment, goal = self._goal if lag and self._goal else (now, ends)
        reached = all(read.get(partition, end) >= end for partition, end in goal.items())
        self._goal = (now, ends) if reached else (moment, goal)
        return moment if reached else None, lag


class RelayedProgress:
    """With workers, a message is stored once they have published it, and the owner has then read that far."""

    def __init__(self, workers: Progress, clock: Clock, on_progress: OnProgress) -> None:
        self._workers = workers
        self._clock = clock
        self._on_progress = on_progress
        self._published: deque[tuple[datetime, datetime]] = deque(maxlen=100_000)

    def __call__(self, results_read_up_to: datetime | None, results_lag: int) -> None:
        stored = None
        while results_read_up_to and self._published and self._published[0][0] <= results_read_up_to:
            stored = self._published.popleft()[1]
        published, lag = self._workers.measure({})
        if published:
            self._published.append((self._clock.now(), published))
        self._on_progress(stored, lag + results_lag)
