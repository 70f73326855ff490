from datetime import date

import pytest

from groundwatch_monitor.figures.daily import daily_figures, slice_figures
from groundwatch_monitor.figures.status import unreadable_messages
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.statistics.sampling import point_of
from tests.support.timeline import day_of_turns, moment, scripted_score, turn


def failed(each):
    return Score(id=each.id, status="failed", judge="scripted", reason="the model refused")


def test_daily_figures_count_every_status(timeline):
    timeline.feed([turn(supported=7), turn(supported=10), turn(answer="Hello!")])
    timeline.judge()
    timeline.feed([turn()])
    timeline.judge(score=failed)
    timeline.feed([turn()])
    [day] = timeline.call(daily_figures)
    assert (day.turns, day.sampled, day.scored, day.no_claims, day.failed, day.pending) == (5, 5, 2, 1, 1, 1)
    assert (day.p10, day.mean, day.breached, day.judges) == (0.7, 0.85, False, ["scripted"])


def test_figures_for_each_tag_value(timeline):
    timeline.feed(
        day_of_turns("2026-03-02", 3, tags={"topic": "a"})
        + day_of_turns("2026-03-02", 0, 2, tags={"topic": "b'"})
    )
    timeline.feed([turn()])
    timeline.judge()
    assert [(row.value, row.scored, row.p10) for row in timeline.call(slice_figures, "topic")] == [
        ("a", 3, 1),
        ("b'", 2, 0.2),
    ]


def test_days_follow_the_time_zone_even_when_it_changes(timeline):
    timeline.feed([turn("2026-03-02T18:20"), turn("2026-03-02T18:40")])
    assert [(day.date.day, day.sampled) for day in timeline.call(daily_figures)] == [(2, 2)]
    timeline.restart(timezone="Asia/Kolkata")
    assert [(day.date.day, day.turns, day.sampled) for day in timeline.call(daily_figures)] == [
        (2, 1, 1),
        (3, 1, 1),
    ]


def test_delivery_twice_changes_nothing(timeline):
    timeline.feed([turn(), b"junk", turn(timestamp=None), turn()])
    timeline.judge()
    before = timeline.call(daily_figures), timeline.call(unreadable_messages, date(2026, 3, 1))
    timeline.restart()
    timeline.redeliver(1, 3)
    timeline.redeliver(0, 4)
    assert timeline.store.turns.backlog() == 0
    assert (
        timeline.call(daily_figures),
        timeline.call(unreadable_messages, date(2026, 3, 1)),
    ) == before


def test_a_repeated_id_with_other_content_is_reported_and_the_first_kept(timeline):
    rejects = timeline.feed(
        [turn(id="a", answer="First."), turn(id="a", answer="First."), turn(id="a", answer="Other.")]
    )
    assert [(reject.position, reject.reason) for reject in rejects] == [(2, "repeated_id")]
    assert timeline.store.turns.get(["a"])[0].turn.answer == "First."


def test_a_wrong_mapping_keeps_100_excerpts_a_reason_a_day(timeline):
    for _ in range(2):
        timeline.feed([{"reply": "A."}] * 80 + [b"junk"])
    timeline.clock.advance(days=1)
    timeline.feed([{"reply": "A."}])
    found = timeline.call(unreadable_messages, date(2026, 3, 1))
    assert found.counts == {"no_answer": 161, "not_json": 2}
    assert len(found.excerpts) == 100 + 2 + 1


def test_a_day_with_mixed_rates_is_computed_at_the_lowest(timeline):
    events = day_of_turns("2026-03-02", 400)
    timeline.feed(events[:200])
    timeline.restart(sample_rate=0.1)
    timeline.feed(events[200:])
    [day] = timeline.call(daily_figures)
    assert (day.sample_rate, day.sampled) == (0.1, sum(point_of(event["id"]) < 0.1 for event in events))
    timeline.restart(sample_rate=1)
    timeline.redeliver(0, 400)
    assert [(day.sampled, day.turns) for day in timeline.call(daily_figures)] == [(400, 400)]


def test_today_is_judged_first_and_in_hash_order(timeline):
    timeline.clock.moment = moment("2026-03-02T13:00")
    timeline.feed([event for day in ("01", "03", "02") for event in day_of_turns(f"2026-03-{day}", 5)])
    order = timeline.judge()
    assert [each.timestamp.day for each in order] == [2] * 5 + [1] * 5 + [3] * 5
    assert order[:5] == sorted(order[:5], key=lambda each: point_of(each.conversation_id))


def test_rescoring_replaces_scores_but_never_with_a_failure(timeline):
    timeline.feed([turn()])
    timeline.judge()
    timeline.feed([turn()])
    timeline.judge(score=failed)
    assert timeline.store.turns.requeue(only_failed=True, since=None) == 1
    timeline.judge(score=lambda each: scripted_score(each, "newer"))
    assert timeline.store.turns.requeue(only_failed=False, since=date(2026, 3, 2)) == 2
    timeline.judge(score=failed)
    [day] = timeline.call(daily_figures)
    assert (day.scored, day.judges) == (2, ["newer", "scripted"])


def test_a_folder_from_a_newer_version_is_refused_untouched(timeline):
    timeline.store.database.set_fact("format", "999")
    timeline.store.close()
    before = timeline.store.database.path.read_bytes()
    with pytest.raises(UsageError, match="newer groundwatch"):
        timeline.restart()
    assert timeline.store.database.path.read_bytes() == before


def test_trimming_frees_cached_blocks_and_leaves_no_limit(timeline):
    database = timeline.store.database
    cached = "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'BASE_TABLE'"
    database.write("CREATE TABLE noise AS SELECT hash(n) AS value FROM range(3_000_000) numbers(n)")
    database.rows("CHECKPOINT store")
    database.value("SELECT sum(value) FROM noise")
    assert database.value(cached) > 16 * 2**20
    database.trim_cache(keep=4 * 2**20)
    assert database.value(cached) <= 4 * 2**20
    assert database.value("SELECT len(list(value)) FROM noise") == 3_000_000


def test_the_judge_is_woken_once_new_turns_are_committed(timeline):
    wakings = []
    timeline.store.turns.when_pending(lambda: wakings.append(timeline.store.turns.backlog()))
    with timeline.store.transaction():
        timeline.feed([turn()])
        assert wakings == []
    assert wakings == [1]
