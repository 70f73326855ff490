import threading
from datetime import date, timedelta

import pytest

from groundwatch_monitor.erasure.forgetting import forget
from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.golden import sets
from groundwatch_monitor.labeling.listing import list_labels, list_queue
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.question import GoldenQuestion
from tests.support.stored import everything_stored, files_with, promote_next, secret
from tests.support.timeline import day_of_turns, rating, turn


def test_nothing_sensitive_is_stored_from_any_part_of_a_message(timeline):
    address = "someone@example.org"
    texts = dict.fromkeys(("id", "conversation_id", "question", "answer", "contexts"), f"to {address}")
    event = turn(**texts, tags={"user": address}, history=[{"role": "user", "content": address}])
    cut_in_half = b"x" * 285 + b" " + address.encode()
    timeline.feed(
        [
            event,
            rating(event, comment=address, category=address),
            {"reply": address},
            turn(timestamp=address),
            cut_in_half,
        ]
    )
    timeline.judge()
    assert "someone" not in everything_stored(timeline)
    assert [(item.reason, item.comment) for item in timeline.call(list_queue)] == [
        ("thumbs_down", "[EMAIL_1]")
    ]
    assert timeline.call(forget, [f"to {address}"], []).turns == 1


def test_a_conversation_is_erased_everywhere_and_stays_so(timeline):
    timeline.restart(alerts={"include_text": True})
    text = secret()
    theirs = turn(supported=0, id="their-turn", conversation_id="their-chat", question=f"{text}?")
    unreadable = {"conversation_id": "their-chat", "reply": text}
    timeline.feed([*day_of_turns("2026-03-02", 20, 9), theirs, rating(theirs, comment=text), unreadable])
    timeline.judge()
    timeline.call(sets.import_questions, [GoldenQuestion(id="other", question="Open?")])
    promote_next(timeline)
    timeline.call(sets.freeze)
    assert text in str(timeline.at("2026-03-03T01:00"))
    assert files_with(timeline, text)

    erased = timeline.call(forget, ["their-chat"], [])
    assert files_with(timeline, text) == []
    timeline.restart()
    timeline.redeliver(0, len(timeline.log))
    timeline.feed([theirs, rating(theirs, at="2026-03-02T15:00", comment=text), unreadable])
    assert not any(part in everything_stored(timeline) for part in (text, "their-"))
    assert (erased.turns, erased.golden_questions, timeline.call(daily_figures)[0].sampled) == (1, 1, 29)
    [successor] = timeline.call(sets.golden_versions)
    assert (successor.replaces, successor.size, erased.versions) == ("v1", 1, {"v1": successor.name})
    with pytest.raises(UsageError, match="successor"):
        timeline.call(sets.golden_set, "v1")


def test_a_late_thumbs_down_does_not_bring_back_an_unsampled_turn(timeline):
    timeline.restart(sample_rate=1e-9)
    timeline.feed([theirs := turn(conversation_id="their-chat")])
    timeline.call(forget, ["their-chat"], [])
    timeline.feed([rating(theirs, comment="Zanzibar")])
    timeline.match_feedback()
    assert timeline.call(list_queue) == []
    assert "Zanzibar" not in everything_stored(timeline)


def test_others_go_on_reading_and_writing_while_the_file_is_rewritten(timeline):
    timeline.feed([turn(rating="down")])
    promote_next(timeline)
    counts, done = [], threading.Event()

    def read():
        while not done.is_set():
            counts.append(timeline.store.turns.backlog())

    (reader := threading.Thread(target=read)).start()
    timeline.call(forget, ["absent"], [])
    assert reader.is_alive()
    done.set()
    reader.join()
    timeline.feed([turn(question="Another?", rating="down")])
    promote_next(timeline)
    assert (set(counts), len(timeline.call(list_labels))) == ({1}, 2)


def test_a_tag_that_only_they_had_leaves_the_watch_the_alerts_and_the_incident(timeline):
    user, session = secret() + "x" * 70, secret()
    theirs = [
        turn("2026-03-02T12:30", 0, conversation_id=f"their-{number}", tags={"user": user, "plan": "free"})
        for number in range(14)
    ]
    listed = turn("2026-03-02T11:00", conversation_id="their-0", tags=[f"session:{session}"])
    others = [turn(tags={"user": "other", "plan": "free"}) for _ in range(30)]
    spread = [each for bad in theirs for each in (bad, *(turn("2026-03-02T12:30") for _ in range(20)))]
    timeline.feed([listed, *others, *spread])
    timeline.judge()
    [warning] = timeline.at("2026-03-02T13:00")
    assert user[:60] in warning.title
    assert user[:80] in str(warning.lines)
    assert session in timeline.store.database.fact("watch")

    timeline.call(forget, [each["conversation_id"] for each in theirs], [])
    assert files_with(timeline, user[:24], session) == []
    [alert], [incident] = timeline.store.alerts.all(), timeline.store.incidents.recent(9)
    assert (alert.delivery, alert.title) == ("sent", warning.title.replace(f"user={user[:60]}", "(erased)"))
    assert (incident.title, incident.suspect, incident.resolved_at) == (alert.title, None, None)
    assert all(kept in timeline.store.database.fact("watch") for kept in ("other", "free"))
    assert timeline.at("2026-03-02T13:05") == []


@pytest.mark.parametrize(
    "message",
    [
        '{"conversation_id": "their-chat", "question": "SECRET", "answer": "It wa',
        '{"question": "SECRET", "answer": "The id would have come aft',
        '{"question": "SECRET", "answer": "' + "long " * 100 + '", "conversation_id": "their-chat", "i',
        '{"id": "unsampled", "session": "their-chat", "reply": "SECRET"}',
    ],
)
def test_the_excerpt_of_a_broken_message_is_erased_and_does_not_come_back(timeline, message):
    text = secret()
    broken = message.replace("SECRET", text).encode()
    timeline.feed([broken, {"conversation_id": "another-chat", "reply": "Kept"}])
    assert files_with(timeline, text)
    timeline.call(forget, ["their-chat"], [])
    assert files_with(timeline, text, "their-chat") == []
    assert ["Kept" in each.excerpt for each in timeline.store.traffic.excerpts(date.min)] == [True]

    timeline.feed([broken, f'{{"conversation_id": "their-chat", "answer": "Again, {text}'.encode()])
    assert files_with(timeline, text, "their-chat") == []
    now = timeline.clock.now()
    assert sum(timeline.store.traffic.rejects_between(now, now + timedelta(days=1)).values()) == 4
