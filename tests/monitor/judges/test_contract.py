"""What holds for every judge."""

import pytest

from groundwatch_monitor.judges.build import build_judge
from groundwatch_monitor.judges.judge import score_stream, score_turns
from groundwatch_monitor.judges.llm.budget import RunLedger
from groundwatch_monitor.model.turn import Context, Message, Turn
from groundwatch_monitor.settings.schema import Settings
from tests.support.timeline import scripted_score

PASSAGE = Context(id="hours", text="The desk opens at nine. Dogs are not allowed in the building.")


def turn(answer, contexts=(PASSAGE,), turn_id="a"):
    return Turn(
        id=turn_id, conversation_id="c", question="What should I know?", answer=answer, contexts=contexts
    )


def check_contract(judge):
    mixed = turn("🙂 The desk opens at nine. Every visitor gets a free umbrella.")
    turns = [
        mixed,
        turn("The desk opens at nine.", [], "b"),
        turn(" ", turn_id="c"),
        turn("It is free.", None, "d"),
    ]
    half, unretrieved, empty, bare = scores = list(score_stream(judge, turns))
    assert [(score.id, score.judge) for score in scores] == [(each.id, judge.name) for each in turns]
    assert (half.faithfulness, 0.5 <= half.risk <= 1) == (0.5, True)
    assert all(mixed.answer[claim.start : claim.end] == claim.text for claim in half.claims)
    assert (half.claims[0].context_id, half.claims[0].quote in PASSAGE.text) == ("hours", True)
    assert (unretrieved.faithfulness, {claim.verdict for claim in unretrieved.claims}) == (0, {"not_found"})
    assert [(score.status, score.faithfulness) for score in (empty, bare)] == [
        ("no_claims", None),
        ("no_context", None),
    ]


@pytest.mark.parametrize("kind", ["local", "claude", "openai", "cascade"])
def test_every_judge_keeps_the_contract(llm, kind):
    check_contract(build_judge(Settings(judge={"kind": kind}), RunLedger()))


@pytest.mark.parametrize("kind", ["local", "claude", "openai", "cascade"])
def test_every_judge_has_the_same_evidence_and_skips_the_same_text(llm, kind):
    own = {"facts": ["Parking costs five euros."], "ignore": ["Prices  may change."]}
    plain, judge = (build_judge(Settings(judge={"kind": kind} | more), RunLedger()) for more in ({}, own))
    said = ["The desk opens at nine.", "The pool closes at six.", "Parking costs five euros."]
    answer = f"<think>Towels are free.</think> {' '.join(said)} Prices may change."
    history = [Message(role="system", content="The pool closes at six.")]
    [score] = judge.score([turn(answer).model_copy(update={"history": history})])
    assert [(answer[claim.start : claim.end], claim.verdict, claim.context_id) for claim in score.claims] == [
        (text, "supported", source) for text, source in zip(said, ["hours", "system", "facts"], strict=True)
    ]
    assert judge.name != plain.name
    assert judge.score([turn("<think>Towels are free.")])[0].status == "no_claims"


@pytest.mark.live
def test_the_real_claude_keeps_the_contract():
    check_contract(build_judge(Settings(judge={"kind": "claude"}), RunLedger()))


def test_a_turn_that_crashes_the_judge_fails_alone():
    class Brittle:
        name = "brittle"

        def score(self, turns):
            assert "Boom." not in [each.answer for each in turns]
            return [scripted_score(each) for each in turns]

    scores = score_turns(Brittle(), [turn("Hi."), turn("Boom."), turn("Hi.")])
    assert [score.status for score in scores] == ["no_claims", "failed", "no_claims"]
