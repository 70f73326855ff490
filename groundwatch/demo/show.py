"""`groundwatch demo`."""

import json
import logging
import tempfile
from datetime import timedelta
from pathlib import Path

from groundwatch.demo import traffic
from groundwatch.demo.assistant import run_benchmarks
from groundwatch.runtime.folder import reach
from groundwatch.runtime.process import running
from groundwatch.tasks.day_table import print_days
from groundwatch.tasks.replaying import replay_file
from groundwatch_dashboards.reports import report_html
from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.ingest.replay import claim_folder
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.project.parts import Parts
from groundwatch_monitor.report.weekly import weekly_report
from groundwatch_monitor.settings.schema import JudgeSettings, Settings
from groundwatch_monitor.store.store import FILE_NAME

log = logging.getLogger(__name__)


def run_demo(own: Settings, serve: bool) -> None:
    # We take no other settings of the user's, so that the demo cannot reach their Slack, LLM or data.
    settings = Settings(
        data_dir=own.data_dir / "demo", web=own.web, judge=JudgeSettings(local=own.judge.local)
    )
    _clear_last_demo(settings)
    with reach(settings) as parts:
        assert isinstance(parts, Parts)
        project, call = parts.project, parts.call
        claim_folder(project, "demo")
        with (
            running(parts, "demo", pages=serve, notify=False) as (threads, judge, address),
            tempfile.TemporaryDirectory() as scratch,
        ):
            logging.getLogger("groundwatch_monitor.alerts").setLevel(logging.ERROR)  # they are printed below
            log.info(
                "Sampling 1% of two weeks of a bicycle shop's assistant, and judging it on this machine."
            )
            start = project.calendar.start_of(project.today() - timedelta(days=traffic.DAYS))
            file = Path(scratch, "traffic.jsonl")
            with file.open("w") as lines:
                lines.writelines(
                    json.dumps(event) + "\n" for event in traffic.events(start, project.clock.now())
                )
            replay_file(settings, call, threads, file, notify=False)
            log.info("Benchmarking it on its golden questions, a week apart.")
            run_benchmarks(project, call, judge)
            print_days(daily_figures(project.store, project.settings))
            print("\nOn-call would have heard:")
            for alert in project.store.alerts.all():
                print(f"\n{alert.at:%Y-%m-%d %H:%M}  {alert.title}", *alert.lines, sep="\n    ", flush=True)
            report = settings.data_dir / "report.html"
            report.write_text(report_html(call(weekly_report)), encoding="utf-8")
            print(f"\nThe product owner's weekly report: {report}", flush=True)
            log.info("\nTo try other commands on this data, set GROUNDWATCH_DATA_DIR=%s", settings.data_dir)
            if serve:
                log.info("The dashboard is at %s (Ctrl-C stops it)", address)
                threads.stop_on_signals()
                threads.stop.wait()


def _clear_last_demo(settings: Settings) -> None:
    file = settings.data_dir / FILE_NAME
    if not file.exists():
        return
    with reach(settings) as owner:
        if not isinstance(owner, Parts):
            raise UsageError(
                f"`groundwatch {owner.command}` already runs on {settings.data_dir}. Stop it first."
            )
        store = owner.project.store
        if store.database.fact("role") != "demo" and store.days.between():
            raise UsageError(f"{settings.data_dir} holds data that is not the demo's. Move it first.")
        owner.close()
        file.unlink()
