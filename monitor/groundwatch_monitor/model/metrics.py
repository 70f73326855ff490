"""The names of the benchmark's metrics. Higher is better for all of them."""

CUTOFFS = (3, 5, 10)
RETRIEVAL = (
    "recall@5",
    "mrr",
    *(
        f"{name}@{k}"
        for name in ("recall", "precision", "hit_rate", "ndcg")
        for k in CUTOFFS
        if f"{name}@{k}" != "recall@5"
    ),
)
GENERATION = (
    "faithfulness",
    "answer_relevance",
    "answer_correctness",
    "answer_similarity",
    "key_fact_coverage",
    "context_precision",
    "context_recall",
    "context_use",
    "citation_accuracy",
    "correct_refusal",
    "answered_when_answerable",
)
#: The most telling first.
ALL = (RETRIEVAL[0], GENERATION[0], *RETRIEVAL[1:], *GENERATION[1:])

Metrics = dict[str, float | None]
