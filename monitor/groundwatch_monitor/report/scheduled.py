"""The scheduled benchmark, and the weekly report that follows it."""

import threading
from datetime import timedelta

from groundwatch_monitor.alerts.delivery.outbox import raise_alert
from groundwatch_monitor.benchmark.scheduled import run_scheduled_benchmark
from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.model.errors import Stopped
from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.project.schedule import when_due
from groundwatch_monitor.report.weekly import report_notice, weekly_report


def run_due_jobs(monitor: Monitor, judge: Judge, stop: threading.Event) -> None:
    settings = monitor.settings.benchmark
    try:
        when_due(
            monitor, "benchmark", settings.schedule, lambda: run_scheduled_benchmark(monitor, judge, stop)
        )
    except Stopped:
        return
    when_due(monitor, "report", settings.report_schedule, lambda: _report(monitor))


def _report(monitor: Monitor) -> None:
    report = weekly_report(monitor, monitor.today() - timedelta(days=1))
    raise_alert(monitor, report_notice(monitor, report))
