import numpy as np
import pytest

from groundwatch_monitor.benchmark.comparison import compare
from groundwatch_monitor.benchmark.gate import decide_gate
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.run import Result, Run, Totals
from groundwatch_monitor.settings.schema import BenchmarkSettings
from tests.support.timeline import moment


def run_of(metrics_of, questions=100, **fields):
    """Ten slices: question n is on topic n % 10."""
    results = [
        Result(id=f"q{n}", question="?", content_hash="h", slices=[f"topic={n % 10}"], metrics=metrics_of(n))
        for n in range(questions)
    ]
    usual = {
        "run_id": "r",
        "at": moment("2026-03-02T00:00"),
        "golden": "v1",
        "golden_hash": "h",
        "judge": "j",
    }
    return Run(**dict(Totals.of(results)), results=results, **usual | fields)


def perfect(_):
    return {"recall@5": 1, "faithfulness": 1}


def gate(run, baseline=None, **options):
    return decide_gate(run, baseline or run_of(perfect), BenchmarkSettings(), **options)


def test_one_lost_question_fails_a_small_slice_even_if_the_total_rose():
    before = run_of(lambda n: perfect(n) | {"recall@5": float(n not in (1, 2))})
    decision = gate(run_of(lambda n: perfect(n) | {"recall@5": float(n != 3)}), before)
    assert [(change.text, change.worse) for change in decision.failures] == [
        ("recall@5 1.00 → 0.90 on topic=3", ["q3"])
    ]


def test_exactly_five_points_passes():
    assert gate(run_of(lambda n: perfect(n) | {"recall@5": float(n != 3)}, 200), run_of(perfect, 200)).passed


def test_a_judged_fall_fails_only_when_the_paired_test_agrees():
    slight = run_of(lambda n: perfect(n) | {"faithfulness": float(n not in (3, 13))})
    assert (gate(slight).passed, gate(slight).warnings[0].within_noise, gate(slight, strict=True).passed) == (
        True,
        True,
        False,
    )
    clear = gate(run_of(lambda n: perfect(n) | {"faithfulness": 0.6 if n % 10 == 3 else 1}))
    assert [(change.slice, change.within_noise) for change in clear.failures] == [("topic=3", False)]


def test_unchanged_noisy_runs_seldom_fail():
    chance = np.random.default_rng(0)

    def noisy(_):
        return {
            "recall@5": 1,
            "faithfulness": 1 - 0.5 * (chance.random() < 0.08),
            "answer_relevance": float(chance.random() < 0.8),
        }

    decisions = [gate(run_of(noisy), run_of(noisy)) for _ in range(60)]
    assert sum(not each.passed for each in decisions) <= 6
    assert sum(bool(each.warnings) for each in decisions) > 50


def test_answers_that_used_to_be_refusals_count_in_the_change():
    before = run_of(lambda n: {} if n < 30 else {"faithfulness": 1})
    change = compare(before, run_of(lambda n: {"faithfulness": float(n >= 30)}))[0]
    assert (change.before, change.after, change.within_noise, len(change.worse)) == (1, 0.7, False, 30)


def test_floors_and_missing_metrics_fail():
    assert (
        "under the floor of 0.80"
        in decide_gate(
            run_of(lambda n: perfect(n) | {"recall@5": 0.79}), None, BenchmarkSettings()
        ).shortfalls[0]
    )
    without_judge = run_of(lambda n: {"recall@5": 1}, judge=None)
    assert "faithfulness was not measured" in gate(without_judge).shortfalls[0]
    assert gate(without_judge, retrieval_only=True).passed


@pytest.mark.parametrize("other", [{"judge": "newer"}, {"golden_hash": "other"}])
def test_runs_that_are_not_alike_are_refused(other):
    with pytest.raises(UsageError, match="different"):
        gate(run_of(perfect, **other))
