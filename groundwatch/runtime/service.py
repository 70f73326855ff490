"""`groundwatch run`: the consumer, the judges, the scheduler and the web server in one process."""

import logging
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial

from groundwatch.runtime.folder import reach
from groundwatch.runtime.jobs import Job, scheduled
from groundwatch.runtime.process import running
from groundwatch_consumers.kafka.client import ensure_topic, new_consumer
from groundwatch_consumers.kafka.progress import Progress, RelayedProgress
from groundwatch_consumers.kafka.source import KafkaSource
from groundwatch_consumers.matching import fetch_rated_turns
from groundwatch_consumers.scale_out.results import read_results
from groundwatch_consumers.scale_out.shared_spend import SharedSpend
from groundwatch_consumers.source import ingest
from groundwatch_monitor.alerts.delivery.heartbeat import send_heartbeat
from groundwatch_monitor.alerts.delivery.outbox import AlertSender
from groundwatch_monitor.alerts.delivery.slack import slack_notifier
from groundwatch_monitor.alerts.detect.closing import DayCloser
from groundwatch_monitor.alerts.detect.health import check_health
from groundwatch_monitor.archive.backup import REWIND, positions_to_rewind_to
from groundwatch_monitor.erasure.retention import apply_retention
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.ingest.batches import store_batches
from groundwatch_monitor.ingest.replay import claim_folder
from groundwatch_monitor.labeling.feedback import prune_index
from groundwatch_monitor.labeling.selection import refill_queue
from groundwatch_monitor.model.batch import Chunk
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.project.live import Arrivals, JudgeStatus, ReadProgress
from groundwatch_monitor.project.parts import Parts
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.report.scheduled import run_due_jobs
from groundwatch_monitor.settings.schema import Settings

log = logging.getLogger(__name__)


def run_service(settings: Settings) -> None:
    notifier, kafka, parser = slack_notifier(settings), settings.kafka, EventParser(settings)
    kafka.require_topic()
    with ExitStack() as stack:
        parts = stack.enter_context(
            reach(settings, accept=lambda address: address.command in ("run", "demo"))
        )
        if not isinstance(parts, Parts):
            raise UsageError(f"`groundwatch {parts.command}` already runs on {settings.data_dir}.")
        project, progress, arrivals = parts.project, parts.get(ReadProgress), parts.get(Arrivals)
        claim_folder(project, "service")
        source = stack.enter_context(closing(_open_source(project, progress, stack)))
        jobs: list[Job] = []
        if kafka.results_topic and settings.judge.kind != "local":
            spend = stack.enter_context(closing(SharedSpend(settings, project.clock)))
            spend.exchange_with(project.store.spend)
            jobs.append((partial(spend.exchange_with, project.store.spend), 0.5))
        threads, judge, address = stack.enter_context(running(parts, "run", pages=True, notify=True))
        jobs += [
            (parts.get(DayCloser).close_due_days, 2),
            (partial(parts.get(AlertSender).deliver, notifier), 1),
            (partial(check_health, project, progress, arrivals, parts.get(JudgeStatus)), 5),
            (partial(send_heartbeat, project.store, settings, progress), 60),
            (partial(fetch_rated_turns, parts.call, source, parser), 1),
            (partial(refill_queue, project), 5),
            (partial(run_due_jobs, project, parts.call, judge, threads.stop), 5),
            (project.store.database.trim_cache, 10),
            (partial(prune_index, project), 3600),
            (partial(apply_retention, project), 3600),
        ]
        stack.enter_context(scheduled(threads, jobs))
        threads.stop_on_signals()
        reading = (
            f"Storing workers' results from {kafka.results_topic}"
            if kafka.results_topic
            else f"Sampling {settings.sample_rate * 100:g}% of {kafka.topic}"
        )
        log.info("%s. The dashboard is at %s", reading, address)
        if notifier is None:
            log.warning("Slack is not set up (SLACK_WEBHOOK_URL), so alerts are only logged and stored.")

        def store(chunks: Iterable[Chunk]) -> None:
            if kafka.results_topic:
                store_batches(
                    project.store,
                    project.clock,
                    arrivals,
                    [batch for chunk in chunks for batch in read_results(chunk)],
                )
            else:
                store_batches(
                    project.store,
                    project.clock,
                    arrivals,
                    [parser.sample(chunk, project.clock.now()) for chunk in chunks],
                )

        ingest(source, store, threads.stop)
    log.info("Stopped.")


def _open_source(project: Project, progress: ReadProgress, stack: ExitStack) -> KafkaSource:
    kafka, clock, rewind_to = project.settings.kafka, project.clock, positions_to_rewind_to(project.store)
    if kafka.results_topic:
        ensure_topic(kafka, kafka.results_topic)
        workers = Progress(
            stack.enter_context(closing(new_consumer(kafka, kafka.group_id))), kafka.topics, clock
        )
        own = kafka.model_copy(update={"group_id": f"{kafka.group_id}-owner", "start": "earliest"})
        source = KafkaSource(
            own,
            [kafka.results_topic],
            clock,
            RelayedProgress(workers, clock, progress.record),
            rewind_to,
        )
    else:
        source = KafkaSource(kafka, kafka.topics, clock, progress.record, rewind_to)
    if rewind_to:
        project.store.database.set_fact(REWIND, "done")
    return source
