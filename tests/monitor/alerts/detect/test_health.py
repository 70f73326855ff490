"""Timelines in which the sample stops seeing the traffic."""

from datetime import timedelta
from itertools import count

import pytest

from groundwatch_monitor.alerts.on_call import list_incidents, resolve_incident
from tests.support.timeline import rating, turn

_numbers = count()


@pytest.fixture
def watched(timeline):
    timeline.restart(sample_rate=0.01, alerts={"backlog_minutes": 10**6, "quiet_minutes": 10**6})
    timeline.jobs = [timeline.check_health]
    return timeline


def turns(how_many, **fields):
    return [turn(id=f"m{next(_numbers)}", **fields) for _ in range(how_many)]


def after(timeline, events, minutes=15):
    timeline.clock.advance(minutes=minutes)
    timeline.feed(events)
    return timeline.at(timeline.clock.now())


@pytest.mark.parametrize(
    ("fault", "reason"), [({"answer": {"value": "Yes."}}, "bad_answer"), ({"tags": 7}, "bad_tags")]
)
def test_a_fault_that_only_sampled_turns_show_pages_and_resolves(watched, fault, reason):
    assert after(watched, turns(4000)) == []
    [alert] = after(watched, turns(4000, **fault))
    assert alert.title.startswith("A jump in unreadable sampled turns: 100")
    assert (alert.mentions, reason in alert.lines[0]) == (True, True)
    assert after(watched, turns(4000)) == []
    assert ["resolved" in each.title for each in after(watched, turns(4000))] == [True]


def test_unreadable_ratings_are_measured_against_ratings(watched):
    rated = turns(2000)
    [alert] = after(watched, rated + [rating(each, 2) for each in rated[:25]])
    assert alert.title.startswith("A jump in unreadable ratings: 100")


def test_a_fault_in_thin_traffic_adds_up_across_a_restart(watched):
    assert after(watched, turns(10) + [b"junk"] * 10) == []
    watched.restart()
    [alert] = after(watched, turns(10) + [b"junk"] * 10, minutes=600)
    assert alert.title.startswith("A jump in unreadable messages: 50")


def test_rare_faults_and_redelivered_ones_page_nobody(watched):
    assert after(watched, turns(1000) + [b"junk"] * 30) == []
    watched.redeliver(1000, 1030)
    assert watched.at(watched.clock.now()) == []


def test_after_a_mended_incident_is_resolved_only_new_messages_page(watched):
    assert len(after(watched, turns(100) + [b"junk"] * 100)) == 1
    watched.call(resolve_incident, 1, "first")
    watched.restart()
    assert ["closed by first" in each.title for each in after(watched, turns(100), minutes=1)] == [True]
    [again] = after(watched, [b"junk"] * 30, minutes=1)
    assert (again.incident, again.mentions, "not_json 30." in again.lines[0]) == (1, True, True)


def test_a_lasting_fault_is_usual_only_once_someone_accepts_it(watched):
    def mixed_traffic():
        return [alert for _ in range(4) for alert in after(watched, turns(70) + [b"junk"] * 30)]

    assert len(mixed_traffic()) == 1
    assert watched.call(list_incidents)[0].resolved_at is None
    watched.call(resolve_incident, 1, "first")
    assert ["closed by first" in each.title for each in mixed_traffic()] == [True]
    assert [each.mentions for each in after(watched, [b"junk"] * 100)] == [True]


def test_a_long_fault_that_was_mended_hides_no_later_one(watched):
    for _ in range(6):
        after(watched, [b"junk"] * 50)
    for _ in range(3):
        after(watched, turns(50))
    after(watched, turns(70) + [b"junk"] * 30)
    assert [each.notice for each in watched.sent] == [False, True, False]


@pytest.mark.parametrize("ids", [["default"], ["web", "ios", "android"]])
def test_constant_conversation_ids_page_in_place_of_advice_on_the_rate(watched, ids):
    watched.jobs.append(watched.close_due_days)
    assert after(watched, turns(50)) == []
    [alert] = after(watched, [each for name in ids for each in turns(1200 // len(ids), conversation_id=name)])
    assert alert.title.startswith(f"The last 1,200 turns came from only {len(ids)} conversation")
    assert (alert.mentions, "conversation_id" in alert.lines[0]) == (True, True)
    watched.judge()
    assert watched.at("2026-03-03T01:00") == []
    assert watched.store.days.last_closed() == watched.project.today() - timedelta(days=1)
    assert ["resolved" in each.title for each in after(watched, turns(50))] == [True]


def test_a_constant_id_in_thin_traffic_pages_after_a_day(watched):
    assert after(watched, turns(150, conversation_id="default")) == []
    assert len(after(watched, turns(150, conversation_id="default"), minutes=24 * 60)) == 1


def test_a_probe_that_is_alone_at_night_pages_nobody(watched):
    for _ in range(2):
        assert after(watched, turns(720, conversation_id="probe"), minutes=720) == []
        assert after(watched, turns(720, conversation_id="probe") + turns(30), minutes=720) == []
