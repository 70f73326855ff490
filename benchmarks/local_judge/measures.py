"""The figures that the local judge is held to, from labelled answers and their scores."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support, roc_auc_score

from benchmarks.local_judge.labelled import Labelled
from groundwatch_monitor.judges.local.text.sentences import sentence_spans
from groundwatch_monitor.model.score import Score

PAGES_UNDER = 0.7


@dataclass(frozen=True)
class Outcome:
    row: Labelled
    score: Score
    settle_under: float

    @property
    def flagged(self) -> bool:
        return self.score.faithfulness is not None and self.score.faithfulness < 1

    @property
    def pages(self) -> bool:
        return self.score.faithfulness is not None and self.score.faithfulness < PAGES_UNDER

    @property
    def risk(self) -> float:
        return self.score.risk or 0.0

    @property
    def by_people(self) -> float:
        """The share of the answer's sentences that no labelled span touches."""
        answer = self.row.turn.answer
        return float(np.mean([not self.row.touches(*span) for span in sentence_spans(answer, len(answer))]))


def detection(outcomes: list[Outcome]) -> str:
    truth = [not outcome.row.faithful for outcome in outcomes]
    flagged = [outcome.flagged for outcome in outcomes]
    precision, recall, f1, _ = precision_recall_fscore_support(truth, flagged, average="binary")
    return (
        f"n {len(outcomes)}, F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}, "
        f"agreement {np.mean(np.equal(truth, flagged)):.3f}, kappa {cohen_kappa_score(truth, flagged):.3f}, "
        f"AUROC {roc_auc_score(truth, [outcome.risk for outcome in outcomes]):.3f}"
    )


def p10_error(outcomes: list[Outcome]) -> str:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.row.task, outcome.row.generator].append(outcome)
    p10s = {
        name: (
            _p10([outcome.by_people for outcome in group]),
            _p10([outcome.score.faithfulness for outcome in group if outcome.score.faithfulness is not None]),
        )
        for name, group in sorted(groups.items())
    }
    healthy = [judge for people, judge in p10s.values() if people >= 0.9]
    return (
        f"mean error {np.mean([abs(people - judge) for people, judge in p10s.values()]):.3f}; "
        f"lowest where people's is 0.9 or more: {min(healthy):.3f} ({len(healthy)} groups)"
    ) + "".join(f"\n    {' '.join(name)}: people {a:.2f}, judge {b:.2f}" for name, (a, b) in p10s.items())


def paging(outcomes: list[Outcome]) -> str:
    bad = [outcome.pages for outcome in outcomes if outcome.by_people < PAGES_UNDER]
    good = [outcome.pages for outcome in outcomes if outcome.row.faithful]
    return f"of answers people put under 0.7: {share(bad)}; of faithful answers: {share(good)}"


def cascade(outcomes: list[Outcome]) -> str:
    sent = [outcome.risk >= outcome.settle_under for outcome in outcomes if not outcome.row.faithful]
    settled = [
        outcome.risk < outcome.settle_under for outcome in outcomes if outcome.row.generator.startswith("gpt")
    ]
    return f"unfaithful answers sent on: {share(sent)}; GPT answers settled: {share(settled)}"


def cases(outcomes: list[Outcome]) -> str:
    passed = [outcome.score.faithfulness == 1 for outcome in outcomes if outcome.row.faithful]
    caught = [outcome.flagged for outcome in outcomes if not outcome.row.faithful]
    return f"faithful passed: {share(passed)}; unfaithful caught: {share(caught)}"


def share(hits: list[bool]) -> str:
    return f"{np.mean(hits):.1%} ({sum(hits)}/{len(hits)})"


def _p10(values: list[float]) -> float:
    return float(np.quantile(values, 0.1, method="inverted_cdf"))
