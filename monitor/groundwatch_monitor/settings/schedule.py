"""Cron schedules, on the wall clock, with catching up."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

# Sunday is 0 or 7. Its name means 0, which cannot end a range such as "sat-sun".
_UP_TO_SUNDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|[1-6])-sun", re.IGNORECASE)


def checked_schedule(line: str) -> str:
    """Raises ValueError unless it is a cron line or "off"."""
    _next_time(line, datetime.fromtimestamp(0, UTC))
    return line


def is_due(line: str, last_run: datetime, now: datetime, zone: ZoneInfo) -> bool:
    """Whether a scheduled time has come since `last_run`, however many have.

    Compares wall-clock readings, so a time that the clocks pass twice comes once, and one they skip still comes.
    """
    last_reading, reading = (
        moment.astimezone(zone).replace(tzinfo=UTC, fold=0) for moment in (last_run, now)
    )
    following = _next_time(line, last_reading)
    return following is not None and following <= reading


def _next_time(line: str, after: datetime) -> datetime | None:
    if line == "off":
        return None
    if len(line.split()) != 5:
        raise ValueError('write five cron fields, such as "0 6 * * mon", or "off"')
    try:
        return next(CronSim(_UP_TO_SUNDAY.sub(r"\1-7", line), after), None)
    except CronSimError as error:
        raise ValueError(f"{error} in the cron line") from None
