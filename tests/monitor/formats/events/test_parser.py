import json

import pytest

from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.formats.events.suggest import suggest_mapping
from groundwatch_monitor.model.batch import Chunk
from groundwatch_monitor.model.turn import Context
from groundwatch_monitor.settings.schema import Settings
from tests.support.timeline import moment

NOW = moment("2026-03-02T12:00")
CLEAN = {"id": "7", "timestamp": "2026-03-01T09:30:00Z", "question": "Q?", "answer": "A.", "contexts": ["C."]}


def sample(*events, **settings):
    records = [
        (place, event if isinstance(event, bytes) else json.dumps(event).encode(), NOW.timestamp())
        for place, event in enumerate(events)
    ]
    return EventParser(Settings(**{"sample_rate": 1} | settings)).sample(
        Chunk("chat:3", 0, len(records), records), NOW
    )


def read(event, **settings):
    batch = sample(event, **settings)
    assert batch.rejects == []
    return batch.turns[0]


@pytest.mark.parametrize(
    "change",
    [
        {"id": 7},
        {"id": 7.0},
        {"timestamp": "2026-03-01 09:30:00"},
        {"timestamp": "2026-03-01T10:30:00+01:00"},
        {"timestamp": 1772357400},
        {"timestamp": 1772357400000},
        {"timestamp": "1772357400000"},
        {"conversation_id": "undefined"},
        {"conversation_id": "None"},
        {"conversation_id": "00000000-0000-0000-0000-000000000000"},
        {"contexts": "C."},
        {"contexts": ["C.", None]},
        {"contexts": [{"page_content": "C.", "metadata": {}, "id": None}]},
        {"contexts": [{"lc": 1, "id": ["langchain", "Document"], "kwargs": {"page_content": "C."}}]},
        {"contexts": [{"node": {"text_resource": {"text": "C."}}, "score": float("nan")}]},
        {"answer": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "A."}]},
        {"answer": {"role": "assistant", "content": "A."}},
        {"tags": None, "history": None, "conversation_id": None, "rating": None, "unknown": {"a": 1}},
        {
            "question": None,
            "answer": None,
            "contexts": None,
            "user_input": "Q?",
            "response": "A.",
            "retrieved_contexts": ["C."],
        },
        {
            "question": None,
            "answer": None,
            "contexts": None,
            "input": "Q?",
            "actual_output": "A.",
            "retrieval_context": ["C."],
        },
    ],
    ids=str,
)
def test_other_spellings_give_the_same_turn(change):
    assert read(CLEAN | change) == read(CLEAN)


def test_a_schema_registry_prefix_is_skipped():
    assert read(b"\0\0\0\0\x07" + json.dumps(CLEAN).encode()) == read(CLEAN)


def test_half_an_emoji_costs_only_that_character():
    assert read(CLEAN | {"answer": "Fine 😀 \ud83d"}).answer == "Fine 😀 \ufffd"


def test_missing_fields_come_from_the_position():
    first, second = sample({"answer": "A."}, {"answer": "A."}).turns.values()
    assert (first.id, first.conversation_id, first.timestamp, first.contexts) == (
        "chat:3:0",
        "chat:3:0",
        NOW,
        None,
    )
    assert second.id == "chat:3:1"


def test_contexts_keep_their_ids_and_records_stay_json():
    contexts = [{"id": 5, "text": "C.", "metadata": {"document_id": "d"}}, {"plan": "Team", "sso": False}]
    assert read(CLEAN | {"contexts": contexts}).contexts == [
        Context(id="5", text="C.", document_id="d"),
        Context(id="2", text='{"plan": "Team", "sso": false}', has_id=False),
    ]


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (b"hello", "not_json"),
        (b"", "not_json"),
        (b"[1]", "not_an_object"),
        (b'{"answer": "caf\xe9"}', "not_utf8"),
        (b"\0\0\0\0\x07\x02\x10avro", "unsupported_format"),
        (b'{"answer":' + b"[" * 100_000, "too_large"),
        ({"text": "A."}, "no_answer"),
        ({"turn_id": "7"}, "no_rating"),
        (CLEAN | {"timestamp": "03/01/2026"}, "bad_timestamp"),
        (CLEAN | {"timestamp": 0}, "bad_timestamp"),
        (CLEAN | {"timestamp": float("inf"), "id": []}, "bad_id"),
        (CLEAN | {"timestamp": "2099-01-01"}, "future_timestamp"),
        (CLEAN | {"answer": {"score": 1}}, "bad_answer"),
        (CLEAN | {"answer": "A" * 100_001}, "too_large"),
        (CLEAN | {"id": "7" * 1001}, "bad_id"),
        (b'{"turn_id": 7, "rating": "down", "comment":' + b"[" * 350 + b"]" * 350 + b"}", "too_large"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_an_unreadable_message_has_a_reason_and_spares_the_next(event, reason):
    batch = sample(event, CLEAN)
    assert [(reject.position, reject.reason) for reject in batch.rejects] == [(0, reason)]
    assert list(batch.turns) == [1]


def test_whole_conversations_are_sampled_and_samples_nest():
    events = [
        CLEAN | {"id": f"{chat}-{place}", "conversation_id": chat}
        for chat in range(2000)
        for place in range(3)
    ]
    small, large = (sample(*events, sample_rate=rate) for rate in (0.01, 0.05))
    assert len(small.turns) == 3 * len({turn.conversation_id for turn in small.turns.values()}) > 0
    assert set(small.turns) < set(large.turns)
    assert len(small.times) == len(events)


def test_turns_with_a_placeholder_for_a_conversation_are_sampled_one_by_one():
    events = [CLEAN | {"id": number} for number in range(2000)]
    unnamed = sample(*events, sample_rate=0.01).turns
    undefined = sample(*(each | {"conversation_id": "undefined"} for each in events), sample_rate=0.01).turns
    assert undefined == unnamed != {}


@pytest.mark.parametrize(
    ("spellings", "rating"),
    [
        (["down", "THUMBS_DOWN", "thumbs-down", "Negative", -1, "-1", False, "False", "👎", "👎🏽"], "down"),
        (["up", "thumbsUp", "positive", 1, "+1", True, "👍"], "up"),
        ([None, "", "none"], "none"),
    ],
)
def test_ratings_in_their_usual_spellings(spellings, rating):
    batch = sample(*({"turn_id": 7, "rating": spelling} for spelling in spellings))
    assert [(each.turn_id, each.rating) for each in batch.feedback.values()] == [("7", rating)] * len(
        spellings
    )


def test_stars_need_a_cut_off_and_never_cost_the_turn():
    batch = sample(CLEAN | {"rating": 2})
    assert "feedback.down_at_or_below" in batch.rejects[0].detail
    assert len(batch.turns) == 1
    rated = sample(
        *({"turn_id": 7, "rating": stars} for stars in (1, 2, 3)), feedback={"down_at_or_below": 2}
    )
    assert [each.rating for each in rated.feedback.values()] == ["down", "down", "up"]


def test_the_suggested_mapping_reads_an_unfamiliar_message():
    event = {
        "meta": {"messageId": "m1", "sessionId": "s1", "created_at": 1772357400},
        "request": {"user_id": "u1", "query": "Is it open?"},
        "llm": {"model": "m", "completion": "It is open."},
        "retrieval": {"hits": [{"docId": "d1", "body": "The desk is open.", "score": 1}]},
    }
    mapping = suggest_mapping(
        [event], ["id", "conversation_id", "timestamp", "question", "answer", "contexts"]
    )
    turn = read(event, mapping=mapping)
    assert (turn.id, turn.conversation_id, turn.timestamp) == ("m1", "s1", moment("2026-03-01T09:30"))
    assert (turn.question, turn.answer) == ("Is it open?", "It is open.")
    assert turn.contexts == [Context(id="d1", text="The desk is open.")]
