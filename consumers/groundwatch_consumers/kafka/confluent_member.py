"""The member of a consumer group on confluent-kafka, the `fast` extra."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import confluent_kafka
from kafka import TopicPartition
from kafka.errors import KafkaError

from groundwatch_consumers.kafka.client import GROUP_OPTIONS, connection_options
from groundwatch_consumers.kafka.member import Message
from groundwatch_monitor.settings.schema import KafkaSettings

log = logging.getLogger(__name__)
# librdkafka's names for kafka-python's options, where putting dots for underscores does not give them.
_NAMES = {
    "bootstrap_timeout_ms": "socket.connection.setup.timeout.ms",
    "ssl_cafile": "ssl.ca.location",
    "ssl_certfile": "ssl.certificate.location",
    "ssl_keyfile": "ssl.key.location",
    "ssl_password": "ssl.key.password",
    "sasl_plain_username": "sasl.username",
    "sasl_plain_password": "sasl.password",
}


class ConfluentMember:
    def __init__(self, settings: KafkaSettings, topics: Sequence[str]) -> None:
        shared = connection_options(settings) | GROUP_OPTIONS
        if settings.ssl_certfile:  # one file may hold both
            shared.setdefault("ssl_keyfile", shared["ssl_certfile"])
        options = {_NAMES.get(name, name.replace("_", ".")): value for name, value in shared.items()} | {
            "bootstrap.servers": ",".join(settings.bootstrap_servers),
            "group.id": settings.group_id,
            "check.crcs": True,
            "enable.metrics.push": False,
            "queued.max.messages.kbytes": 32_768,
            # By default it rests for a second whenever that queue has filled.
            "fetch.queue.backoff.ms": 5,
            "logger": log,
        }
        with _as_kafka_errors():
            self._consumer = confluent_kafka.Consumer(options)
            self._consumer.subscribe(list(topics))

    def poll(self, seconds: float, most: int) -> list[tuple[TopicPartition, list[Message]]]:
        with _as_kafka_errors():
            polled: list[Any] = self._consumer.consume(most, seconds)
        # Errors arrive among the messages. We only log them: raising would drop the messages, and the client retries.
        for error in {str(each.error()) for each in polled if each.error()}:
            log.warning("Reading from Kafka failed, and is tried again: %s", error)
        runs = groupby((each for each in polled if not each.error()), lambda m: (m.topic(), m.partition()))
        return [
            (TopicPartition(*place), [(each.offset(), each.value(), each.timestamp()[1]) for each in run])
            for place, run in runs
        ]

    def commit(self) -> None:
        # Waiting for the broker could block for minutes. A commit that is lost only repeats some reading.
        with _as_kafka_errors():
            self._consumer.commit(asynchronous=True)

    def positions(self) -> dict[TopicPartition, int]:
        with _as_kafka_errors():
            known = self._consumer.position(self._consumer.assignment())
        return {TopicPartition(each.topic, each.partition): each.offset for each in known if each.offset >= 0}

    def close(self) -> None:
        self._consumer.close()


@contextmanager
def _as_kafka_errors() -> Iterator[None]:
    try:
        yield
    except confluent_kafka.KafkaException as error:
        raise KafkaError(str(error)) from None
