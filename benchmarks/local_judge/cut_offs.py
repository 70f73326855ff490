"""The last step of the fit: the threshold and the cascade's cut-off, from rows that the weights never saw."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.metrics import f1_score

from benchmarks.local_judge.corpus import written_answers
from benchmarks.local_judge.labelled import Labelled, ragtruth
from benchmarks.local_judge.measures import PAGES_UNDER, Outcome
from groundwatch_monitor.judges.grounds import Grounds
from groundwatch_monitor.judges.local.model.encoder import Encoder
from groundwatch_monitor.judges.local.model.parameters import Parameters
from groundwatch_monitor.judges.local.scoring import Scorer

GOOD_PAGED = 0.03
BAD_SENT_ON = 0.96


def tuning_rows(data: Path) -> list[Labelled]:
    answers = written_answers("tune", data)
    return (
        [one.good for one in answers]
        + [one.bad for one in answers[::2] if one.twins]
        + ragtruth(data, "tune")
    )


def with_cut_offs(parameters: Parameters, folder: Path, data: Path) -> Parameters:
    rows, encoder = tuning_rows(data), Encoder(folder, parameters)
    with encoder.leaving_cores_to_the_model():
        scores = Scorer(encoder, Grounds(), parameters.threshold, "").score([row.turn for row in rows])
    outcomes = [Outcome(*both) for both in zip(rows, scores, strict=True)]
    return replace(parameters, threshold=threshold(outcomes), settle_under=settle_under(outcomes))


def threshold(outcomes: list[Outcome]) -> float:
    """The best F1 on the corpus and on RAGTruth, among the thresholds that seldom put a good answer under 0.7."""
    bad = np.array([not outcome.row.faithful for outcome in outcomes])
    own = np.array([outcome.row.dataset == "corpus" for outcome in outcomes])
    risks = [np.array([claim.risk for claim in outcome.score.claims] or [0]) for outcome in outcomes]
    grid, merit = np.arange(0.2, 0.9, 0.01), []
    for candidate in grid:
        shares = np.array([(claims < candidate).mean() for claims in risks])
        f1 = sum(f1_score(bad[part], shares[part] < 1) for part in (own, ~own))
        merit.append(f1 - 5 * max(0, (shares[~bad] < PAGES_UNDER).mean() - GOOD_PAGED))
    # Smoothed, because the best single point of so flat a curve is mostly luck.
    return round(float(grid[uniform_filter1d(merit, 7).argmax()]), 2)


def settle_under(outcomes: list[Outcome]) -> float:
    risks = [outcome.risk for outcome in outcomes if not outcome.row.faithful]
    return round(float(np.quantile(risks, 1 - BAD_SENT_ON)), 3)
