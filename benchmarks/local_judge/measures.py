"""The figures that the local judge is held to, from labelled answers and their scores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.local_judge.labelled import Labelled
from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.model.score import Score

PAGES_UNDER = 0.7


@dataclass(frozen=True)
class Outcome:
    row: Labelled
    score: Score

    @property
    def flagged(self) -> bool:
        return self.score.faithfulness is not None and self.score.faithfulness < 1

    @property
    def pages(self) -> bool:
        return self.score.faithfulness is not None and self.score.faithfulness < PAGES_UNDER

    @property
    def caught(self) -> bool:
        """Whether a claim that holds a labelled fault is flagged."""
        return any(
            claim.verdict != "supported" and self.row.faults(claim.start, claim.end)
            for claim in self.score.claims
        )

    @property
    def risk(self) -> float:
        return self.score.risk or 0.0


def judged(judge: Judge, rows: Sequence[Labelled]) -> list[Outcome]:
    return [Outcome(*both) for both in zip(rows, judge.score([row.turn for row in rows]), strict=True)]


def detection(outcomes: list[Outcome]) -> str:
    from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support, roc_auc_score

    truth = [not outcome.row.faithful for outcome in outcomes]
    flagged = [outcome.flagged for outcome in outcomes]
    precision, recall, f1, _ = precision_recall_fscore_support(truth, flagged, average="binary")
    return (
        f"n {len(outcomes)}, F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}, "
        f"kappa {cohen_kappa_score(truth, flagged):.3f}, "
        f"AUROC {roc_auc_score(truth, [outcome.risk for outcome in outcomes]):.3f}"
    )


def p10_error(outcomes: list[Outcome]) -> str:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.row.task, outcome.row.generator].append(outcome)
    p10s = [
        (_p10([one.row.faithfulness for one in group]), _p10([one.score.faithfulness for one in group]))
        for group in groups.values()
    ]
    healthy = [judge for people, judge in p10s if people >= 0.9]
    return (
        f"mean error {np.mean([abs(people - judge) for people, judge in p10s]):.3f}; "
        f"lowest where people's is 0.9 or more: {min(healthy):.3f} ({len(healthy)} groups)"
    )


def paging(outcomes: list[Outcome]) -> str:
    good, bad = ([one for one in outcomes if one.row.faithful == wanted] for wanted in (True, False))
    low = [one for one in bad if one.row.faithfulness < PAGES_UNDER]
    return (
        f"good under 0.7: {share(one.pages for one in good)}; good flagged: {share(one.flagged for one in good)}; "
        f"bad under 0.7: {share(one.pages for one in bad)}; "
        f"under 0.7 by the labels too: {share(one.pages for one in low)}"
    )


def cascade(outcomes: list[Outcome], settle_under: float) -> str:
    def is_settled(outcome: Outcome) -> bool:
        return not outcome.flagged and outcome.risk < settle_under

    return (
        f"good settled: {share(is_settled(one) for one in outcomes if one.row.faithful)}; "
        f"bad sent on: {share(not is_settled(one) for one in outcomes if not one.row.faithful)}"
    )


def share(hits: Iterable[bool]) -> str:
    found = list(hits)
    return f"{sum(found) / len(found):.1%} ({sum(found)}/{len(found)})" if found else "none"


def _p10(values: list[float | None]) -> float:
    return float(np.quantile([value for value in values if value is not None], 0.1, method="inverted_cdf"))
