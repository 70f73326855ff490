"""Reads the metrics together, and names the half to fix."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

LOW_RECALL, HIGH_RECALL, HIGH_FAITHFULNESS, CORRECT = 0.8, 0.85, 0.9, 0.8
Half = Literal["retrieval", "generation"]


class Advice(BaseModel):
    half: Half
    seen: str
    advice: str
    #: None for the whole set.
    slice: str | None = None


class Readiness(BaseModel):
    level: Literal["do not launch", "internal use only", "fine", "ship", "unknown"]
    why: str


def advise(metrics: Mapping[str, float | None], slice_name: str | None = None) -> list[Advice]:
    def under(name: str, limit: float) -> bool:
        return (value := metrics.get(name)) is not None and value < limit

    def reaches(name: str, limit: float) -> bool:
        return (value := metrics.get(name)) is not None and value >= limit

    def rule(half: Half, names: list[str], advice: str) -> Advice:
        seen = ", ".join(f"{name} {value:.2f}" for name in names if (value := metrics.get(name)) is not None)
        return Advice(half=half, seen=seen, advice=advice, slice=slice_name)

    misses = under("recall@5", LOW_RECALL) or under("context_recall", 0.75)
    buried = reaches("recall@10", HIGH_RECALL) and under("recall@3", 0.75)
    strays = under("faithfulness", HIGH_FAITHFULNESS)
    found = []
    if misses:
        text = "Retrieval misses the right passages. Look at chunking, embeddings and hybrid search."
        found.append(rule("retrieval", ["recall@5", "context_recall", "faithfulness"], text))
    # Precision is low anyway when the passage is not found at all.
    if buried or (under("context_precision", 0.8) and not under("recall@10", LOW_RECALL)):
        text = "Ranking: the right passages are found, but too far down. Add or strengthen a reranker."
        found.append(rule("retrieval", ["recall@10", "recall@3", "context_precision"], text))
    # Without the right passages a model has little to keep to, so retrieval comes first.
    if strays and not under("recall@5", LOW_RECALL):
        text = "Generation strays from the passages. Look at the prompt, the model and the context format."
        found.append(rule("generation", ["recall@5", "faithfulness"], text))
    if strays and reaches("answer_correctness", CORRECT):
        text = "The model answers from memory. It is right today, and will break when the documents differ."
        found.append(rule("generation", ["answer_correctness", "faithfulness"], text))
    if under("answer_relevance", 0.85):
        found.append(
            rule("generation", ["answer_relevance"], "It answers a neighbouring question, not the one asked.")
        )
    return found


def readiness(metrics: Mapping[str, float | None]) -> Readiness:
    recall, faithfulness = metrics.get("recall@5"), metrics.get("faithfulness")
    if recall is not None and recall < 0.75:
        return Readiness(level="do not launch", why=f"recall@5 is {recall:.2f}, under 0.75")
    if faithfulness is not None and faithfulness < HIGH_FAITHFULNESS:
        return Readiness(
            level="internal use only",
            why=f"faithfulness is {faithfulness:.2f}, and under 0.90 blocks external use",
        )
    if recall is not None and recall <= HIGH_RECALL:
        return Readiness(level="internal use only", why=f"recall@5 is {recall:.2f}, not above 0.85")
    if (mrr := metrics.get("mrr")) is not None and mrr <= 0.7:
        return Readiness(level="internal use only", why=f"MRR is {mrr:.2f}, not above 0.70")
    if recall is None or faithfulness is None:
        return Readiness(
            level="unknown", why=f"{'recall@5' if recall is None else 'faithfulness'} was not measured"
        )
    if faithfulness > 0.95 and (metrics.get("answer_relevance") or 0) > 0.85:
        return Readiness(
            level="ship", why="retrieval is good, faithfulness is over 0.95 and relevance over 0.85"
        )
    unmeasured = ", which takes an LLM judge to measure" if metrics.get("answer_relevance") is None else ""
    return Readiness(
        level="fine", why=f"to ship, faithfulness must be over 0.95 and relevance over 0.85{unmeasured}"
    )
