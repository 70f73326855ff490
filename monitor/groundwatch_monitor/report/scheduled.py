"""The scheduled benchmark, and the weekly report that follows it."""

import threading
from datetime import timedelta

from groundwatch_monitor.alerts.delivery.outbox import raise_alert
from groundwatch_monitor.benchmark.scheduled import run_scheduled_benchmark
from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.model.errors import Stopped
from groundwatch_monitor.project.operations import Caller
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.project.schedule import when_due
from groundwatch_monitor.report.weekly import report_notice, weekly_report


def run_due_jobs(project: Project, call: Caller, judge: Judge, stop: threading.Event) -> None:
    settings = project.settings.benchmark
    try:
        when_due(
            project,
            "benchmark",
            settings.schedule,
            lambda: run_scheduled_benchmark(project, call, judge, stop),
        )
    except Stopped:
        return
    when_due(project, "report", settings.report_schedule, lambda: _report(project, call))


def _report(project: Project, call: Caller) -> None:
    report = call(weekly_report, project.today() - timedelta(days=1))
    raise_alert(
        project.store, project.clock, report_notice(project.settings, project.clock, report), notify=True
    )
