"""Looks at a topic without joining the group or committing anything."""

from contextlib import closing
from dataclasses import dataclass

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import KafkaError

from groundwatch_consumers.kafka.client import (
    TIMEOUT_MS,
    connection_options,
    explained,
    new_consumer,
    partitions_of,
    stream_of,
)
from groundwatch_consumers.kafka.source import as_records, read_offsets
from groundwatch_monitor.model.batch import Chunk
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.settings.schema import KafkaSettings

RECENT_MESSAGES = 200
PARTITIONS_READ = 8
DAY_MS = 86_400_000


@dataclass
class TopicProbe:
    partitions: int
    messages_last_day: int
    #: None when unlimited, or when this user may not see it.
    retention_days: float | None
    recent: list[Chunk]


def probe_topic(settings: KafkaSettings, topic: str, clock: Clock) -> TopicProbe:
    with closing(new_consumer(settings)) as consumer, explained(settings):
        partitions = partitions_of(consumer, topic)
        ends = consumer.end_offsets(partitions, TIMEOUT_MS)
        day_ago = int(clock.now().timestamp() * 1000) - DAY_MS
        firsts = consumer.offsets_for_times(dict.fromkeys(partitions, day_ago), TIMEOUT_MS)
        fullest = sorted(filter(ends.get, partitions), key=ends.get)[-PARTITIONS_READ:]
        recent = []
        for partition in fullest:
            offsets = range(ends[partition] - RECENT_MESSAGES // len(fullest), ends[partition])
            records = as_records(read_offsets(consumer, partition, offsets), clock)
            recent.append(Chunk(stream_of(partition), offsets.start, offsets.stop, records))
    last_day = sum(max(0, ends[partition] - first.offset) for partition, first in firsts.items() if first)
    return TopicProbe(len(partitions), last_day, _retention_days(settings, topic), recent)


def _retention_days(settings: KafkaSettings, topic: str) -> float | None:
    try:
        with closing(KafkaAdminClient(**connection_options(settings))) as admin:
            described = admin.describe_configs(
                [ConfigResource("topic", topic, ["retention.ms"])], config_filter="all"
            )
        milliseconds = int(described["topic"][topic]["retention.ms"]["value"])
    except (KafkaError, KeyError):
        return None
    return milliseconds / DAY_MS if milliseconds >= 0 else None
