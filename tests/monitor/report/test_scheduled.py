import threading
from zoneinfo import ZoneInfo

import pytest

from groundwatch_dashboards.reports import report_html, report_markdown
from groundwatch_monitor.golden.sets import freeze, import_questions
from groundwatch_monitor.judges.build import build_judge
from groundwatch_monitor.model.question import GoldenQuestion
from groundwatch_monitor.report.scheduled import run_due_jobs
from groundwatch_monitor.report.weekly import weekly_report
from groundwatch_monitor.settings.schedule import is_due
from tests.support.loopback import Loopback, Reply
from tests.support.timeline import FALSE, TRUE, day_of_turns, moment, turn


class Assistant(Loopback):
    broken = "nothing"

    def respond(self, request):
        question = request.body["question"]
        return Reply(
            200,
            {
                "answer": TRUE,
                "contexts": [{"id": "other" if self.broken in question else "right", "text": TRUE}],
            },
        )


def questions(topic, count):
    return [
        GoldenQuestion(
            id=f"{topic}{n}", question=f"{topic} {n}?", relevant_ids=["right"], tags={"topic": topic}
        )
        for n in range(count)
    ]


@pytest.fixture
def assistant(timeline, llm):
    with Assistant() as server:
        timeline.restart(assistant={"url": server.url}, judge={"kind": "claude"})
        judge = build_judge(timeline.settings, timeline.store.spend)
        timeline.jobs = [lambda: run_due_jobs(timeline.project, timeline.call, judge, threading.Event())]
        timeline.call(import_questions, questions("invoices", 10) + questions("returns", 10))
        timeline.call(freeze)
        assert timeline.at("2026-03-01T12:00") == []
        yield server


def test_a_damaged_slice_alerts_and_the_report_blames_retrieval(timeline, assistant):
    [notice] = timeline.at("2026-03-02T08:00")
    assert notice.title.startswith("Weekly report")
    assistant.broken = "invoices"
    assert timeline.at("2026-03-09T05:59") == []
    [alert] = timeline.at("2026-03-09T06:00")
    assert (alert.kind, alert.title) == ("benchmark", "Benchmark: recall@5 1.00 → 0.00 on topic=invoices")
    assert "invoices0" in alert.lines[1]
    [notice] = timeline.at("2026-03-09T08:00")
    assert "The half to fix is retrieval." in " ".join(notice.lines)
    assert "Fix retrieval on topic=invoices" in report_markdown(timeline.call(weekly_report))


def test_missed_weeks_run_once(timeline, assistant):
    timeline.at("2026-03-25T12:00")
    timeline.at("2026-03-25T12:01")
    assert len(timeline.store.runs.summaries()) == 1


def test_the_working_set_runs_too_and_is_compared_on_shared_questions(timeline, assistant):
    timeline.call(import_questions, questions("hours", 6))
    timeline.at("2026-03-02T06:00")
    assert len(assistant.requests) == 26
    timeline.call(import_questions, questions("hours", 9))
    assistant.broken = "hours"
    [alert] = [each for each in timeline.at("2026-03-09T06:00") if not each.notice]
    assert "on golden set working" in alert.lines[0]
    assert "and 1 more." in alert.lines[1]


def test_a_run_that_cannot_finish_alerts(timeline, assistant):
    assistant.script.extend([Reply(503, "down")] * 20)
    [alert] = timeline.at("2026-03-02T06:00")
    assert ("could not finish" in alert.title, "HTTP 503" in alert.lines[0]) == (True, True)


@pytest.mark.parametrize("weekday", ["1", "mon", "1-2"])
def test_weekday_one_is_monday(weekday):
    def due(now):
        return is_due(f"0 9 * * {weekday}", moment("2026-03-01T00:00"), moment(now), ZoneInfo("UTC"))

    assert (due("2026-03-02T08:59"), due("2026-03-02T09:00")) == (False, True)


def test_a_time_that_the_clocks_pass_twice_comes_once():
    london = ZoneInfo("Europe/London")
    assert is_due("30 1 * * *", moment("2026-10-24T12:00"), moment("2026-10-25T00:30"), london)
    assert not is_due("30 1 * * *", moment("2026-10-25T00:30"), moment("2026-10-25T01:45"), london)


def test_without_a_benchmark_the_report_gives_trends_and_the_missing_step(timeline):
    hostile = "<b>[x](https://a.example) | @team"
    timeline.feed(
        day_of_turns("2026-02-10", 40)
        + day_of_turns("2026-03-01", 30, 9)
        + [turn("2026-03-01T13:00", 0, question=hostile)]
    )
    timeline.judge()
    report = timeline.call(weekly_report)
    assert (report.state, [week.p10 for week in report.weeks]) == ("needs attention", [1, None, 0.2])
    html, markdown = report_html(report), report_markdown(report)
    for text in (html, markdown):
        assert all(
            part in text for part in ("25% of answers strayed", "build a golden set", "assistant.url", FALSE)
        )
        assert not any(part in text for part in ("<b>[x]", "<script", "<link"))
    assert not any(part in markdown for part in ("[x](", "@team", "https://"))


@pytest.mark.slow
def test_with_nightly_runs_the_report_still_compares_with_last_week(timeline, assistant):
    timeline.restart(benchmark={"schedule": "0 2 * * *"})
    for day in range(2, 12):
        assistant.broken = "invoices" if day >= 7 else "nothing"
        timeline.at(f"2026-03-{day:02}T02:00")
    section = timeline.call(weekly_report).benchmark
    assert section.baseline.at == moment("2026-03-04T02:00")
    assert "recall@5 1.00 → 0.00 on topic=invoices" in section.verdict
