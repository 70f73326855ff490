import random

import pytest
import pytrec_eval

from groundwatch_monitor.benchmark.advice import advise, readiness
from groundwatch_monitor.benchmark.citations import cited_claims
from groundwatch_monitor.benchmark.grading import grade_retrieval
from groundwatch_monitor.benchmark.metrics import average_precision, word_f1
from groundwatch_monitor.model.metrics import CUTOFFS
from groundwatch_monitor.model.question import GoldenQuestion
from groundwatch_monitor.model.score import Claim
from groundwatch_monitor.model.turn import Context, Turn

TREC_NAMES = {"recall": "recall", "precision": "P", "hit_rate": "success", "ndcg": "ndcg_cut"}


def graded(relevant, contexts, **fields):
    turn = Turn(id="q", conversation_id="q", answer="", contexts=contexts)
    return grade_retrieval(GoldenQuestion(id="q", question="?", relevant_ids=relevant, **fields), turn)


def test_retrieval_agrees_with_pytrec_eval():
    chance, documents = random.Random(0), [f"d{number}" for number in range(20)]
    measures = {"recip_rank", *(f"{name}.3,5,10" for name in TREC_NAMES.values())}
    for _ in range(200):
        relevant, ranked = (
            chance.sample(documents, chance.randint(1, 7)),
            chance.sample(documents, chance.randint(1, 14)),
        )
        evaluator = pytrec_eval.RelevanceEvaluator({"q": dict.fromkeys(relevant, 1)}, measures)
        theirs = evaluator.evaluate({"q": {name: -float(rank) for rank, name in enumerate(ranked)}})["q"]
        expected = {
            f"{ours}@{k}": theirs[f"{name}_{k}"] for ours, name in TREC_NAMES.items() for k in CUTOFFS
        }
        ours = graded(relevant, [Context(id=name, text=name) for name in ranked])
        assert ours == pytest.approx(expected | {"mrr": theirs["recip_rank"]})


def test_chunks_of_one_document_count_once():
    found = graded(
        ["a", "b"], [Context(id=f"chunk{number}", text="T", document_id="a") for number in range(3)]
    )
    assert (found["recall@3"], found["precision@3"], found["ndcg@3"] < 0.62) == (0.5, 1, True)


def test_unanswerable_questions_are_left_out():
    assert graded(["a"], [], answerable=False) == {}


def test_average_precision_and_word_overlap():
    assert average_precision([True, False, True]) == pytest.approx((1 + 2 / 3) / 2)
    assert (word_f1("It opens at NINE.", "Opens at ten"), word_f1("总部在杭州", "总部在北京")) == (4 / 7, 0.6)


def test_each_claim_gets_the_markers_of_its_sentence():
    answer = "It is red and it is big [2]. It is old. [hours] It is wet. It is new [1, 9]. See [the site](x)."
    texts = ["It is red", "It is old.", "It is wet.", "It is new", "See [the site](x)."]
    claims = [
        Claim(text=text, start=(at := answer.index(text)), end=at + len(text), verdict="supported")
        for text in texts
    ]
    turn = Turn(
        id="q",
        conversation_id="q",
        answer=answer,
        contexts=[Context(id="hours", text=""), Context(id="b", text="")],
    )
    assert [citation for _, citation in cited_claims(turn, claims)] == [
        ("It is red", [1]),
        ("It is old.", [0]),
        ("It is new", [0]),
    ]


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({}, []),
        ({"recall@5": 0.6, "recall@10": 0.6, "context_precision": 0.5}, ["Retrieval"]),
        ({"context_recall": 0.7}, ["Retrieval"]),
        ({"recall@3": 0.6}, ["Ranking"]),
        ({"context_precision": 0.7}, ["Ranking"]),
        ({"faithfulness": 0.8}, ["Generation"]),
        ({"faithfulness": 0.8, "answer_correctness": 0.9}, ["Generation", "from memory"]),
        ({"answer_relevance": 0.8}, ["neighbouring"]),
    ],
)
def test_advice(change, advice):
    given = advise({"recall@3": 0.9, "recall@5": 0.9, "recall@10": 0.95, "faithfulness": 0.96} | change)
    assert all(word in each.advice for word, each in zip(advice, given, strict=True))


@pytest.mark.parametrize(
    ("change", "level"),
    [
        ({}, "ship"),
        ({"answer_relevance": None}, "fine"),
        ({"faithfulness": 0.92}, "fine"),
        ({"faithfulness": 0.89}, "internal use only"),
        ({"recall@5": 0.85}, "internal use only"),
        ({"mrr": 0.6}, "internal use only"),
        ({"recall@5": 0.74}, "do not launch"),
        ({"faithfulness": None}, "unknown"),
    ],
)
def test_readiness(change, level):
    assert (
        readiness({"recall@5": 0.9, "mrr": 0.8, "faithfulness": 0.96, "answer_relevance": 0.9} | change).level
        == level
    )
