"""Timelines of early warnings and incidents."""

from datetime import timedelta
from itertools import count
from random import Random

import pytest

from groundwatch_monitor.alerts.delivery.heartbeat import send_heartbeat
from groundwatch_monitor.alerts.on_call import list_incidents, resolve_incident, silence
from groundwatch_monitor.figures.daily import worst_slices
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.project.live import JudgeStatus
from tests.support.loopback import Loopback
from tests.support.timeline import TRUE, moment, scripted_score, turn

_users = count()


def hours(timeline, length, make=None, bad_every=25, per_hour=50, score=scripted_score):
    """Steady traffic, judged and looked at every hour. Returns what was sent."""
    sent = []
    for _ in range(length):
        now = timeline.clock.now()
        moments = [now + timedelta(hours=place / per_hour) for place in range(per_hour)]
        usual = [turn(at, 2 if (place + 1) % bad_every == 0 else 10) for place, at in enumerate(moments)]
        timeline.clock.advance(hours=1)
        timeline.feed([make(event) for event in usual] if make else usual)
        timeline.judge(score=score)
        sent += timeline.at(timeline.clock.now())
    return sent


def tagged(**tags):
    return lambda event: event | {"tags": tags | {"user": f"u{next(_users)}"}}


@pytest.mark.slow
def test_a_bad_release_is_one_thread(timeline):
    assert hours(timeline, 9, tagged(prompt_version="v12")) == []
    [warning] = hours(timeline, 1, tagged(prompt_version="v13"), bad_every=3)
    assert (warning.kind, warning.mentions, warning.path) == ("early_warning", True, "/incidents/1")
    text = "\n".join(warning.lines)
    assert all(
        part in text
        for part in ("began around Mon 0", "prompt_version=v13: 3", "cause: generation", "resolves when")
    )
    assert "user=" not in text
    updates = hours(timeline, 40, tagged(prompt_version="v13"), bad_every=3)
    assert [(each.kind, each.mentions) for each in updates] == [("daily_p10", False)] * 2
    [end] = hours(timeline, 3, tagged(prompt_version="v12"))
    assert "Incident 1 is resolved" in end.title
    assert timeline.threads == [None] + ["message-1"] * 3
    assert [incident.suspect for incident in timeline.call(list_incidents)] == [("prompt_version", "v13")]
    assert len(timeline.store.database.fact("watch")) < 2000


def test_evidence_is_kept_across_midnight_and_a_restart(timeline):
    timeline.clock.advance(hours=22)
    hours(timeline, 1)
    assert hours(timeline, 1, bad_every=1, per_hour=4) == []
    timeline.restart()
    hours(timeline, 1, bad_every=1, per_hour=4)
    assert [each.at.isoformat() for each in timeline.store.alerts.all() if each.kind == "early_warning"] == [
        "2026-03-03T00:30:00+00:00"
    ]


def test_one_long_bad_conversation_pages_nobody(timeline):
    hours(timeline, 2)
    assert hours(timeline, 3, lambda event: event | {"conversation_id": "long"}, bad_every=1) == []


@pytest.mark.parametrize("contexts", [[], ["Tyres are inflated to four bar."]])
def test_empty_or_off_topic_contexts_blame_retrieval(timeline, contexts):
    hours(timeline, 2)
    [warning] = hours(
        timeline, 1, lambda event: event | {"contexts": contexts, "answer": "Returns earn a voucher."}
    )
    assert "Likelier cause: retrieval" in "".join(warning.lines)


def test_a_slice_alerts_once_when_the_total_hides_it(timeline):
    places = count()

    def rare_topic_fails(event):
        topic = "invoices" if next(places) % 25 == 24 else "other"
        return event | {"tags": {"topic": topic, "team": f"{topic} team"}}

    [warning] = hours(timeline, 12, rare_topic_fails)
    assert "on topic=invoices" in warning.title
    [escalation] = hours(timeline, 1, rare_topic_fails, bad_every=2)
    assert (escalation.incident, escalation.mentions, " on " in escalation.title) == (1, True, False)


@pytest.mark.parametrize("ids_first", [True, False])
def test_ids_in_a_list_of_tags_do_not_crowd_out_a_release(timeline, ids_first):
    places = count()

    def listed(event):
        release = ["v13" if next(places) % 25 == 24 and timeline.clock.now().hour > 1 else "v12"]
        ids = [f"{kind}:{next(_users)}" for kind in ("session", "request", "trace", "span")]
        return event | {"tags": ids + release if ids_first else release + ids}

    assert hours(timeline, 1, listed) == []
    [warning] = hours(timeline, 1, listed, per_hour=300)
    assert "on v13=true" in warning.title
    assert timeline.store.database.fact("watch").count('"true"') <= 400


def test_a_tag_that_held_ids_for_a_while_is_watched_again_the_next_day(timeline):
    timeline.clock.advance(hours=22)
    hours(timeline, 1, lambda event: event | {"tags": {"release": event["id"]}}, per_hour=110)
    timeline.clock.advance(hours=1)
    places = count()

    def mended(event):
        return event | {"tags": {"release": "v13" if next(places) % 25 == 24 else "v12"}}

    [warning] = hours(timeline, 1, mended, per_hour=300)
    assert "on release=v13" in warning.title


def test_one_session_is_not_among_the_worst_slices(timeline):
    timeline.feed([turn(supported=2, conversation_id="c", tags=["v13", "session:c"]) for _ in range(10)])
    timeline.feed([turn(tags=["v13"])])
    timeline.judge()
    day = timeline.project.today()
    assert [each.tag for each in timeline.call(worst_slices, day, day)] == ["v13"]


def test_a_problem_that_returns_reopens_its_incident_and_does_not_flap(timeline):
    for _ in range(4):
        hours(timeline, 1, bad_every=2)
        hours(timeline, 3)
    assert [each.notice for each in timeline.sent].count(True) == 1
    assert [(each.id, each.reopened, each.resolved_at) for each in timeline.call(list_incidents)] == [
        (1, 1, None)
    ]


@pytest.mark.slow
def test_a_slight_breach_that_lasts_is_one_incident(timeline):
    sent = hours(timeline, 24 * 3 + 1, bad_every=8, per_hour=8)
    assert [(each.kind, each.incident) for each in sent] == [("daily_p10", 1)] * 3
    hours(timeline, 24, per_hour=8)
    assert timeline.call(list_incidents)[0].resolved_at


def test_a_silence_holds_alerts_back_and_ends(timeline):
    timeline.call(silence, timedelta(hours=3), None, "first")
    assert hours(timeline, 2, bad_every=2) == []
    assert [each.delivery for each in timeline.store.alerts.all()] == ["silenced"]
    assert [each.mentions for each in hours(timeline, 1, bad_every=2)] == [True]


def test_what_came_and_went_during_a_silence_is_never_sent(timeline):
    timeline.call(silence, timedelta(hours=6), None, "first")
    assert hours(timeline, 1, bad_every=2) + hours(timeline, 8) == []
    assert [each.delivery for each in timeline.store.alerts.all()] == ["silenced"] * 2


@pytest.mark.parametrize("by_hand", [True, False])
def test_an_incidents_silence_ends_with_it(timeline, by_hand):
    hours(timeline, 1, bad_every=2)
    timeline.call(silence, timedelta(hours=24), 1, "first")
    if by_hand:
        timeline.call(resolve_incident, 1, "first")
    assert ["resolved" in each.title for each in hours(timeline, 1 if by_hand else 3)] == [True]
    with pytest.raises(UsageError, match="is resolved"):
        timeline.call(silence, timedelta(hours=24), 1, "first")
    assert [(each.incident, each.mentions) for each in hours(timeline, 1, bad_every=2)] == [(1, True)]


@pytest.mark.parametrize(("ended", "left"), [(None, 1), (1, None)])
def test_ending_one_silence_leaves_the_others(timeline, ended, left):
    hours(timeline, 1, bad_every=2)
    timeline.call(silence, timedelta(hours=24), 1, "first")
    timeline.call(silence, timedelta(hours=2), None, "second")
    timeline.call(silence, timedelta(), ended, "second")
    assert [each.incident for each in timeline.store.incidents.silences(timeline.clock.now())] == [left]


@pytest.mark.parametrize("status", ["no_claims", "no_context", "failed"])
@pytest.mark.slow
def test_a_jump_in_unscored_turns_alerts_and_a_usual_share_does_not(timeline, status):
    chance = Random(1)

    def unscored(share):
        return lambda each: (
            Score(id=each.id, status=status, judge="scripted")
            if chance.random() < share
            else scripted_score(each)
        )

    assert hours(timeline, 10, score=unscored(0.3)) == []
    [alert] = hours(timeline, 1, score=unscored(1))
    assert (alert.kind, status in alert.title) == ("health", True)
    assert ["resolved" in each.title for each in hours(timeline, 8, score=unscored(0.3))] == [True]


def test_resolving_by_hand_accepts_a_new_normal(timeline):
    places = count()

    def half_refused(event):
        return event | {"answer": "Sorry!" if next(places) % 2 else TRUE}

    hours(timeline, 4)
    assert len(hours(timeline, 2, half_refused)) == 1
    timeline.call(resolve_incident, 1, "first")
    assert ["closed by first" in each.title for each in hours(timeline, 10, half_refused)] == [True]


@pytest.fixture
def watched(timeline):
    timeline.jobs = [timeline.check_health]
    return timeline


def idle(timeline, length, **options):
    return [
        alert
        for _ in range(length)
        for alert in timeline.at(timeline.clock.now() + timedelta(hours=1), **options)
    ]


def test_no_traffic_alerts_once_and_resolves(watched):
    hours(watched, 3)
    assert [each.title for each in idle(watched, 5)] == ["No traffic: no turn has arrived for 60 minutes"]
    watched.restart()
    assert watched.at(watched.clock.now()) == []
    assert ["resolved" in each.title for each in hours(watched, 1)] == [True]


@pytest.mark.slow
def test_a_night_as_quiet_as_the_last_is_no_outage(watched):
    def busy_until(end):
        while watched.clock.now() < moment(end):
            watched.feed([turn() for _ in range(15)])
            watched.at(watched.clock.now() + timedelta(minutes=15))

    busy_until("2026-03-02T04:15")
    idle(watched, 20)
    busy_until("2026-03-03T04:00")
    assert idle(watched, 20) == []
    assert len(idle(watched, 3)) == 1


def test_lag_alerts_instead_of_no_traffic(watched):
    hours(watched, 2)
    assert [each.title for each in idle(watched, 3, caught_up=False)] == [
        "groundwatch is 60 minutes behind on Kafka"
    ]


def test_a_backlog_alerts_with_the_outage(watched):
    watched.feed([turn()])
    watched.parts.get(JudgeStatus).record("claude", "Anthropic refused the key")
    [alert] = watched.at("2026-03-02T00:31")
    assert (alert.title, alert.lines[0]) == (
        "The judge is 31 minutes behind, with 1 turn waiting",
        "Anthropic refused the key",
    )


def test_a_jump_in_unreadable_messages_alerts(watched):
    hours(watched, 3)
    [alert] = hours(watched, 3, lambda event: {"reply": "A."} if event["id"][-1] < "5" else event)
    assert "no_answer" in alert.lines[0]
    assert ["resolved" in each.title for each in hours(watched, 2)] == [True]


@pytest.mark.slow
def test_a_backfill_is_one_message_in_event_order(timeline):
    timeline.jobs = []
    hours(timeline, 24, per_hour=10)
    hours(timeline, 24, per_hour=10, bad_every=2)
    hours(timeline, 49, per_hour=10)
    timeline.jobs = [timeline.close_due_days]
    [summary] = timeline.at(timeline.clock.now())
    assert (summary.title.startswith("Confirmed breach on 2026-03-03"), summary.mentions) == (True, True)
    assert [(each.kind, each.at.day, each.notice) for each in timeline.store.alerts.all()] == [
        ("early_warning", 3, False),
        ("daily_p10", 3, False),
        ("early_warning", 4, True),
    ]


def test_a_heartbeat_means_that_kafka_is_being_read(timeline):
    def beats():
        before = len(outside.requests)
        send_heartbeat(timeline.store, timeline.settings, timeline.progress)
        return [request.path for request in outside.requests[before:]] == ["/ping"]

    with Loopback() as outside:
        timeline.restart(alerts={"heartbeat_url": f"{outside.url}/ping"})
        assert not beats(), "it has only started"
        timeline.progress.record(None, 1)
        assert not beats(), "it has not got past a waiting message"
        timeline.progress.record(timeline.clock.now(), 0)
        assert beats()
        timeline.clock.advance(minutes=3)
        assert not beats(), "reading has stalled"
        timeline.progress.record(None, 500)
        assert beats()
        timeline.clock.advance(hours=1)
        timeline.progress.record(None, 50_000)
        assert not beats(), "it is far behind"
