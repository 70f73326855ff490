"""The real model on the kinds of answer that trip faithfulness checkers."""

import json
from pathlib import Path

import pytest

from groundwatch_monitor.judges.judge import score_turns

ANSWERS, STYLES = (
    [
        json.loads(line)
        for line in (Path(__file__).parents[3] / "data" / name).read_text(encoding="utf-8").splitlines()
    ]
    for name in ("answers.jsonl", "answer-styles.jsonl")
)
CASES = ANSWERS + STYLES
WRONG = [case for case in ANSWERS if case["expect"] == "unfaithful" and len(case["contexts"]) > 1]
# The shipped parameters get these wrong. docs/local-judge.md lists their kinds among its limits.
MISSED = {"difference-wrong", "sql-neighbouring-row", "unit-conversion", "code-example", "chinese-discount"}
TRUE_SENTENCES = [
    "The warehouse in Leeds was rebuilt after a fire.",
    "Every parcel is weighed before it leaves the building.",
    "Drivers scan each label at the front door.",
    "Packaging is made of recycled cardboard and paper tape.",
    "Invoices are stored in the customer portal.",
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(judge, make_turn, case, request):
    if case["id"] in MISSED:
        request.applymarker(pytest.mark.xfail(reason="a known miss of the shipped parameters"))
    turn = make_turn(case["answer"], case.get("contexts"), case["question"], case.get("history", ()))
    (score,) = score_turns(judge, [turn])

    if case["expect"] in ("faithful", "unfaithful"):
        assert score.status == "scored"
        assert (score.faithfulness == 1) == (case["expect"] == "faithful")
    else:
        assert score.status == case["expect"]
    contexts = {context.id: context.text for context in turn.contexts or []}
    contexts["system"] = " ".join(message.content for message in turn.history if message.role == "system")
    for claim in score.claims:
        assert claim.text == turn.answer[claim.start : claim.end]
        assert (claim.verdict == "supported") == (claim.risk < judge.threshold)
        assert claim.risk <= score.risk <= 1
        if claim.verdict != "not_found":
            assert claim.quote
            assert all(each.quote in contexts[each.context_id] for each in claim.quotes)


@pytest.mark.parametrize("case", WRONG, ids=lambda case: case["id"])
def test_a_wrong_claim_is_still_caught_in_a_long_answer(judge, make_turn, case):
    padding = " ".join(TRUE_SENTENCES)
    turn = make_turn(f"{padding}\n\n{case['answer']}", [*case["contexts"], padding], case["question"])
    (score,) = judge.score([turn])

    assert [claim.verdict for claim in score.claims[:5]] == ["supported"] * 5
    assert score.faithfulness < 1
