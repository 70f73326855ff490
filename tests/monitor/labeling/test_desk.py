import pytest

from groundwatch_monitor.golden.generate import queue_proposals
from groundwatch_monitor.golden.sets import golden_set, import_questions
from groundwatch_monitor.labeling.calibration import blind_labels
from groundwatch_monitor.labeling.desk import Desk
from groundwatch_monitor.labeling.listing import list_labels, list_queue
from groundwatch_monitor.labeling.selection import refill_queue
from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.model.label import Decision
from groundwatch_monitor.model.question import GoldenQuestion
from groundwatch_monitor.model.turn import Turn
from tests.support.timeline import rating, turn


def desk(timeline, name="first"):
    return Desk(timeline.project, name, name)


def complain(timeline, *questions):
    timeline.feed([turn(question=question, rating="down") for question in questions])


def decide(at_desk, action, **fields):
    return at_desk.decide(Decision(turn_id=at_desk.current().turn_id, action=action, **fields))


def golden(timeline):
    return timeline.call(golden_set, "working").questions


def test_repeats_are_one_item_and_the_most_reported_comes_first(timeline):
    complain(timeline, "Rare?", "Is it free?", "is it  FREE", "Is it free?!")
    first = desk(timeline)
    assert (first.resume().reports, first.resume().repeats) == (3, 2)
    assert decide(first, "dismiss", with_repeats=False).reports == 2
    assert decide(first, "dismiss").turn.question == "Rare?"
    assert decide(first, "dismiss") is None


def test_two_labelers_never_share_an_item_and_an_abandoned_one_comes_back(timeline):
    complain(timeline, "A?", "B?")
    first, second, third = (desk(timeline, name) for name in ("first", "second", "third"))
    abandoned = first.resume()
    complain(timeline, abandoned.turn.question)
    assert second.resume().turn.question != abandoned.turn.question
    assert third.resume() is None
    timeline.clock.advance(minutes=10)
    second.keep_holding()
    timeline.clock.advance(minutes=10)
    assert third.resume().turn.question == abandoned.turn.question
    with pytest.raises(GroundwatchError, match="no longer yours"):
        first.decide(Decision(turn_id=abandoned.turn_id, action="dismiss"))


def test_a_skipped_item_goes_to_the_back(timeline):
    complain(timeline, "A?", "A?", "B?")
    first = desk(timeline)
    first.resume()
    assert decide(first, "skip").turn.question == "B?"
    assert first.undo()[0].turn.question == "A?"


def test_promotion_needs_relevant_ids_or_not_answerable(timeline):
    complain(timeline, "A?")
    first = desk(timeline)
    item = first.resume()
    with pytest.raises(GroundwatchError, match="relevant passage"):
        decide(first, "promote", cause="retrieval")
    decide(first, "promote", cause="unanswerable", tags={"risk": "high", "topic": ""})
    [question] = golden(timeline)
    assert (question.answerable, question.tags, question.origin.turn_id) == (
        False,
        {"risk": "high"},
        item.turn_id,
    )
    assert [(label.labeler, label.at) for label in timeline.call(list_labels)] == [
        ("first", timeline.clock.now())
    ]


def test_promoting_a_known_question_updates_it_and_undo_restores_it(timeline):
    known = GoldenQuestion(id="q1", question="Is it free?", relevant_ids=["old"], reference_answer="No.")
    timeline.call(import_questions, [known])
    complain(timeline, "is it free")
    first = desk(timeline)
    first.resume()
    decide(first, "promote", relevant_ids=["new"])
    assert [(each.id, each.relevant_ids, each.reference_answer) for each in golden(timeline)] == [
        ("q1", ["new"], "No.")
    ]
    item, entered = first.undo()
    assert (golden(timeline), entered.relevant_ids, item.reports) == ([known], ["new"], 1)
    assert timeline.call(list_labels) == []


def test_a_dismissed_thumbs_down_stays_closed_when_delivered_again(timeline):
    timeline.feed([event := turn(), rating(event)])
    first = desk(timeline)
    first.resume()
    decide(first, "dismiss")
    timeline.redeliver(0, 2)
    assert timeline.call(list_queue) == []


def test_a_random_answer_is_labelled_blind_before_anything_is_shown(timeline):
    timeline.feed([event := turn(supported=2, rating="down", comment="Wrong")])
    timeline.judge()
    refill_queue(timeline.project)
    assert Desk(timeline.project, "other", "other", lane="thumbs_down").resume() is None
    first = desk(timeline)
    item = first.resume()
    assert (item.reasons, item.score, item.feedback) == (["random"], None, [])
    with pytest.raises(GroundwatchError):
        decide(first, "dismiss")
    revealed = decide(first, "unfaithful")
    assert (revealed.turn_id, revealed.score.faithfulness, revealed.feedback[0].comment) == (
        event["id"],
        0.2,
        "Wrong",
    )
    assert [each.faithful for each in timeline.call(blind_labels)] == [False]
    first.undo()
    decide(first, "faithful")
    assert timeline.call(blind_labels) == []


def test_thumbs_downs_do_not_starve_the_blind_checks(timeline):
    timeline.feed([turn()])
    timeline.judge()
    refill_queue(timeline.project)
    complain(timeline, *"ABCDEF")
    first = desk(timeline)
    first.resume()
    assert [decide(first, "dismiss").blind for _ in range(4)] == [False, False, False, True]


def test_a_reviewed_synthetic_question_stays_marked(timeline):
    proposal = Turn(
        id="synthetic-1", conversation_id="synthetic-1", question="Open?", answer="Yes.", contexts=[]
    )
    assert [timeline.call(queue_proposals, [proposal], {}) for _ in range(2)] == [1, 0]
    assert golden(timeline) == []
    first = desk(timeline)
    first.resume()
    decide(first, "promote", relevant_ids=["hours"])
    assert [(each.question, each.synthetic) for each in golden(timeline)] == [("Open?", True)]
