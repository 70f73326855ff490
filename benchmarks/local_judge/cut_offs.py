"""The last stage of the fit: the answer's risk, the threshold and the cascade's cut-off."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.metrics import f1_score

from benchmarks.local_judge.labelled import Labelled
from benchmarks.local_judge.measures import PAGES_UNDER
from benchmarks.local_judge.probes import fit_logistic
from groundwatch_monitor.judges.local.conflicts import Features
from groundwatch_monitor.judges.local.parameters import Array, Parameters
from groundwatch_monitor.judges.local.risk import answer_summary, final_risks

# The aims are 95% and 3%. These leave a margin for answers that the fit has not seen.
UNFAITHFUL_SENT_ON = 0.975
FAITHFUL_PAGED = 0.027


class Unseen(NamedTuple):
    """An answer, and the risks that a fit without its source gave its claims."""

    row: Labelled
    claims: list[Features]
    own: Array


def with_cut_offs(fitted: Parameters, unseen: list[Unseen]) -> Parameters:
    unseen = [one for one in unseen if one.row.dataset != "falsified"]
    answer = fit_logistic(
        np.array([answer_summary(one.claims, one.own) for one in unseen]),
        [not one.row.faithful for one in unseen],
        [1 if one.row.dataset != "fitting" else 0.5 if one.row.faithful else 0.12 for one in unseen],
        strength=3,
    )
    by_people = [one for one in unseen if one.row.dataset != "fitting"]
    risks = [final_risks(one.claims, one.own, answer) for one in by_people]
    unfaithful = np.array([not one.row.faithful for one in by_people])
    is_qa = np.array([one.row.task == "qa" for one in by_people])
    worst = np.array([claims.max() for claims in risks])
    settle_under = np.quantile(worst[unfaithful & is_qa], 1 - UNFAITHFUL_SENT_ON)
    threshold = _threshold(risks, unfaithful, is_qa)
    return replace(fitted, answer=answer, threshold=threshold, settle_under=round(float(settle_under), 4))


def _threshold(risks: list[Array], unfaithful: Array, is_qa: Array) -> float:
    """The best F1, overall and on QA, among the thresholds that rarely put a faithful answer under 0.7."""
    grid = np.arange(0.2, 0.8, 0.01)
    f1, paged = [], []
    for threshold in grid:
        scores = np.array([(claims < threshold).mean() for claims in risks])
        f1.append(f1_score(unfaithful, scores < 1) + f1_score(unfaithful[is_qa], scores[is_qa] < 1))
        paged.append((scores[~unfaithful] < PAGES_UNDER).mean())
    # Smoothed, because the best single point of so flat a curve is mostly luck.
    merit = uniform_filter1d(f1, 9) - 100 * np.maximum(0, np.array(paged) - FAITHFUL_PAGED)
    return round(float(grid[merit.argmax()]), 2)
