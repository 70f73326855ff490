"""The member of a consumer group: the one part of reading Kafka that a faster client can take over."""

from collections.abc import Sequence
from typing import Any, Protocol

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import RebalanceInProgressError

from groundwatch_consumers.kafka.client import TIMEOUT_MS

#: An offset, the value (None for a tombstone), and milliseconds since the epoch (under 1 if it has no time).
Message = tuple[int, bytes | None, int]
_SHORTEST_JOIN_SECONDS, _LONGEST_JOIN_SECONDS = 0.5, 16


class Member(Protocol):
    """Raises kafka-python's KafkaError, whatever the client."""

    def poll(self, seconds: float, most: int) -> list[tuple[TopicPartition, list[Message]]]:
        """Runs of messages, each from one partition and in order."""

    def commit(self) -> None: ...

    def positions(self) -> dict[TopicPartition, int]:
        """The next offset of each assigned partition, where it is known."""

    def close(self) -> None: ...


class PythonMember:
    def __init__(self, consumer: KafkaConsumer, topics: Sequence[str]) -> None:
        self._consumer = consumer
        self._refused_commits = 0
        self._join_seconds = 0.0
        consumer.subscribe(topics)

    def poll(self, seconds: float, most: int) -> list[tuple[TopicPartition, list[Message]]]:
        seconds, self._join_seconds = max(seconds, self._join_seconds), 0
        polled = self._consumer.poll(seconds * 1000, most)
        return [(partition, as_messages(records)) for partition, records in polled.items()]

    def commit(self) -> None:
        try:
            self._consumer.commit(timeout_ms=TIMEOUT_MS)
        except RebalanceInProgressError:
            # kafka-python discards a join that ends between two polls, so short polls may never finish one.
            self._join_seconds = min(
                _SHORTEST_JOIN_SECONDS * 2 ** min(self._refused_commits, 8), _LONGEST_JOIN_SECONDS
            )
            self._refused_commits += 1
            raise
        self._refused_commits = 0

    def positions(self) -> dict[TopicPartition, int]:
        consumer = self._consumer
        return {each: consumer.position(each, TIMEOUT_MS) or 0 for each in consumer.assignment()}

    def close(self) -> None:
        """The consumer belongs to the source."""


def as_messages(records: Sequence[Any]) -> list[Message]:
    return [(record.offset, record.value, record.timestamp) for record in records]
