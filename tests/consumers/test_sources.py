import json
import time
from contextlib import closing
from functools import partial

import pytest
from kafka import TopicPartition

from groundwatch_consumers.file_source import open_file_source
from groundwatch_consumers.kafka.client import KafkaUnavailable
from groundwatch_consumers.kafka.source import KafkaSource
from groundwatch_monitor.model.clock import SystemClock
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.schema import KafkaSettings, MappingSettings
from tests.support.broker import PASSWORD, USER
from tests.support.program import wait_until, write_jsonl

CLIENTS = ["kafka-python", "confluent-kafka"]
EVENTS = [{"answer": f"Answer {number}. " * 50} for number in range(30)]


@pytest.fixture(params=CLIENTS)
def kafka_source(request):
    return partial(open_kafka, client=request.param)


def open_kafka(broker, topic, on_progress=None, **settings):
    usual = {"bootstrap_servers": broker.address, "group_id": topic, "start": "earliest"}
    return closing(KafkaSource(KafkaSettings(**usual | settings), [topic], SystemClock(), on_progress))


def drain(source, count):
    chunks = []
    wait_until(
        lambda: chunks.extend(source.poll()) or sum(len(chunk.records) for chunk in chunks) >= count, pause=0
    )
    return chunks


def events_in(chunks):
    return [json.loads(payload) for chunk in chunks for _, payload, _ in chunk.records]


@pytest.fixture(params=["file", *(pytest.param(client, marks=pytest.mark.slow) for client in CLIENTS)])
def source(request, tmp_path):
    if request.param == "file":
        opened = open_file_source(write_jsonl(tmp_path / "a.jsonl", EVENTS), MappingSettings(), SystemClock())
    else:
        broker = request.getfixturevalue("broker")
        broker.produce(topic := broker.new_topic(1), EVENTS)
        opened = open_kafka(broker, topic, client=request.param)
    with opened as source:
        yield source


def test_every_source_gives_records_in_order_and_again_by_position(source):
    chunks = drain(source, len(EVENTS))
    source.commit()
    assert events_in(chunks) == EVENTS
    records = [record for chunk in chunks for record in chunk.records]
    assert all(chunk.start <= position < chunk.end for chunk in chunks for position, _, _ in chunk.records)
    assert all(abs(seconds - time.time()) < 300 for _, _, seconds in records)
    assert source.fetch(chunks[0].stream, [records[20][0], records[3][0], 999]) == [records[3], records[20]]


def test_all_four_codecs(broker, kafka_source):
    topic = broker.new_topic(1)
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        broker.produce(topic, EVENTS, compression_type=codec)
    with kafka_source(broker, topic) as source:
        assert events_in(drain(source, 4 * len(EVENTS))) == EVENTS * 4


def test_messages_larger_than_a_fetch_block_no_partition(broker, kafka_source):
    topic = broker.new_topic(2, **{"max.message.bytes": str(8 * 2**20)})
    events = [EVENTS[0], {"answer": "Long. " * 2**19}, EVENTS[1]]
    for partition in range(2):
        broker.produce(topic, events, partition=partition, max_request_size=8 * 2**20)
    with kafka_source(broker, topic) as source:
        read = events_in(drain(source, 6))
    assert sorted(read, key=str) == sorted(events * 2, key=str)


def test_only_what_was_committed_is_skipped_after_a_restart(broker, kafka_source):
    topic = broker.new_topic(1)
    broker.produce(topic, EVENTS[:10])
    with kafka_source(broker, topic) as source:
        drain(source, 10)
        source.commit()
        broker.produce(topic, EVENTS[10:])
        drain(source, 20)
    with kafka_source(broker, topic) as source:
        assert events_in(drain(source, 20)) == EVENTS[10:]


def test_a_new_group_starts_at_the_latest_offset_and_remembers_it(broker, kafka_source):
    topic = broker.new_topic(1)
    broker.produce(topic, EVENTS[:10])
    with kafka_source(broker, topic, start="latest"):
        pass
    broker.produce(topic, EVENTS[10:])
    with kafka_source(broker, topic, start="latest") as source:
        assert events_in(drain(source, 20)) == EVENTS[10:]


def test_tombstones_and_aborted_transactions_are_no_events_and_leave_no_lag(broker, kafka_source):
    topic = broker.new_topic(2)
    broker.produce(topic, [None, EVENTS[0]], partition=0)
    with closing(broker.producer(transactional_id=topic)) as producer:
        producer.init_transactions()
        for event, keep in ((EVENTS[1], False), (EVENTS[2], True), (EVENTS[3], False)):
            producer.begin_transaction()
            producer.send(topic, json.dumps(event).encode(), partition=0).get(30)
            (producer.commit_transaction if keep else producer.abort_transaction)()
    progress, chunks = [], []
    with kafka_source(broker, topic, lambda moment, lag: progress.append((bool(moment), lag))) as source:
        source.commit()
        assert not progress[0][0]
        wait_until(
            lambda: chunks.extend(source.poll()) or source.commit() or progress[-1] == (True, 0), pause=0
        )
    assert events_in(chunks) == [EVENTS[0], EVENTS[2]]


def test_a_join_that_outlasts_every_poll_still_completes(broker, monkeypatch):
    """Each reply then comes between two polls, as it does from a distant or busy broker."""
    monkeypatch.setattr("groundwatch_consumers.kafka.source.QUIET_SECONDS", 0.002)
    monkeypatch.setattr("groundwatch_consumers.kafka.source.PROGRESS_SECONDS", 0.1)
    broker.produce(topic := broker.new_topic(1), EVENTS)
    chunks = []
    with open_kafka(broker, topic) as source:
        wait_until(lambda: chunks.extend(source.poll()) or source.commit() or chunks, 30, pause=0.3)
    assert events_in(chunks)[0] == EVENTS[0]


def test_offsets_that_expired_unread_are_a_gap(broker, kafka_source):
    topic = broker.new_topic(1)
    with kafka_source(broker, topic, start="latest"):
        broker.produce(topic, EVENTS)
    with closing(broker.admin()) as admin:
        admin.delete_records({TopicPartition(topic, 0): 12})
    with kafka_source(broker, topic, start="latest") as source:
        chunks = drain(source, 18)
        assert (chunks[0].lost, events_in(chunks)) == (12, EVENTS[12:])
        assert source.fetch(chunks[0].stream, [5]) == []


def test_a_partition_that_retention_has_emptied_leaves_no_lag(broker, kafka_source):
    broker.produce(topic := broker.new_topic(1), EVENTS)
    with closing(broker.admin()) as admin:
        admin.delete_records({TopicPartition(topic, 0): len(EVENTS)})
    progress = []
    with kafka_source(broker, topic, lambda moment, lag: progress.append((bool(moment), lag))) as source:
        source.commit()
    assert progress == [(True, 0)]


def secure(broker, mechanism, password=PASSWORD):
    return {
        "bootstrap_servers": broker.secure_address,
        "security_protocol": "SASL_SSL",
        "ssl_cafile": broker.ca_file,
        "sasl_mechanism": mechanism,
        "sasl_username": USER,
        "sasl_password": password,
    }


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_tls_and_sasl(own_broker, kafka_source, mechanism):
    own_broker.produce(topic := own_broker.new_topic(1), EVENTS)
    with kafka_source(own_broker, topic, **secure(own_broker, mechanism)) as source:
        assert events_in(drain(source, len(EVENTS))) == EVENTS


def test_a_wrong_password_is_explained_without_showing_it(own_broker):
    with pytest.raises(KafkaUnavailable, match=r"sasl_password|credentials") as error:
        open_kafka(own_broker, "any", **secure(own_broker, "PLAIN", "hush"))
    assert "hush" not in str(error.value)


def test_a_missing_topic_is_named_and_not_created(broker, kafka_source):
    with pytest.raises(UsageError, match="no topic 'absent'"):
        kafka_source(broker, "absent")
