"""What a benchmark asks of a judge beyond faithfulness. These requests may see the reference."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from groundwatch_monitor.judges.build import llm_judge, local_judge
from groundwatch_monitor.judges.judge import Judge, score_turns
from groundwatch_monitor.judges.llm.budget import Ledger
from groundwatch_monitor.judges.llm.client import FAILURES, Llm, Shape
from groundwatch_monitor.model.question import GoldenQuestion
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Context, Turn
from groundwatch_monitor.settings.schema import Settings


class Citation(NamedTuple):
    claim: str
    #: Places in the turn's contexts.
    passages: list[int]


class Case(NamedTuple):
    question: GoldenQuestion
    turn: Turn
    score: Score
    #: The citations that the judge's quotes did not already confirm.
    citations: list[Citation]


@dataclass
class Grades:
    refused: bool = False
    #: None where the grader cannot tell.
    relevance: float | None = None
    useful_passages: list[bool] | None = None
    # One entry for each fact of the reference answer.
    stated: list[bool] = field(default_factory=list)
    retrieved: list[bool] = field(default_factory=list)
    contradicts_reference: bool = False
    key_facts: list[bool] = field(default_factory=list)
    citations: list[bool] = field(default_factory=list)
    failure: str | None = None


class Grader(Protocol):
    name: str
    rates_relevance: bool

    def grade(self, case: Case) -> Grades: ...


class EntailmentGrader:
    """Grades by asking the local judge whether one text backs another. It cannot rate relevance that way."""

    name = "entailment-1"
    rates_relevance = False

    def __init__(self, judge: Judge) -> None:
        self._judge = judge

    def grade(self, case: Case) -> Grades:
        question, turn, score, citations = case
        contexts, answer = turn.contexts or [], [Context(id="answer", text=turn.answer)]
        reference = question.reference_answer or ""
        checks = [
            # Without contexts there was no score, but a refusal can still be told from an answer.
            (turn.answer if turn.contexts is None else "", []),
            (reference, answer),
            (reference, contexts),
            *((fact, answer) for fact in question.key_facts),
            *((claim, [contexts[place] for place in places]) for claim, places in citations),
        ]
        turns = [
            turn.model_copy(update={"answer": text, "contexts": evidence, "history": []})
            for text, evidence in checks
        ]
        bare, stated, retrieved, *rest = scores = score_turns(self._judge, turns)
        facts, cited = rest[: len(question.key_facts)], rest[len(question.key_facts) :]
        return Grades(
            refused=(bare if turn.contexts is None else score).status == "no_claims",
            stated=[claim.verdict == "supported" for claim in stated.claims],
            retrieved=[claim.verdict == "supported" for claim in retrieved.claims],
            contradicts_reference=any(claim.verdict == "contradicted" for claim in stated.claims),
            key_facts=[
                fact.casefold() in turn.answer.casefold()
                if checked.status == "no_claims"
                else checked.faithfulness == 1
                for fact, checked in zip(question.key_facts, facts, strict=True)
            ],
            citations=[checked.faithfulness == 1 for checked in cited],
            failure=next((checked.reason for checked in scores if checked.status == "failed"), None),
        )


class ReferenceFact(Shape):
    fact: str
    in_answer: Literal["stated", "contradicted", "missing"]
    in_passages: bool


class Grading(Shape):
    refused: bool
    relevance: Literal["full", "partial", "none"]
    reference_facts: list[ReferenceFact]
    key_facts_stated: list[bool]
    citations_hold: list[bool]
    useful_passages: list[int]


class LlmGrader:
    """One request a question."""

    name = "grading-1"
    rates_relevance = True

    def __init__(self, llm: Llm) -> None:
        self._llm = llm

    def grade(self, case: Case) -> Grades:
        question, turn, _, citations = case
        contexts = turn.contexts or []
        data = {
            "passages": {number: context.text for number, context in enumerate(contexts, 1)},
            "question": question.question,
            "answer": turn.answer,
            "reference": question.reference_answer,
            "key_facts": question.key_facts,
            "citations": [
                {"claim": claim, "passages": [place + 1 for place in places]} for claim, places in citations
            ],
        }
        lengths = (len(question.key_facts), len(citations))
        outcome = self._llm.ask(
            self.name,
            data,
            Grading,
            accept=lambda reply: (len(reply.key_facts_stated), len(reply.citations_hold)) == lengths,
        )
        if not (grading := outcome.value):
            return Grades(failure=FAILURES[outcome.stop])
        facts = grading.reference_facts if question.reference_answer else []
        return Grades(
            refused=grading.refused,
            relevance={"full": 1.0, "partial": 0.5, "none": 0.0}[grading.relevance],
            useful_passages=[number in grading.useful_passages for number in range(1, len(contexts) + 1)],
            stated=[fact.in_answer == "stated" for fact in facts],
            retrieved=[fact.in_passages for fact in facts],
            contradicts_reference=any(fact.in_answer == "contradicted" for fact in facts),
            key_facts=grading.key_facts_stated,
            citations=grading.citations_hold,
        )


def grader_for(settings: Settings, judge: Judge, ledger: Ledger) -> Grader:
    if settings.judge.kind != "local":
        return LlmGrader(llm_judge(settings, ledger).llm)
    if settings.judge.facts:  # they are evidence for an answer, and no part of what it said or retrieved
        judge = local_judge(settings.judge.model_copy(update={"facts": ()}))
    return EntailmentGrader(judge)
