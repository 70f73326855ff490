from hypothesis import given
from hypothesis import strategies as st

from groundwatch_monitor.statistics.sampling import Draw, point_of


def test_the_hash_never_changes():
    assert point_of("c-17") == 0.11768939504812903


def test_sequential_ids_are_sampled_at_the_rate_and_draws_are_independent():
    sample = [key for key in map(str, range(200_000)) if point_of(key) < 0.01]
    assert 1850 < len(sample) < 2150
    assert 0.45 < sum(point_of(key, Draw.AUDIT) < 0.5 for key in sample) / len(sample) < 0.55


@given(st.text())
def test_every_id_is_in_the_full_sample(key):
    assert 0 <= point_of(key) < 1
