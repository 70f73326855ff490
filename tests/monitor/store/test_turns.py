"""What one conversation may add to a day."""

from datetime import date

from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.store.turns import MOST_IN_SAMPLE
from tests.support.timeline import Timeline, day_of_turns, rating, turn


def probe(number, day="2026-03-02"):
    return [turn(f"{day}T12:00", id=f"{day}-{place}", conversation_id="probe") for place in range(number)]


def stored(timeline, events):
    return [each.turn.id for each in timeline.store.turns.get([event["id"] for event in events])]


def test_a_probe_hides_no_breach_and_costs_little(timeline):
    timeline.restart(alerts={"early_warning": False})
    timeline.feed(day_of_turns("2026-03-02", 240, 60))
    timeline.judge()
    events, judged = probe(1_440), 0
    for start in range(0, len(events), 60):
        timeline.feed(events[start : start + 60])
        judged += len(timeline.judge())
    assert [(alert.kind, alert.level) for alert in timeline.at("2026-03-03T01:00")] == [
        ("daily_p10", "confirmed")
    ]
    [day] = timeline.call(daily_figures)
    assert (day.turns, day.sampled, day.scored, day.p10) == (1_740, 320, 320, 0.2)
    assert judged < 120
    assert timeline.store.turns.requeue(only_failed=False, since=date(2026, 3, 2)) == 320


def test_the_same_turns_stay_whatever_the_order_restarts_and_redeliveries(timeline, tmp_path):
    events = probe(60)
    timeline.feed(events)
    (tmp_path / "other").mkdir()
    other = Timeline(tmp_path / "other")
    other.feed(events[:29:-1])
    other.judge()
    other.restart()
    other.feed(events[29::-1])
    other.redeliver(0, 45)
    assert stored(other, events) == stored(timeline, events)
    assert len(stored(other, events)) == other.call(daily_figures)[0].sampled == MOST_IN_SAMPLE
    other.store.close()


def test_the_cap_is_for_each_day_of_the_projects_zone(timeline):
    timeline.restart(timezone="Asia/Tokyo")
    timeline.feed(
        [turn(f"2026-03-02T{hour}:30", conversation_id="c") for hour in (14, 15) for _ in range(25)]
    )
    assert [(day.turns, day.sampled) for day in timeline.call(daily_figures)] == [(25, 20)] * 2


def test_a_thumbs_down_over_the_cap_is_judged_and_queued_but_not_sampled(timeline):
    events = probe(50)
    timeline.feed([event | {"rating": "down"} for event in events[:25]] + events[25:])
    timeline.feed([rating(event) for event in events[25:]])
    timeline.match_feedback()
    timeline.redeliver(0, 50)
    assert len(timeline.judge()) == 50
    [day] = timeline.call(daily_figures)
    assert (day.sampled, day.scored, day.thumbs_down) == (20, 20, 50)
    assert timeline.store.queue.lane_sizes() == {"thumbs_down": 50}
