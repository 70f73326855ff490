"""A benchmark run, as it is stored and as `benchmark --json` prints it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from statistics import fmean

from pydantic import BaseModel

from groundwatch_monitor.model.metrics import ALL, GENERATION, Metrics

#: A metric is not given when the judge failed on more than this share of the questions.
MOST_UNJUDGED = 0.1


class Result(BaseModel):
    id: str
    question: str
    #: Of the golden question. Two runs share a question when its id and this are the same.
    content_hash: str
    slices: list[str] = []
    synthetic: bool = False
    answer: str | None = None
    retrieved: list[str] = []
    unsupported_claims: list[str] = []
    #: The assistant's error, which scores 0 on every metric that the question could have had.
    error: str | None = None
    #: The judge's failure, which is not held against the assistant.
    judge_error: str | None = None
    #: Only those that apply to the question.
    metrics: dict[str, float] = {}


class Totals(BaseModel):
    questions: int
    metrics: Metrics
    #: Each holds its metrics, and "questions".
    slices: dict[str, dict[str, int | float | None]]

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Totals":
        slices = {
            name: {"questions": len(members), **means(members)} for name, members in by_slice(results).items()
        }
        return cls(questions=len(results), metrics=means(results), slices=slices)


class RunSummary(Totals):
    run_id: str
    at: datetime
    golden: str
    golden_hash: str
    #: None for a retrieval-only run.
    judge: str | None
    #: The assistant's own version labels.
    assistant: dict[str, str] = {}
    scheduled: bool = False
    sample: int | None = None
    #: How many of the questions, synthetic ones included, the assistant answered and failed on.
    answered: int = 0
    errors: int = 0
    judge_errors: int = 0
    #: Synthetic questions run optimistic, so the figures above leave them out unless there are no others.
    synthetic: Totals | None = None


class Run(RunSummary):
    results: list[Result]


def headline(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if not result.synthetic] or list(results)


def by_slice(results: Sequence[Result]) -> dict[str, list[Result]]:
    slices = defaultdict(list)
    for result in results:
        for name in result.slices:
            slices[name].append(result)
    return dict(sorted(slices.items()))


def means(results: Sequence[Result]) -> Metrics:
    unjudged = sum(result.judge_error is not None for result in results) > MOST_UNJUDGED * len(results)
    found: Metrics = {}
    for name in ALL:
        values = [result.metrics[name] for result in results if name in result.metrics]
        found[name] = round(fmean(values), 12) if values and not (unjudged and name in GENERATION) else None
    return found
