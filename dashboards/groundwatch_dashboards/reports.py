"""The weekly report as one self-contained HTML file or as Markdown, and the gate's summary."""

import base64
from importlib.resources import files
from itertools import pairwise

from groundwatch_dashboards.templating import templates
from groundwatch_monitor.benchmark.gate import Gate
from groundwatch_monitor.figures.daily import PeriodFigures
from groundwatch_monitor.model.run import Run
from groundwatch_monitor.report.weekly import Report


def report_html(report: Report) -> str:
    return templates.get_template("report_file.html").render(
        report=report,
        threshold=report.threshold,
        style=files("groundwatch_dashboards").joinpath("static/site.css").read_text(encoding="utf-8"),
        chart={
            narrow: _data_url(weeks_chart(report.weeks, report.threshold, narrow)) for narrow in (False, True)
        },
    )


def report_markdown(report: Report) -> str:
    return templates.get_template("report.md").render(report=report)


def gate_markdown(gate: Gate, run: Run, baseline: Run | None) -> str:
    questions = {result.id: result.question for result in run.results}
    return templates.get_template("gate.md").render(
        gate=gate, run=run, baseline=baseline, questions=questions
    )


def weeks_chart(weeks: list[PeriodFigures], threshold: float, narrow: bool) -> str:
    from groundwatch_dashboards.charts import trend_chart  # Matplotlib is slow to import

    annotations = [
        (new.last_day, "new judge")
        for old, new in pairwise(weeks)
        if old.judges and set(new.judges) - set(old.judges)
    ]
    return trend_chart([(week.last_day, week) for week in weeks], annotations, threshold, narrow)


def _data_url(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
