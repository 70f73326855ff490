"""The scheduled benchmark and report."""

import logging
import threading
from collections.abc import Callable
from datetime import datetime, timedelta

from monitor.alerts.alert import Alert
from monitor.alerts.outbox import raise_alert
from monitor.benchmark.alerting import review_run
from monitor.benchmark.assistants import build_assistant
from monitor.benchmark.graders import grader_for
from monitor.benchmark.run import MOST_UNJUDGED
from monitor.benchmark.runner import Runner
from monitor.errors import GroundwatchError, Stopped
from monitor.golden.sets import WORKING, default_set, golden_set
from monitor.judges.judge import Judge
from monitor.operations import local_caller
from monitor.privacy.masking import Masker
from monitor.report.weekly import report_notice, weekly_report
from monitor.schedule import is_due
from monitor.state import Monitor

log = logging.getLogger(__name__)


def run_due_jobs(monitor: Monitor, judge: Judge, stop: threading.Event) -> None:
    settings = monitor.settings.benchmark
    try:
        _when_due(monitor, "benchmark", settings.schedule, lambda: _benchmark(monitor, judge, stop))
    except Stopped:
        return
    _when_due(monitor, "report", settings.report_schedule, lambda: _report(monitor))


def _when_due(monitor: Monitor, name: str, schedule: str, job: Callable[[], None]) -> None:
    """A job counts as run only once it has ended. However many times were missed, it runs once."""
    fact, now = f"{name}_ran_at", monitor.clock.now()
    if last := monitor.store.database.fact(fact):
        if not is_due(schedule, datetime.fromisoformat(last), now, monitor.settings.timezone):
            return
        job()
    monitor.store.database.set_fact(fact, now.isoformat())


def _benchmark(monitor: Monitor, judge: Judge, stop: threading.Event) -> None:
    settings = monitor.settings
    if not settings.assistant.is_set:
        return
    log.info("Running the scheduled benchmark.")
    try:
        fixed = default_set(monitor, settings.benchmark.golden)
        working = golden_set(monitor, WORKING)
        judging = judge, grader_for(settings, judge, monitor.store.spend)
        assistant = build_assistant(settings.assistant)
        runner = Runner(
            local_caller(monitor),
            monitor.clock,
            settings.assistant,
            assistant,
            judging,
            Masker(settings.privacy),
            stop,
        )
        for golden in [fixed, working] if working.questions and working.hash != fixed.hash else [fixed]:
            run = runner.run(golden, scheduled=True)
            if not run.answered:
                raise GroundwatchError(f"The assistant answered no question: {run.results[0].error}.")
            if run.judge_errors > MOST_UNJUDGED * run.answered:
                raise GroundwatchError(f"The judge failed on {run.judge_errors} of {run.answered} answers.")
            review_run(monitor, run.run_id, notify=True)
    except Stopped:
        raise
    except GroundwatchError as error:
        now = monitor.clock.now()
        lines = [
            str(error),
            "Once that is mended, run `groundwatch benchmark`: it resumes where this one stopped.",
        ]
        title = "The scheduled benchmark could not finish"
        raise_alert(
            monitor,
            Alert(
                key=f"benchmark_failed:{now}",
                kind="benchmark",
                at=now,
                level="possible",
                title=title,
                lines=lines,
            ),
        )


def _report(monitor: Monitor) -> None:
    report = weekly_report(monitor, monitor.today() - timedelta(days=1))
    raise_alert(monitor, report_notice(monitor, report))
