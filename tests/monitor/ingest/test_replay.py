"""Replaying and rescoring in a service's folder, while live traffic goes on."""

import json
from datetime import date, timedelta

import pytest

from groundwatch_monitor.alerts.on_call import list_alerts, list_incidents
from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.ingest.batches import store_batches
from groundwatch_monitor.ingest.replay import claim_folder, finish_replay, hold_days_open
from groundwatch_monitor.ingest.rescoring import requeue_turns
from groundwatch_monitor.model.batch import FILE_STREAM, Chunk
from tests.support.timeline import day_of_turns, turn


@pytest.fixture(autouse=True)
def _service(timeline):
    claim_folder(timeline.project, "service")
    timeline.at("2026-03-02T12:01")


def begin_replaying(timeline, events):
    """Returns the days that the replay holds."""
    days, now = {date.fromisoformat(event["timestamp"][:10]) for event in events}, timeline.clock.now()
    records = [(place, json.dumps(event).encode(), now.timestamp()) for place, event in enumerate(events)]
    chunk = Chunk(f"{FILE_STREAM}{events[0]['id']}", 0, len(records), records)
    timeline.clock.advance(seconds=1)
    timeline.call(hold_days_open, days)
    timeline.call(store_batches, [EventParser(timeline.settings).sample(chunk, now)])
    return days


def a_moment_later(timeline):
    return [
        (alert.kind, alert.mentions) for alert in timeline.at(timeline.clock.now() + timedelta(seconds=2))
    ]


def test_the_early_warning_pages_in_the_middle_of_a_replay(timeline):
    begin_replaying(timeline, day_of_turns("2026-02-20", 30))
    timeline.feed(day_of_turns("2026-03-02", 0, 20))
    timeline.judge(20)
    assert a_moment_later(timeline) == [("early_warning", True)]


def test_live_turns_are_judged_before_rescored_ones(timeline):
    timeline.feed(day_of_turns("2026-03-02", 30))
    timeline.judge()
    timeline.call(requeue_turns, False, None)
    timeline.feed(live := day_of_turns("2026-03-02", 5))
    assert {each.id for each in timeline.judge(5)} == {event["id"] for event in live}


@pytest.mark.parametrize("days", [set(), {date(2026, 2, 20)}, {date(2026, 3, 2)}])
def test_finishing_quietly_leaves_live_turns_to_the_service(timeline, days):
    timeline.feed(day_of_turns("2026-03-02", 0, 20))
    timeline.judge()
    timeline.call(finish_replay, days, False)
    assert a_moment_later(timeline) == [("early_warning", True)]


@pytest.mark.parametrize(("notify", "delivery"), [(False, "logged"), (True, "sent")])
def test_a_backfilled_breach_is_the_replays_to_tell_and_quietens_no_later_one(timeline, notify, delivery):
    days = begin_replaying(timeline, day_of_turns("2026-03-01", 0, 25))
    timeline.judge()
    assert a_moment_later(timeline) == []
    timeline.call(finish_replay, days, notify)
    a_moment_later(timeline)
    assert [(each.kind, each.delivery) for each in timeline.call(list_alerts)] == [("daily_p10", delivery)]
    assert timeline.call(list_incidents) == []
    timeline.restart(alerts={"early_warning": False})
    timeline.feed(day_of_turns("2026-03-02", 0, 25))
    timeline.judge()
    assert [alert.mentions for alert in timeline.at("2026-03-03T01:00")] == [True]


def test_a_live_day_closes_while_older_days_are_replayed(timeline):
    timeline.feed(day_of_turns("2026-03-01", 0, 25))
    timeline.judge()
    begin_replaying(timeline, day_of_turns("2026-02-20", 5))
    assert a_moment_later(timeline) == [("daily_p10", True)]


def test_a_live_day_that_a_replay_adds_to_waits_for_it_and_then_pages(timeline):
    timeline.restart(alerts={"early_warning": False})
    timeline.feed(day_of_turns("2026-03-01", 0, 25))
    days = begin_replaying(timeline, [turn("2026-03-01T12:00")])
    timeline.judge()
    assert a_moment_later(timeline) == []
    timeline.call(finish_replay, days, False)
    assert a_moment_later(timeline) == [("daily_p10", True)]


def test_a_day_that_a_stopped_service_has_yet_to_read_stays_open(timeline):
    timeline.clock.advance(days=3)
    timeline.restart()
    days = begin_replaying(timeline, day_of_turns("2026-03-03", 0, 25))
    timeline.judge()
    timeline.call(finish_replay, days, False)
    assert [day.state for day in timeline.call(daily_figures)] == ["open"]
    assert a_moment_later(timeline) == [("daily_p10", True)]


def test_recent_turns_are_watched_even_if_a_replay_brings_them_before_kafka(timeline):
    days = begin_replaying(timeline, events := day_of_turns("2026-03-02", 0, 20))
    timeline.judge()
    timeline.call(finish_replay, days, False)
    timeline.feed(events)
    assert a_moment_later(timeline) == [("early_warning", True)]


def test_the_service_closes_the_days_of_a_replay_that_was_killed(timeline):
    begin_replaying(timeline, day_of_turns("2026-03-01", 0, 25))
    timeline.judge()
    timeline.clock.advance(minutes=3)
    assert a_moment_later(timeline) == [("daily_p10", True)]
