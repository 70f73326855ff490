"""Connects to Kafka, and words its errors for the person who must fix them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka import errors as kafka_errors

from groundwatch_monitor.model.errors import GroundwatchError, UsageError
from groundwatch_monitor.settings.schema import KafkaSettings

TIMEOUT_MS = 10_000
GROUP_OPTIONS = {
    "enable_auto_commit": False,
    "allow_auto_create_topics": False,
    "isolation_level": "read_committed",
    # For new partitions and expired offsets. Where a new group starts is set by committing.
    "auto_offset_reset": "earliest",
    # Larger replies halve the speed: each gets fresh memory from the system. A larger message still comes.
    "fetch_max_bytes": 2**20,
    "max_poll_interval_ms": 1_800_000,
    "session_timeout_ms": 10_000,
    "heartbeat_interval_ms": 2_000,
    "reconnect_backoff_max_ms": 5_000,
    "metadata_max_age_ms": 60_000,
}


class KafkaUnavailable(GroundwatchError):
    pass


def connection_options(settings: KafkaSettings) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap_servers": settings.bootstrap_servers,
        "bootstrap_timeout_ms": TIMEOUT_MS,
        "client_id": "groundwatch",
        "security_protocol": settings.security_protocol,
    }
    for name in ("ssl_cafile", "ssl_certfile", "ssl_keyfile"):
        if path := getattr(settings, name):
            if not path.is_file():
                raise UsageError(f"kafka.{name}: there is no file {path}.")
            options[name] = str(path)
    if settings.ssl_password:
        options["ssl_password"] = settings.ssl_password.get_secret_value()
    if settings.sasl_password:
        options["sasl_mechanism"] = settings.sasl_mechanism
        options["sasl_plain_username"] = settings.sasl_username
        options["sasl_plain_password"] = settings.sasl_password.get_secret_value()
    return options


def new_consumer(settings: KafkaSettings, group_id: str | None = None) -> KafkaConsumer:
    if settings.client == "confluent-kafka" and not find_spec("confluent_kafka"):
        raise UsageError('confluent-kafka is an extra. In your clone, run: pip install ".[fast]"')
    with explained(settings):
        return KafkaConsumer(
            **connection_options(settings), **GROUP_OPTIONS, group_id=group_id, metrics_enabled=False
        )


def partitions_of(consumer: KafkaConsumer, topic: str) -> list[TopicPartition]:
    if not (numbers := consumer.partitions_for_topic(topic)):
        visible = ", ".join(sorted(consumer.topics())[:20]) or "none"
        raise UsageError(f"Kafka has no topic {topic!r} that this user may read. Topics it has: {visible}.")
    return [TopicPartition(topic, number) for number in sorted(numbers)]


def stream_of(partition: TopicPartition) -> str:
    return f"{partition.topic}:{partition.partition}"


@contextmanager
def explained(settings: KafkaSettings) -> Iterator[None]:
    try:
        yield
    except (kafka_errors.KafkaError, OSError) as error:
        name = type(error).__name__
        if "Authentication" in name or "Sasl" in name:
            advice = "Check kafka.sasl_username, kafka.sasl_password and kafka.sasl_mechanism."
        elif "Authorization" in name:
            advice = f"Grant Read and Describe on the topics and on the group {settings.group_id!r}."
        else:
            advice = (
                "Check kafka.bootstrap_servers, and that kafka.security_protocol "
                f"({settings.security_protocol}), certificates and credentials suit the listener."
            )
        raise KafkaUnavailable(
            f"Kafka at {', '.join(settings.bootstrap_servers)} failed ({name}). {advice}"
        ) from None


def new_producer(settings: KafkaSettings) -> KafkaProducer:
    with explained(settings):
        return KafkaProducer(
            **connection_options(settings),
            acks="all",
            compression_type="zstd",
            max_request_size=64 * 2**20,
            reconnect_backoff_max_ms=5_000,
            metrics_enabled=False,
        )


def ensure_topic(settings: KafkaSettings, topic: str) -> None:
    """Creates one of groundwatch's own topics, with the broker's defaults, if it is missing."""
    with explained(settings), closing(KafkaAdminClient(**connection_options(settings))) as admin:
        if topic not in admin.list_topics():
            try:
                admin.create_topics({topic: {"num_partitions": 1, "replication_factor": -1}})
            except kafka_errors.TopicAlreadyExistsError:  # another worker was first
                pass
            except kafka_errors.AuthorizationError:
                raise UsageError(
                    f"This Kafka user may not create the topic {topic!r}. Create it, with one partition."
                ) from None
            admin.wait_for_topics([topic])
