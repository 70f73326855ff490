"""Turns one answer to one golden question into its metrics."""

from pydantic import BaseModel

from groundwatch_monitor.benchmark.citations import cited_claims
from groundwatch_monitor.benchmark.graders import Case, Grader
from groundwatch_monitor.benchmark.metrics import average_precision, retrieval_metrics, share, word_f1
from groundwatch_monitor.model.metrics import RETRIEVAL, Metrics
from groundwatch_monitor.model.question import GoldenQuestion
from groundwatch_monitor.model.score import Claim, Score
from groundwatch_monitor.model.turn import Context, Turn
from groundwatch_monitor.text.quotes import find_quote


class Judged(BaseModel):
    metrics: dict[str, float] = {}
    unsupported_claims: list[str] = []
    failure: str | None = None


def grade_retrieval(question: GoldenQuestion, turn: Turn) -> dict[str, float]:
    if not (question.answerable and question.relevant_ids):
        return {}
    return _measured(retrieval_metrics(_hits(question, turn), len(question.relevant_ids)))


def grade_error(question: GoldenQuestion, grader: Grader | None) -> dict[str, float]:
    """Zero on everything that an answer would have been graded on."""
    has_ids = question.answerable and bool(question.relevant_ids)
    names = list(RETRIEVAL) if has_ids else []
    if grader and not question.answerable:
        names += ["faithfulness", "correct_refusal"]
    elif grader:
        names += ["faithfulness", "answered_when_answerable"]
        if grader.rates_relevance:
            names.append("answer_relevance")
        if has_ids:
            names.append("context_use")
        if has_ids or grader.rates_relevance:
            names.append("context_precision")
        if question.reference_answer:
            names += ["answer_correctness", "answer_similarity", "context_recall"]
        if question.key_facts:
            names.append("key_fact_coverage")
    return dict.fromkeys(names, 0.0)


def _quotes_from(claim: Claim, contexts: list[Context]) -> bool:
    return any(find_quote(each.quote, contexts) for each in claim.quotes)


def grade_generation(grader: Grader, question: GoldenQuestion, turn: Turn, score: Score) -> Judged:
    """`score` is the turn's faithfulness, judged without the reference."""
    if score.status == "failed":
        return Judged(failure=score.reason)
    contexts = turn.contexts or []
    cited = cited_claims(turn, score.claims)
    open_citations = [
        citation
        for claim, citation in cited
        if not (
            claim.verdict == "supported"
            and _quotes_from(claim, [contexts[place] for place in citation.passages])
        )
    ]
    graded = (
        question
        if question.answerable
        else question.model_copy(update={"reference_answer": None, "key_facts": []})
    )
    grades = grader.grade(Case(graded, turn, score, open_citations))
    if grades.failure:
        return Judged(failure=grades.failure)
    metrics: Metrics = {
        "faithfulness": score.faithfulness,
        "citation_accuracy": share([True] * (len(cited) - len(open_citations)) + grades.citations),
    }
    if not question.answerable:
        metrics["correct_refusal"] = float(grades.refused)
    else:
        metrics |= {
            "answered_when_answerable": float(not grades.refused),
            "answer_relevance": grades.relevance,
            "answer_correctness": 0.0 if grades.contradicts_reference else share(grades.stated),
            "answer_similarity": word_f1(turn.answer, question.reference_answer)
            if question.reference_answer
            else None,
            "key_fact_coverage": share(grades.key_facts),
        }
    if question.answerable and turn.contexts is not None:
        useful = (
            [bool(hit) for hit in _hits(question, turn)] if question.relevant_ids else grades.useful_passages
        )
        relevant = [context for context, is_useful in zip(contexts, useful or [], strict=False) if is_useful]
        drew_on_them = any(
            _quotes_from(claim, relevant) for claim in score.claims if claim.verdict == "supported"
        )
        metrics |= {
            "context_recall": share(grades.retrieved),
            "context_precision": None if useful is None else average_precision(useful),
            "context_use": float(drew_on_them) if relevant else None,
        }
    unsupported = [claim.text for claim in score.claims if claim.verdict != "supported"]
    return Judged(metrics=_measured(metrics), unsupported_claims=unsupported)


def _hits(question: GoldenQuestion, turn: Turn) -> list[set[str]]:
    return [set(question.relevant_ids).intersection(context.labels) for context in turn.contexts or []]


def _measured(metrics: Metrics) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if value is not None}
