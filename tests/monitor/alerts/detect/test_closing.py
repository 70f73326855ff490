from datetime import date, timedelta
from itertools import count, islice

import pytest

from groundwatch_monitor.alerts.on_call import list_alerts, list_incidents
from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.statistics.sampling import point_of
from tests.support.timeline import FALSE, day_of_turns, turn


@pytest.fixture(autouse=True)
def _daily_check_alone(timeline):
    timeline.restart(alerts={"early_warning": False})


def judged_day(timeline, day, good, bad=0):
    timeline.feed(day_of_turns(day, good, bad))
    timeline.judge()


def test_a_breach_is_told_once_after_the_grace_period(timeline):
    judged_day(timeline, "2026-03-01", 100)
    judged_day(timeline, "2026-03-02", 70, 30)
    assert timeline.at("2026-03-03T00:14") == []
    [alert] = timeline.at("2026-03-03T00:15")
    assert (alert.kind, alert.level, alert.at.date()) == ("daily_p10", "confirmed", date(2026, 3, 2))
    assert alert.title == "Confirmed breach on 2026-03-02: faithfulness p10 0.20 is under 0.7"
    text = "\n".join(alert.lines)
    for part in (
        "interval 0.20 to 0.20",
        "30 of 100 scored",
        "oldest first: 1.00",
        "groundwatch worst 2026-03-02",
    ):
        assert part in text
    assert FALSE not in text
    timeline.restart()
    assert timeline.at("2026-03-04T01:00") == []


def test_text_is_included_only_when_asked(timeline):
    timeline.restart(alerts={"include_text": True, "early_warning": False})
    judged_day(timeline, "2026-03-02", 70, 30)
    assert FALSE in "".join(timeline.at("2026-03-03T01:00")[0].lines)


def test_a_breach_that_chance_could_explain_is_possible(timeline):
    judged_day(timeline, "2026-03-02", 45, 5)
    assert [alert.level for alert in timeline.at("2026-03-03T01:00")] == ["possible"]


def test_exactly_the_threshold_is_healthy(timeline):
    timeline.feed([turn(supported=7) for _ in range(30)])
    timeline.judge()
    assert timeline.at("2026-03-03T01:00") == []


def test_a_day_closes_at_its_own_zones_midnight_across_a_clock_change(timeline):
    timeline.restart(timezone="Europe/Amsterdam")
    judged_day(timeline, "2026-03-29", 20, 20)
    assert timeline.at("2026-03-29T22:10") == []
    assert len(timeline.at("2026-03-29T22:15")) == 1


def test_too_few_is_said_weekly_with_a_rate_that_would_do(timeline):
    timeline.restart(sample_rate=0.01)
    for number in range(9):
        day = date(2026, 3, 2) + timedelta(days=number)
        judged_day(timeline, day, 0, 500)
        timeline.at(f"{day + timedelta(days=1)}T01:00")
    assert [(alert.kind, alert.day.day) for alert in timeline.sent] == [("health", 2), ("health", 9)]
    advised = float(timeline.sent[0].lines[-1].split()[3])
    assert 20 <= advised * 500 <= 250


def test_a_day_waits_for_kafka_and_for_the_judge(timeline):
    timeline.feed(day_of_turns("2026-03-02", 20, 20))
    assert timeline.at("2026-03-03T00:10") == []
    timeline.judge(39)
    assert timeline.at("2026-03-03T01:00", caught_up=False) == []
    assert timeline.at("2026-03-03T01:01") == []
    timeline.judge()
    assert [alert.kind for alert in timeline.at("2026-03-03T01:02")] == ["daily_p10"]


def test_after_the_wait_a_day_is_incomplete_and_is_corrected_later(timeline):
    timeline.feed(day_of_turns("2026-03-02", 20, 20))
    [alert] = timeline.at("2026-03-03T03:15")
    assert (alert.kind, "40 of 40 sampled turns still wait" in alert.lines[0]) == ("health", True)
    assert timeline.call(daily_figures)[0].state == "incomplete"
    timeline.judge()
    [alert] = timeline.at("2026-03-03T04:00")
    assert alert.title.startswith("Correction. Confirmed breach")
    assert timeline.call(daily_figures)[0].state == "closed"


def test_over_a_tenth_failed_is_incomplete(timeline):
    timeline.feed(day_of_turns("2026-03-02", 100))
    timeline.judge(11, lambda each: Score(id=each.id, status="failed", judge="scripted"))
    timeline.judge()
    assert "failed on 11 of 100" in timeline.at("2026-03-03T01:00")[0].lines[0]


def test_a_future_timestamp_closes_nothing(timeline):
    judged_day(timeline, "2026-03-02", 20, 20)
    judged_day(timeline, "2026-06-01", 20, 20)
    assert timeline.at("2026-03-02T20:00") == []


def test_late_events_send_a_follow_up_only_when_they_flip_the_day(timeline):
    judged_day(timeline, "2026-03-02", 50)
    timeline.at("2026-03-03T01:00")
    judged_day(timeline, "2026-03-02", 0, 1)
    assert timeline.at("2026-03-03T02:00") == []
    judged_day(timeline, "2026-03-02", 0, 9)
    assert ["Correction" in alert.title for alert in timeline.at("2026-03-03T03:00")] == [True]
    judged_day(timeline, "2026-03-02", 0, 9)
    assert timeline.at("2026-03-03T04:00") == []
    judged_day(timeline, "2026-03-02", 200)
    assert "no longer" in timeline.at("2026-03-03T05:00")[0].title


def test_days_missed_while_down_are_caught_up_in_one_message(timeline):
    timeline.clock.advance(days=10)
    timeline.restart()
    for day, bad in (("02", 30), ("03", 0), ("04", 30)):
        timeline.feed(day_of_turns(f"2026-03-{day}", 70, bad))
    while timeline.judge(50):
        timeline.at("2026-03-12T00:30")
    [summary] = timeline.sent
    assert [
        day in summary.title + summary.lines[-1] for day in ("2026-03-02", "2026-03-03", "2026-03-04")
    ] == [
        True,
        False,
        True,
    ]
    assert [(alert.day.day, alert.delivery) for alert in timeline.call(list_alerts)] == [
        (2, "sent"),
        (4, "sent"),
    ]


def turns_within(rate, number, supported=10, sampled=True):
    """Turns that are all in the sample at this rate, or all outside it."""
    ids = (f"{rate}-{supported}-{place}" for place in count())
    chosen = (each for each in ids if (point_of(each) < rate) == sampled)
    return [turn(supported=supported, id=each) for each in islice(chosen, number)]


def confirm_breach_then_lower_the_rate(timeline, events, rate):
    timeline.feed(events)
    timeline.judge()
    assert [alert.level for alert in timeline.at("2026-03-03T01:00")] == ["confirmed"]
    timeline.restart(sample_rate=rate)


def test_a_late_turn_at_a_lower_rate_leaves_a_closed_day_as_it_was(timeline):
    confirm_breach_then_lower_the_rate(timeline, day_of_turns("2026-03-02", 70, 30), 0.01)
    for late in turns_within(0.01, 2):
        timeline.feed([late])
        assert timeline.at(timeline.clock.now() + timedelta(minutes=1)) == []
        timeline.judge()
        assert timeline.at(timeline.clock.now() + timedelta(minutes=1)) == []
    [day] = timeline.call(daily_figures)
    assert (day.sample_rate, day.scored, day.p10, day.breached) == (1, 102, 0.2, True)
    assert timeline.store.days.unsettled() == []


@pytest.mark.parametrize(("late", "withdrawn"), [(6, False), (25, False), (60, True)])
def test_a_thinner_sample_withdraws_a_breach_only_if_it_is_clearly_healthy(timeline, late, withdrawn):
    events = turns_within(0.1, 20, sampled=False) + turns_within(0.1, 20, supported=2, sampled=False)
    confirm_breach_then_lower_the_rate(timeline, events, 0.1)
    timeline.feed(turns_within(0.1, late))
    timeline.judge()
    assert bool(timeline.at("2026-03-03T02:00")) == withdrawn
    assert timeline.store.alerts.has("correction:2026-03-02:False") == withdrawn
    assert timeline.call(daily_figures)[0].scored == late
    assert bool(timeline.call(list_incidents)[0].resolved_at) == withdrawn


def test_a_day_on_which_the_judge_failed_withdraws_no_breach(timeline):
    confirm_breach_then_lower_the_rate(timeline, day_of_turns("2026-03-02", 10, 10), 1)
    timeline.feed(day_of_turns("2026-03-02", 130))
    timeline.judge(30, lambda each: Score(id=each.id, status="failed", judge="scripted"))
    timeline.judge()
    assert timeline.at("2026-03-03T02:00") == []
    assert not timeline.call(daily_figures)[0].breached
