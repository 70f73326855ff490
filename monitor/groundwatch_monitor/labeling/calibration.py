"""How far a judge can be trusted, going by people's labels."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.project.live import JudgeStatus
from groundwatch_monitor.project.operations import operation, public_operation
from groundwatch_monitor.statistics.estimate import Estimate
from groundwatch_monitor.store.store import Store

LEAST_LABELS, LEAST_OF_EACH = 50, 15
GOALS = {"agreement": 0.8, "kappa": 0.7}
Trust = Literal["trusted", "not trusted", "inconclusive", "too few"]


class LabelledTurn(BaseModel):
    turn: Turn
    faithful: bool
    #: Groups the answers that share their contexts, and so are not independent.
    source: str


class Disagreement(BaseModel):
    id: str
    people: Literal["faithful", "unfaithful"]
    question: str
    answer: str
    unsupported_claims: list[str]


class Calibration(BaseModel):
    judge: str
    source: str
    at: datetime
    verdict: Trust
    labels: int
    unfaithful: int
    #: Rows that the judge failed on or that have no contexts field. They are left out.
    not_judged: int
    agreement: Estimate | None = None
    kappa: Estimate | None = None
    #: Of the unfaithful class.
    precision: Estimate | None = None
    recall: Estimate | None = None
    #: Set by a refit, whose figures are then cross-validated.
    threshold: float | None = None
    #: The version of the local judge's risks that the threshold is for.
    threshold_for: str | None = None
    stale: bool = False
    disagreements: list[Disagreement] = []


def calibrate(
    rows: Sequence[LabelledTurn],
    scores: Sequence[Score],
    judge: str,
    source: str,
    now: datetime,
    refit: bool = False,
) -> Calibration:
    import numpy as np

    from groundwatch_monitor.statistics import agreement

    pairs = [
        (row, score)
        for row, score in zip(rows, scores, strict=True)
        if score.status in ("scored", "no_claims")
    ]
    people = np.array([not row.faithful for row, _ in pairs], dtype=bool)
    flags = np.array([score.faithfulness not in (None, 1) for _, score in pairs], dtype=bool)
    sources = np.array([row.source for row, _ in pairs])
    too_few = len(pairs) < LEAST_LABELS or min(people.sum(), (~people).sum()) < LEAST_OF_EACH
    threshold = None
    if refit:
        if too_few or len(set(sources)) < agreement.FOLDS:
            raise UsageError(
                f"A refit needs {LEAST_LABELS} labels, {LEAST_OF_EACH} of each class, on {agreement.FOLDS} sources. "
                f"There are {len(pairs)}, of which {people.sum()} are unfaithful."
            )
        risks = np.array([max((claim.risk or 0 for claim in score.claims), default=0) for _, score in pairs])
        flags = agreement.cross_validated_flags(risks, people, sources)
        threshold = float(f"{agreement.best_threshold(risks, people):.4g}")
    measures = agreement.agreement_measures(people, flags, sources) if pairs else {}
    return Calibration(
        judge=judge,
        source=source,
        at=now,
        verdict="too few" if too_few else _trust(measures),
        labels=len(pairs),
        unfaithful=int(people.sum()),
        not_judged=len(rows) - len(pairs),
        threshold=threshold,
        disagreements=[
            Disagreement(
                id=row.turn.id,
                people="faithful" if row.faithful else "unfaithful",
                question=row.turn.question,
                answer=row.turn.answer,
                unsupported_claims=[claim.text for claim in score.claims if claim.verdict != "supported"],
            )
            for (row, score), flagged in zip(pairs, flags, strict=True)
            if flagged == row.faithful
        ],
    ).model_copy(update=measures)


def _trust(measures: dict[str, Estimate | None]) -> Trust:
    estimates = [(estimate, goal) for name, goal in GOALS.items() if (estimate := measures[name])]
    if any(estimate.high < goal for estimate, goal in estimates):
        return "not trusted"
    return "trusted" if all(estimate.low >= goal for estimate, goal in estimates) else "inconclusive"


@operation
def blind_labels(store: Store, /) -> list[LabelledTurn]:
    """The random answers that were labelled blind: the only unbiased labels that the queue gives."""
    faithful = {label.turn_id: label.action == "faithful" for label in store.labels.all() if label.blind}
    return [
        LabelledTurn(turn=each.turn, faithful=faithful[each.turn.id], source=each.turn.conversation_id)
        for each in store.turns.get(list(faithful))
    ]


@operation
def save_calibration(store: Store, clock: Clock, /, calibration: Calibration) -> None:
    store.labels.add_calibration(calibration.model_dump_json(exclude={"disagreements"}), clock.now())


@public_operation
def latest_calibration(store: Store, at_work: JudgeStatus, /, judge: str | None = None) -> Calibration | None:
    """The latest result for the judge (by default, the one in use), or else the latest of all, marked stale."""
    judge = judge or at_work.name or store.turns.latest_judge()
    stored = [Calibration.model_validate_json(each) for each in store.labels.calibrations()]
    latest = next((each for each in stored if each.judge == judge), stored[0] if stored else None)
    return latest and latest.model_copy(update={"stale": judge not in (None, latest.judge)})
