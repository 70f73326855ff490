"""`groundwatch run`: the consumer, the judges, the scheduler and the web server in one process."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial

from apscheduler.events import EVENT_JOB_ERROR
from apscheduler.schedulers.background import BackgroundScheduler

from consumers.kafka_source import KafkaSource
from consumers.matching import fetch_rated_turns
from consumers.source import ingest
from groundwatch.folder import caller_of, reach
from groundwatch.process import Threads, running
from monitor.alerts.closing import close_due_days
from monitor.alerts.health import check_health
from monitor.alerts.heartbeat import send_heartbeat
from monitor.alerts.outbox import deliver
from monitor.alerts.slack import slack_notifier
from monitor.benchmark.scheduled import run_due_jobs
from monitor.errors import UsageError
from monitor.events.reader import EventReader
from monitor.ingest import store_batch
from monitor.labeling.feedback import prune_index
from monitor.labeling.selection import refill_queue
from monitor.replay import claim_folder
from monitor.settings.schema import Settings
from monitor.state import Monitor

log = logging.getLogger(__name__)
#: A job, and the seconds between its runs. Each job works out from stored state what is due.
Job = tuple[Callable[[], object], float]


def run_service(settings: Settings) -> None:
    notifier = slack_notifier(settings)
    if not settings.kafka.topic:
        raise UsageError("Set kafka.topic and kafka.bootstrap_servers, then try `groundwatch check`.")
    with reach(settings, accept=lambda advert: advert.command in ("run", "demo")) as monitor:
        if not isinstance(monitor, Monitor):
            raise UsageError(f"`groundwatch {monitor.command}` already runs on {settings.data_dir}.")
        claim_folder(monitor, "service")
        reader, kafka = EventReader(settings), settings.kafka
        with (
            closing(KafkaSource(kafka, kafka.topics, monitor.clock, monitor.note_progress)) as source,
            running(monitor, "run", pages=True) as (threads, judge, address),
        ):
            jobs: list[Job] = [
                (partial(close_due_days, monitor), 2),
                (partial(deliver, monitor, notifier), 1),
                (partial(fetch_rated_turns, caller_of(monitor), source, reader), 1),
                (partial(refill_queue, monitor), 5),
                (partial(prune_index, monitor), 3600),
                (partial(check_health, monitor), 5),
                (partial(send_heartbeat, monitor), 60),
                (partial(run_due_jobs, monitor, judge, threads.stop), 5),
            ]
            with scheduled(threads, jobs):
                threads.stop_on_signals()
                log.info(
                    "Sampling %g%% of %s. The dashboard is at %s",
                    settings.sample_rate * 100,
                    kafka.topic,
                    address,
                )
                if notifier is None:
                    log.warning(
                        "Slack is not set up (SLACK_WEBHOOK_URL), so alerts are only logged and stored."
                    )
                ingest(source, reader, monitor.clock, partial(store_batch, monitor), threads.stop)
    log.info("Stopped.")


@contextmanager
def scheduled(threads: Threads, jobs: list[Job]) -> Iterator[None]:
    """A job that fails stops the service: a monitor that runs on without alerting is worse than a dead one."""
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    scheduler.add_listener(lambda event: threads.fail(event.exception), EVENT_JOB_ERROR)
    for job, seconds in jobs:
        scheduler.add_job(job, "interval", seconds=seconds, next_run_time=datetime.now(UTC))
    scheduler.start()
    try:
        yield
    finally:
        threads.stop.set()
        scheduler.shutdown()
