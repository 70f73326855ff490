"""Small runs of the simulations in benchmarks/early_warning.py."""

import numpy as np
import pytest

from benchmarks.early_warning import INDEPENDENT, false_warning_rate, median_delay, suspect_rates
from groundwatch_monitor.statistics.sequential import FALL, RECOVERY, Conversations, Cusum
from groundwatch_monitor.statistics.suspects import change_point


def test_a_jump_to_30_percent_is_caught_within_50_answers():
    assert median_delay(INDEPENDENT, trials=300) <= 50


def test_an_assistant_that_is_seldom_bad_is_caught_sooner_and_not_wrongly():
    assert median_delay(INDEPENDENT, trials=200, before=0.02, after=0.23) <= 50
    assert false_warning_rate(INDEPENDENT, 0.02, months=5) == 0


def test_a_steady_5_percent_raises_no_warning_and_a_steady_15_does():
    assert (
        false_warning_rate(INDEPENDENT, 0.05, months=10),
        false_warning_rate(INDEPENDENT, 0.15, months=3),
    ) == (0, 1)


def test_one_long_bad_conversation_counts_once():
    test, conversations = Cusum(), Conversations()
    assert not any(test.observe(conversations.add("long", True), FALL, RECOVERY) for _ in range(500))
    assert test.evidence == FALL.weigh(1, 1)


@pytest.mark.slow
def test_a_planted_cause_is_named_and_none_is_invented():
    right, invented = suspect_rates(trials=100)
    assert right >= 0.9
    assert invented <= 0.1


def test_the_change_point_is_where_the_share_rose():
    assert change_point(np.array([False] * 80 + [True, False] * 10)) == 80
    assert change_point(np.array([True, False] * 10 + [False] * 80)) is None
