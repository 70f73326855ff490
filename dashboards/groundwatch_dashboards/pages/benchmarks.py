"""Benchmark runs and the weekly report."""

from datetime import date, timedelta
from typing import Literal

from fastapi import APIRouter, Request, Response

from groundwatch_dashboards.current import (
    CurrentJudge,
    CurrentProject,
    CurrentSettings,
    CurrentStore,
)
from groundwatch_dashboards.rendering import page, svg
from groundwatch_dashboards.reports import report_html, report_markdown, weeks_chart
from groundwatch_monitor.benchmark.storage import get_run
from groundwatch_monitor.report.benchmark import read_run
from groundwatch_monitor.report.weekly import weekly_figures, weekly_report

router = APIRouter()
RESULTS_SHOWN = 25


@router.get("/runs")
def runs(request: Request, store: CurrentStore) -> Response:
    return page(request, "runs.html", runs=store.runs.summaries()[:100])


@router.get("/runs/{run_id}")
def one_run(request: Request, store: CurrentStore, settings: CurrentSettings, run_id: str) -> Response:
    run = get_run(store, run_id)
    failing = [
        each
        for each in run.results
        if each.error or each.unsupported_claims or each.metrics.get("recall@5") == 0
    ]
    return page(
        request, "run.html", benchmark=read_run(store, settings, run), failing=failing, shown=RESULTS_SHOWN
    )


@router.get("/report")
def report(
    request: Request,
    project: CurrentProject,
    judge: CurrentJudge,
    until: date | None = None,
    download: Literal["html", "md"] | None = None,
) -> Response:
    found = weekly_report(project, judge, until)
    if download:
        attachment = {"Content-Disposition": f'attachment; filename="report-{found.last_day}.{download}"'}
        return Response(
            report_html(found) if download == "html" else report_markdown(found), headers=attachment
        )
    chart = {narrow: f"/report/weeks.svg?until={found.last_day}&narrow={narrow}" for narrow in (False, True)}
    return page(request, "report_page.html", report=found, chart=chart, until=until, week=timedelta(days=7))


@router.get("/report/weeks.svg")
def weeks(store: CurrentStore, settings: CurrentSettings, until: date, narrow: bool = False) -> Response:
    return svg(weeks_chart(weekly_figures(store, settings, until), settings.threshold, narrow))
