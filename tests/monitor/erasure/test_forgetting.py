import secrets
import threading

import pytest

from groundwatch_monitor.erasure.forgetting import apply_retention, forget
from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.golden import sets
from groundwatch_monitor.labeling.desk import Desk
from groundwatch_monitor.labeling.listing import list_labels, list_queue
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.label import Decision
from groundwatch_monitor.model.question import GoldenQuestion
from tests.support.timeline import day_of_turns, rating, turn


def everything_stored(timeline):
    database = timeline.store.database
    return str([database.rows(f"FROM {table}") for table in database.column("SHOW TABLES")])


def promote_next(timeline):
    desk = Desk(timeline.project, "first", "first", "thumbs_down")
    desk.decide(Decision(turn_id=desk.resume().turn_id, action="promote", relevant_ids=["returns#opened"]))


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
    secret = "Zanzibar" + secrets.token_hex(8)
    theirs = turn(supported=0, id="their-turn", conversation_id="their-chat", question=f"{secret}?")
    unreadable = {"conversation_id": "their-chat", "reply": secret}
    timeline.feed([*day_of_turns("2026-03-02", 20, 9), theirs, rating(theirs, comment=secret), unreadable])
    timeline.judge()
    timeline.call(sets.import_questions, [GoldenQuestion(id="other", question="Open?")])
    promote_next(timeline)
    timeline.call(sets.freeze)
    assert secret in str(timeline.at("2026-03-03T01:00"))
    on_disk = lambda: b"".join(file.read_bytes() for file in timeline.settings.data_dir.iterdir())  # noqa: E731
    assert secret.encode() in on_disk()

    erased = timeline.call(forget, ["their-chat"], [])
    assert secret.encode() not in on_disk()
    timeline.restart()
    timeline.redeliver(0, len(timeline.log))
    timeline.feed([theirs, rating(theirs, at="2026-03-02T15:00", comment=secret), unreadable])
    assert not any(part in everything_stored(timeline) for part in (secret, "their-"))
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


def test_retention_drops_old_text_and_keeps_figures_labels_and_golden_questions(timeline):
    timeline.restart(privacy={"retention_days": 30}, alerts={"include_text": True})
    timeline.feed([turn(question="Kept?", rating="down", comment="Zanzibar"), b"Zanzibar"])
    timeline.feed(day_of_turns("2026-03-02", 20, 9, question="Zanzibar?"))
    timeline.judge()
    promote_next(timeline)
    timeline.at("2026-03-03T01:00")
    before = timeline.call(daily_figures)
    timeline.clock.advance(days=31)
    apply_retention(timeline.project)
    timeline.restart(threshold=0.69)  # so that the figures are computed again
    assert timeline.call(list_queue) == []
    assert not any(part in everything_stored(timeline) for part in ("Zanzibar", "30 days"))
    assert timeline.call(daily_figures) == before
    assert [label.action for label in timeline.call(list_labels)] == ["promote"]
    assert [each.question for each in timeline.call(sets.golden_set, "working").questions] == ["Kept?"]
