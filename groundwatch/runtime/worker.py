"""`groundwatch worker`: shares the topics with other workers, and keeps nothing itself."""

import logging
import math
from contextlib import ExitStack, closing, suppress

from groundwatch.runtime.threads import Threads
from groundwatch_consumers.kafka.client import ensure_topic, new_producer
from groundwatch_consumers.kafka.source import KafkaSource
from groundwatch_consumers.scale_out.shared_spend import SharedSpend
from groundwatch_consumers.scale_out.worker import Worker
from groundwatch_consumers.source import ingest
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.judges.build import build_judge
from groundwatch_monitor.judges.llm.budget import Ledger, RunLedger
from groundwatch_monitor.model.clock import SystemClock
from groundwatch_monitor.model.errors import Stopped, UsageError
from groundwatch_monitor.settings.schema import Settings

log = logging.getLogger(__name__)


def run_worker(settings: Settings) -> None:
    kafka, clock, threads = settings.kafka, SystemClock(), Threads()
    kafka.require_topic()
    if not kafka.results_topic:
        raise UsageError(
            "Set kafka.results_topic, for the workers and for `groundwatch run`, which stores what they publish."
        )
    ensure_topic(kafka, kafka.results_topic)
    with ExitStack() as stack, suppress(Stopped):
        ledger: Ledger = (
            RunLedger()
            if settings.judge.kind == "local"
            else stack.enter_context(closing(SharedSpend(settings, clock)))
        )
        judge = build_judge(settings, ledger)
        producer = new_producer(kafka)
        stack.callback(producer.close, timeout=5)
        # Few enough sampled turns in a poll to judge them before the group gives up on this worker.
        most_records = math.ceil(max(judge.batch_size, 8 * judge.concurrency) / settings.sample_rate)
        source = stack.enter_context(
            closing(KafkaSource(kafka, kafka.topics, clock, most_records=most_records))
        )
        threads.stop_on_signals()
        log.info("Sampling %g%% of %s into %s.", settings.sample_rate * 100, kafka.topic, kafka.results_topic)
        ingest(
            source,
            Worker(EventParser(settings), judge, producer, kafka.results_topic, clock, threads.stop).process,
            threads.stop,
        )
    log.info("Stopped.")
