from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.load import load_settings
from groundwatch_monitor.settings.schedule import is_due


def loaded(line):
    return load_settings(overrides={"benchmark.schedule": line}, environment={}).benchmark.schedule


@pytest.mark.parametrize(
    ("line", "days"),
    [
        ("0 6 1 * mon", [1, 2, 9]),
        ("0 6 */2 * mon", [9]),
        ("0 6 * * sun-thu", [1, 2, 3, 4, 5, 8, 9]),
        ("0 6 * * mon-fri/2", [2, 4, 6, 9]),
        ("0 6 * * SAT-SUN", [1, 7, 8]),
        ("0 6 * * 5-7", [1, 6, 7, 8]),
        ("0 6 * * 0", [1, 8]),
        ("0 6 * * */3", [1, 4, 7, 8]),
        ("0 6 * * mon#1", [2]),
        ("0 6 3 feb-apr *", [3]),
        ("0 6 L * *", []),
        ("off", []),
    ],
)
def test_a_line_means_what_it_does_to_cron(line, days):
    midnights = [datetime(2026, 3, day, tzinfo=UTC) for day in range(1, 10)]  # the 1st is a Sunday
    schedule, zone = loaded(line), ZoneInfo("UTC")
    assert [each.day for each in midnights if is_due(schedule, each, each + timedelta(days=1), zone)] == days


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 0 6 * * mon", "five"),
        ("0 24 * * *", "hour"),
        ("0 6 30 feb *", "day-of-month"),
        ("0 6 * * 8", "week"),
    ],
)
def test_a_bad_line_is_refused_at_start(line, message):
    with pytest.raises(UsageError, match=rf"benchmark\.schedule: .*{message}"):
        loaded(line)


def test_a_time_that_the_clocks_skip_still_comes():
    before, after = (datetime(2026, 3, 29, hour, tzinfo=UTC) for hour in (0, 1))
    assert is_due("30 1 * * *", before, after, ZoneInfo("Europe/London"))
