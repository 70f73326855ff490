from itertools import permutations

import numpy as np
import pytest

from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.labeling.feedback import prune_index
from groundwatch_monitor.labeling.listing import list_queue
from tests.support.timeline import day_of_turns, moment, rating, scripted_score, turn


@pytest.fixture
def unsampled(timeline):
    timeline.restart(sample_rate=1e-9)
    return timeline


def queued(timeline):
    timeline.match_feedback()
    return [(item.turn_id, item.reason) for item in timeline.call(list_queue)]


def test_an_inline_thumbs_down_is_kept_and_a_thumbs_up_is_not(unsampled):
    unsampled.feed(
        [bad := turn(rating="👎", category="wrong", comment="It is 14 days"), good := turn(rating="up")]
    )
    [item] = unsampled.call(list_queue)
    assert (item.turn_id, item.answer, item.category, item.comment) == (
        bad["id"],
        bad["answer"],
        "wrong",
        "It is 14 days",
    )
    assert unsampled.store.turns.get([good["id"]]) == []


def test_a_thumbs_down_a_week_late_finds_its_turn_after_a_restart(unsampled):
    unsampled.feed([turn(), bad := turn(supported=2), turn()])
    unsampled.clock.advance(days=7)
    unsampled.restart()
    prune_index(unsampled.project)
    unsampled.feed([rating(bad), rating(bad)])
    assert queued(unsampled) == [(bad["id"], "thumbs_down")]
    assert [each.id for each in unsampled.judge()] == [bad["id"]]


def test_a_thumbs_down_ahead_of_its_turn_is_unmatched_until_it_comes(unsampled):
    bad = turn()
    unsampled.feed([rating(bad, comment="Wrong")])
    assert queued(unsampled) == [(bad["id"], "unmatched")]
    unsampled.feed([bad])
    assert queued(unsampled) == [(bad["id"], "thumbs_down")]


@pytest.mark.parametrize("lost_by", ["retention", "pruning"])
def test_feedback_on_an_expired_turn_is_kept(unsampled, lost_by):
    unsampled.feed([bad := turn()])
    if lost_by == "retention":
        unsampled.log[0] = None
    else:
        unsampled.clock.advance(days=15)
        prune_index(unsampled.project)
    unsampled.feed([rating(bad, comment="Wrong")])
    assert queued(unsampled) == [(bad["id"], "unmatched")]
    assert unsampled.call(list_queue)[0].comment == "Wrong"


@pytest.mark.parametrize("last", ["down", "up", None])
def test_the_latest_rating_wins_in_any_order_of_arrival(unsampled, last):
    for order in permutations(range(3)):
        about = turn()
        events = [
            about,
            rating(about, "up" if last == "down" else "down"),
            rating(about, last, "2026-03-02T14:00"),
        ]
        for place in order:
            unsampled.feed([events[place]])
            unsampled.match_feedback()
        assert ((about["id"], "thumbs_down") in queued(unsampled)) == (last == "down")
        assert bool(unsampled.store.turns.get([about["id"]])) == (last == "down")
    assert (
        len(queued(unsampled)) == unsampled.call(daily_figures)[0].thumbs_down == (6 if last == "down" else 0)
    )


def test_thumbs_downs_are_counted_and_never_move_p10(timeline):
    timeline.restart(sample_rate=0.2)
    events = day_of_turns("2026-03-02", 190, 10)
    timeline.feed(events)
    timeline.judge()
    [before] = timeline.call(daily_figures)
    timeline.restart(sample_rate=1)
    timeline.feed(
        [rating(event, category="Wrong" if place < 7 else None) for place, event in enumerate(events[-10:])]
    )
    timeline.match_feedback()
    assert timeline.judge()
    [after] = timeline.call(daily_figures)
    assert (after.sampled, after.p10, after.mean) == (before.sampled, before.p10, before.mean)
    assert (after.thumbs_down_rate, after.thumbs_down_categories) == (0.05, {"wrong": 7, "uncategorised": 3})


@pytest.mark.slow
def test_the_index_takes_under_40_bytes_a_turn(timeline):
    chance, turns = np.random.default_rng(0), 500_000
    for start in range(0, turns, 2000):
        hashes = chance.integers(0, 2**64, 2000, dtype=np.uint64)
        timeline.store.feedback.index(
            [(f"turns:{start % 7}", hashes, np.arange(start, start + 2000))], timeline.clock.now()
        )
        timeline.clock.advance(seconds=1)
    timeline.store.close()
    assert timeline.store.database.path.stat().st_size / turns < 40


def test_low_scores_are_capped_to_the_worst_of_each_day(timeline):
    timeline.restart(queue={"low_scores_per_day": 3, "random_per_week": 0})
    worst = [turn(supported=1) for _ in range(3)]
    for events in (
        [turn(supported=6) for _ in range(9)],
        worst,
        [other := turn("2026-03-03T09:00", 6), turn(supported=7)],
    ):
        timeline.feed(events)
        timeline.judge()
        items = queued(timeline)
    assert sorted(items) == sorted((event["id"], "low_score") for event in [*worst, other])


def test_a_contradiction_is_queued_whatever_the_score(timeline):
    def contradicting(each):
        score = scripted_score(each)
        return score.model_copy(
            update={"claims": [score.claims[0].model_copy(update={"verdict": "contradicted"})]}
        )

    timeline.feed([event := turn(supported=9)])
    timeline.judge(score=contradicting)
    assert queued(timeline) == [(event["id"], "contradicted")]


@pytest.mark.slow
def test_fifty_random_answers_a_week_come_in_through_the_week(timeline):
    counts = []
    for day in range(2, 10):
        timeline.clock.moment = moment(f"2026-03-{day:02}T23:59")
        timeline.feed(day_of_turns(f"2026-03-{day:02}", 60))
        timeline.judge()
        counts.append(sum(reason == "random" for _, reason in queued(timeline)))
    assert counts == [8, 15, 22, 29, 36, 43, 50, 58]
