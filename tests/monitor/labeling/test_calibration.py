import numpy as np
import pytest

from groundwatch_monitor.labeling.calibration import (
    LabelledTurn,
    calibrate,
    latest_calibration,
    save_calibration,
)
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.score import Claim, Score
from groundwatch_monitor.model.turn import Turn
from tests.support.timeline import moment


def measure(faithful_and_risk, refit=False, rows_a_source=1):
    rows, scores = [], []
    for number, (faithful, risk) in enumerate(faithful_and_risk):
        turn = Turn(id=str(number), conversation_id="c", answer="A.")
        rows.append(LabelledTurn(turn=turn, faithful=faithful, source=str(number // rows_a_source)))
        claim = Claim(
            text="A.", start=0, end=2, verdict="supported" if risk < 0.5 else "not_found", risk=risk
        )
        scores.append(Score.of_claims(turn.id, "judge", [claim], risk))
    return calibrate(rows, scores, "judge", "test", moment("2026-03-02T00:00"), refit)


def table(passed, accused, missed, caught):
    return (
        [(True, 0.1)] * passed + [(True, 0.9)] * accused + [(False, 0.1)] * missed + [(False, 0.9)] * caught
    )


def test_the_measures_of_a_worked_table():
    result = measure(table(50, 10, 5, 35))
    values = [each.value for each in (result.agreement, result.kappa, result.precision, result.recall)]
    assert values == pytest.approx([0.85, 0.34 / 0.49, 35 / 45, 35 / 40])
    assert (result.agreement.low, result.agreement.high) == pytest.approx((0.77, 0.91), abs=0.015)
    assert len(result.disagreements) == 15


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ((100, 2, 2, 96), "trusted"),
        ((50, 10, 5, 35), "inconclusive"),
        ((100, 50, 50, 100), "not trusted"),
        ((25, 0, 0, 24), "too few"),
        ((200, 0, 0, 14), "too few"),
        ((0, 0, 0, 0), "too few"),
    ],
)
def test_the_verdict_goes_by_the_interval(counts, verdict):
    assert measure(table(*counts)).verdict == verdict


def test_answers_to_one_source_count_for_less():
    alone, grouped = (measure(table(100, 20, 20, 60), rows_a_source=size).kappa for size in (1, 10))
    assert grouped.high - grouped.low > 2 * (alone.high - alone.low)


def test_a_refit_finds_a_better_threshold_but_no_skill_in_noise():
    refitted = measure([(True, 0.1)] * 40 + [(False, 0.3)] * 40, refit=True)
    assert (refitted.threshold, refitted.kappa.value) == (0.2, 1)
    chance = np.random.default_rng(0)
    assert (
        measure([(bool(chance.integers(2)), chance.random()) for _ in range(400)], refit=True).kappa.low < 0
    )
    with pytest.raises(UsageError, match="50 labels"):
        measure(table(5, 0, 0, 5), refit=True)


def test_a_result_goes_stale_when_the_judge_changes(timeline):
    timeline.call(save_calibration, measure(table(50, 10, 5, 35)))
    assert [timeline.call(latest_calibration, judge).stale for judge in ("judge", "newer")] == [
        False,
        True,
    ]
