import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch_monitor.statistics.estimate import Estimate
from groundwatch_monitor.statistics.quantile import p10, p10_with_interval

fractions = st.integers(1, 12).flatmap(lambda claims: st.integers(0, claims).map(lambda good: good / claims))


def independent(scores):
    return p10_with_interval(np.array(scores), np.arange(len(scores)))


@given(st.lists(fractions, min_size=1, max_size=200))
def test_a_breach_is_exactly_a_tenth_under_the_threshold(scores):
    assert (p10(np.array(scores)) < 0.7) == (10 * sum(score < 0.7 for score in scores) >= len(scores))


@given(st.lists(st.tuples(fractions, st.integers(0, 30)), min_size=1, max_size=200))
def test_the_interval_holds_the_estimate(turns):
    estimate = p10_with_interval(*map(np.array, zip(*turns, strict=True)))
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1


def test_the_interval_matches_the_binomial_tables():
    # With 100 trials at 0.1, P(X <= 4) = 0.024 and P(X >= 17) = 0.021.
    assert independent(np.arange(1, 101) / 100) == Estimate(0.10, 0.05, 0.17)


def test_a_few_perfect_answers_prove_little():
    assert independent([1.0] * 20) == Estimate(1, 0, 1)
    assert independent([1.0] * 40) == Estimate(1, 1, 1)


def test_one_long_bad_conversation_confirms_nothing():
    scores = np.array([0.2] * 40 + [1.0] * 100)
    assert independent(scores).high < 0.7
    assert p10_with_interval(scores, np.array([0] * 40 + list(range(1, 101)))).high == 1


@pytest.mark.parametrize("turns_each", [1, 5])
def test_the_interval_covers_the_truth(turns_each):
    chance = np.random.default_rng(1)
    covered = 0
    for _ in range(300):
        scores = np.repeat(chance.integers(0, 25, 120) / 25, turns_each)
        estimate = p10_with_interval(scores, np.repeat(np.arange(120), turns_each))
        covered += estimate.low <= 0.08 <= estimate.high
    assert covered / 300 >= 0.95
