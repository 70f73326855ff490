"""Kafka topics as a source of events, read in a consumer group."""

import logging
import sys
import time
from collections.abc import Collection, Iterator, Mapping, Sequence

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import CommitFailedError, KafkaError

from groundwatch_consumers.kafka.client import TIMEOUT_MS, explained, new_consumer, partitions_of, stream_of
from groundwatch_consumers.kafka.member import Member, Message, PythonMember, as_messages
from groundwatch_consumers.kafka.progress import OnProgress, Progress
from groundwatch_consumers.source import GATHER_SECONDS
from groundwatch_monitor.model.batch import FILE_STREAM, Chunk, Record
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.settings.schema import KafkaSettings

log = logging.getLogger(__name__)
CHUNK_RECORDS = 500
QUIET_SECONDS, BUSY_RECORDS = 0.25, 1_000
PROGRESS_SECONDS = 2.0


class KafkaSource:
    def __init__(
        self,
        settings: KafkaSettings,
        topics: Sequence[str],
        clock: Clock,
        on_progress: OnProgress | None = None,
        rewind_to: Mapping[str, int] | None = None,
        most_records: int = sys.maxsize,
    ) -> None:
        """`rewind_to` holds, by stream, the offsets to go back to; other streams then start at their beginning."""
        self._settings = settings
        self._most_records = most_records
        self._clock = clock
        self._on_progress = on_progress
        self._consumer = new_consumer(settings, settings.group_id)
        self._fetcher: KafkaConsumer | None = None
        self._next: dict[TopicPartition, int] = {}
        self._uncommitted = False
        self._progress = Progress(self._consumer, topics, clock)
        self._progress_due = 0.0
        try:
            with explained(settings):
                for topic in topics:
                    self._fix_start(partitions_of(self._consumer, topic), rewind_to)
                self._member = _join(settings, self._consumer, topics)
        except BaseException:
            self._consumer.close(autocommit=False, timeout_ms=3_000)
            raise

    def close(self) -> None:
        self._member.close()
        for consumer in filter(None, (self._consumer, self._fetcher)):
            consumer.close(autocommit=False, timeout_ms=3_000)

    def poll(self) -> Iterator[Chunk]:
        """Ends early on a quiet topic, whose turns can then be judged at once."""
        started, read = time.monotonic(), 0
        while read < self._most_records and time.monotonic() - started < (
            GATHER_SECONDS if read >= BUSY_RECORDS else QUIET_SECONDS
        ):
            try:
                runs = self._member.poll(QUIET_SECONDS / 2, min(self._most_records - read, CHUNK_RECORDS))
            except KafkaError as error:
                log.warning("Reading from Kafka failed, and is tried again: %s", error)
                time.sleep(1)
                return
            self._uncommitted |= bool(runs)
            for partition, messages in runs:
                read += len(messages)
                yield self._chunk(partition, messages)

    def commit(self) -> None:
        try:
            progress_is_due = time.monotonic() >= self._progress_due
            if self._uncommitted or progress_is_due:
                self._member.commit()
                self._uncommitted = False
            if progress_is_due:
                self._progress_due = time.monotonic() + PROGRESS_SECONDS
            if progress_is_due and self._on_progress:
                self._on_progress(*self._progress.measure(self._member.positions()))
        except KafkaError as error:
            # Harmless: what is read again is not stored again.
            log.warning("Committing to Kafka failed, and is tried again: %s", error)

    def holds(self, stream: str) -> bool:
        return not stream.startswith(FILE_STREAM)

    def fetch(self, stream: str, positions: Collection[int]) -> list[Record]:
        """Uses a consumer of its own, so another thread may call it."""
        topic, _, number = stream.rpartition(":")
        partition = TopicPartition(topic, int(number))
        self._fetcher = consumer = self._fetcher or new_consumer(self._settings)
        with explained(self._settings):
            if partition.partition not in (consumer.partitions_for_topic(topic) or ()):
                return []
            return as_records(read_offsets(consumer, partition, positions), self._clock)

    def _fix_start(self, partitions: list[TopicPartition], rewind_to: Mapping[str, int] | None) -> None:
        """Commits a new group's start at once, so that a restart before the first message skips nothing."""
        consumer = self._consumer
        offsets = {
            partition: consumer.committed(partition, timeout_ms=TIMEOUT_MS * 3) for partition in partitions
        }
        start: dict[TopicPartition, int] = {}
        if rewind_to:
            firsts = consumer.beginning_offsets(partitions, TIMEOUT_MS)
            start = {
                partition: rewind_to.get(stream_of(partition), firsts[partition]) for partition in partitions
            }
        elif self._settings.start == "latest" and all(offset is None for offset in offsets.values()):
            start = consumer.end_offsets(partitions, TIMEOUT_MS)
        if start:
            try:
                consumer.commit(
                    {partition: OffsetAndMetadata(offset) for partition, offset in start.items()}, TIMEOUT_MS
                )
            except CommitFailedError:
                # The group has a member already. A worker that joined first has committed the same start.
                if rewind_to:
                    raise
        self._next |= {
            partition: offset for partition, offset in (offsets | start).items() if offset is not None
        }

    def _chunk(self, partition: TopicPartition, messages: list[Message]) -> Chunk:
        first = messages[0][0]
        expected = min(self._next.get(partition, first), first)
        self._next[partition] = stop = messages[-1][0] + 1
        lost = self._expired(partition, expected) if first > expected + 1 else 0
        # A jump of one is a transaction's marker. Beyond that, another worker may have read the offsets between.
        start = expected if first == expected + 1 else first
        return Chunk(stream_of(partition), start, stop, as_records(messages, self._clock), lost)

    def _expired(self, partition: TopicPartition, expected: int) -> int:
        try:
            read = max(expected, self._consumer.committed(partition, timeout_ms=TIMEOUT_MS) or 0)
            return max(0, int(self._consumer.beginning_offsets([partition], TIMEOUT_MS)[partition]) - read)
        except KafkaError:
            return 0


def _join(settings: KafkaSettings, consumer: KafkaConsumer, topics: Sequence[str]) -> Member:
    if settings.client == "kafka-python":
        return PythonMember(consumer, topics)
    from groundwatch_consumers.kafka.confluent_member import ConfluentMember

    return ConfluentMember(settings, topics)


def as_records(messages: Sequence[Message], clock: Clock) -> list[Record]:
    """Leaves out tombstones, which are not events."""
    now = clock.now().timestamp()
    return [
        (offset, value, milliseconds / 1000 if milliseconds > 0 else now)
        for offset, value, milliseconds in messages
        if value is not None
    ]


def read_offsets(
    consumer: KafkaConsumer, partition: TopicPartition, offsets: Collection[int]
) -> list[Message]:
    """The messages that are still there at these offsets."""
    consumer.assign([partition])
    first = consumer.beginning_offsets([partition], TIMEOUT_MS)[partition]
    end = consumer.end_offsets([partition], TIMEOUT_MS)[partition]
    wanted, found, reached = set(offsets), [], 0
    for offset in sorted(wanted):
        if not max(first, reached) <= offset < end:
            continue
        consumer.seek(partition, offset)
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while reached <= offset:
            if time.monotonic() > deadline:
                raise TimeoutError
            found += [
                each for each in consumer.poll(timeout_ms=200).get(partition, []) if each.offset in wanted
            ]
            reached = consumer.position(partition, TIMEOUT_MS) or 0
    return as_messages(found)
