"""Cron schedules, on the wall clock, with catching up."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from apscheduler.triggers.cron import CronTrigger

_WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"]


def trigger_of(line: str) -> CronTrigger | None:
    """None for "off"."""
    if line == "off":
        return None
    if len(fields := line.split()) != 5:
        raise ValueError('write five cron fields, such as "0 6 * * mon", or "off"')
    fields[4] = ",".join(map(_named_weekdays, fields[4].split(",")))
    return CronTrigger.from_crontab(" ".join(fields), timezone=UTC)


def is_due(line: str, last_run: datetime, now: datetime, zone: ZoneInfo) -> bool:
    """Whether a scheduled time has come since `last_run`, however many have.

    Compares wall-clock readings, so a time that the clocks pass twice comes once, and one they skip still comes.
    """
    last_reading, reading = (
        moment.astimezone(zone).replace(tzinfo=UTC, fold=0) for moment in (last_run, now)
    )
    trigger = trigger_of(line)
    following = trigger and trigger.get_next_fire_time(None, last_reading + timedelta(microseconds=1))
    return bool(following and following <= reading)


def _named_weekdays(part: str) -> str:
    """Cron counts from Sunday and APScheduler from Monday, so numbers become names."""
    match = re.fullmatch(r"(?:\*|([0-7])(?:-([0-7]))?)(?:/([1-7]))?", part)
    if not match or part == "*":
        return part
    first, last, step = match.groups()
    return ",".join(_WEEKDAYS[int(first or 0) : int(last or first or 6) + 1 : int(step or 1)])
