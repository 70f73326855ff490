"""The metrics that need no model."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from groundwatch_monitor.model.metrics import CUTOFFS, RETRIEVAL, Metrics

# Scripts without spaces count a character as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")


def retrieval_metrics(hits: Sequence[set[str]], relevant: int) -> Metrics:
    """`hits` holds, for each retrieved context in rank order, the relevant ids that it matches."""
    metrics: Metrics = {"mrr": next((1 / rank for rank, hit in enumerate(hits, 1) if hit), 0.0)}
    for k in CUTOFFS:
        found: set[str] = set()
        gain = 0.0
        for rank, hit in enumerate(hits[:k], 1):
            gain += bool(hit - found) / math.log2(rank + 1)  # another chunk of a found document gains nothing
            found |= hit
        metrics |= {
            f"recall@{k}": len(found) / relevant,
            f"precision@{k}": sum(map(bool, hits[:k])) / k,
            f"hit_rate@{k}": float(bool(found)),
            f"ndcg@{k}": gain / sum(1 / math.log2(rank + 2) for rank in range(min(relevant, k))),
        }
    return metrics


def average_precision(useful: Sequence[bool]) -> float:
    ranks = [rank for rank, is_useful in enumerate(useful, 1) if is_useful]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ranks) if ranks else 0.0


def word_f1(answer: str, reference: str) -> float:
    ours, theirs = (
        Counter(_WORD.findall(unicodedata.normalize("NFKC", text).casefold())) for text in (answer, reference)
    )
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)


def share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def needs_contexts(metric: str) -> bool:
    return metric in (*RETRIEVAL, "faithfulness", "citation_accuracy") or metric.startswith("context_")
