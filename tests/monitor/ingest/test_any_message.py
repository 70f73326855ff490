"""Whatever a message holds, it is counted or rejected, and the next one is read."""

import json
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundwatch_monitor.figures.status import turns_read
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.batch import Chunk
from groundwatch_monitor.model.turn import Unreadable
from groundwatch_monitor.store.turns import Turns
from tests.support.timeline import Timeline, rating, turn

TURN_FIELDS = ["id", "conversation_id", "timestamp", "question", "answer", "contexts", "history", "tags"]
RATING_FIELDS = ["turn_id", "rating", "timestamp", "category", "comment"]
KEYS = ["text", "content", "type", "role", "question", "answer", "node", "lc", "kwargs", "metadata", "id"]
AWKWARD = ["\0", "\ud83d", "down", "nan", "²", "9" * 400, "0001-01-01T00:00+23:59", "a@example.com", 10**400]

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(AWKWARD),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS) | st.text(), inner, max_size=3)
    ),
    max_leaves=6,
)


def with_each_field_as(value: str) -> list[bytes]:
    """A turn, a rated turn and a rating for each of their fields, with this JSON in it."""
    shapes = [
        (turn, TURN_FIELDS),
        (lambda: turn(rating="down"), RATING_FIELDS),
        (lambda: rating(turn()), RATING_FIELDS),
    ]
    return [
        json.dumps(make() | {name: "VALUE"}).replace('"VALUE"', value).encode()
        for make, names in shapes
        for name in names
    ]


def assert_all_are_accounted_for(timeline, messages):
    start, last, parser = len(timeline.log), turn(), EventParser(timeline.settings)
    rejects = timeline.feed([*messages, last])
    assert [each for each in rejects if each.reason == "unexpected"] == []
    assert timeline.store.turns.get([last["id"]])
    records = timeline.log[start:]
    batch = parser.sample(Chunk("turns:0", start, len(timeline.log), records), timeline.clock.now())
    seen = {*batch.positions, *batch.feedback, *(each.position for each in rejects)}
    assert seen == set(range(start, len(timeline.log)))
    for record in records:
        with suppress(Unreadable):
            parser.turn_as_given("turns:0", record)


def run_the_other_jobs(timeline):
    timeline.match_feedback()
    timeline.judge()
    timeline.jobs.append(timeline.check_health)
    timeline.at("2026-03-03T01:00")
    assert timeline.store.turns.backlog() == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "mapping", [{}, {"question": "history && join(' ', history[].content)"}], ids=["plain", "mapped"]
)
def test_arbitrary_json_in_every_field(tmp_path, mapping):
    timeline = Timeline(tmp_path, mapping=mapping)

    @settings(max_examples=30)
    @given(st.lists(json_values, min_size=5, max_size=5))
    def feed(values):
        messages = [message for value in values for message in with_each_field_as(json.dumps(value))]
        assert_all_are_accounted_for(timeline, messages)

    with closing(timeline.store):
        feed()
        run_the_other_jobs(timeline)


def test_deep_nesting_and_long_text_in_every_field(timeline):
    nested = [
        opening * depth + '"x"' + ending * depth
        for opening, ending in [("[", "]"), ('{"content":', "}"), ('{"node":', "}")]
        for depth in (350, 900, 1400, 20_000)
    ]
    values = [*nested, json.dumps("long " * 40_000)]
    assert_all_are_accounted_for(timeline, [each for value in values for each in with_each_field_as(value)])
    run_the_other_jobs(timeline)


@pytest.mark.parametrize(("part", "method"), [(Masker, "texts"), (Turns, "add")])
def test_a_bug_that_one_message_brings_out_costs_only_that_message(timeline, monkeypatch, part, method):
    works = getattr(part, method)

    def fails_on_poison(self, items, *others):
        if "poison" in str(items):
            raise KeyError("poison")
        return works(self, items, *others)

    monkeypatch.setattr(part, method, fails_on_poison)
    first, last = turn(), turn()
    [reject] = timeline.feed([first, turn(question="poison"), last, rating(last)])
    assert (reject.position, reject.reason, reject.among) == (1, "unexpected", "sampled turns")
    assert "poison" not in reject.model_dump_json()
    assert timeline.store.turns.backlog() == 2 <= timeline.call(turns_read)
    assert list(timeline.store.feedback.thumbs_downs([last["id"]])) == [last["id"]]
