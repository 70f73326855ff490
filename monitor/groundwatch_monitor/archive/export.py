"""Exports the store as Parquet."""

import datetime as dt
from pathlib import Path

from pydantic_core import to_json

from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.store.export import write_parquet


def export_parquet(monitor: Monitor, folder: Path, since: dt.date | None) -> list[str]:
    """Writes a file for each table into `folder`. Returns their names."""
    days = to_json(daily_figures(monitor, since)).decode()
    return write_parquet(
        monitor.store.database, folder, monitor.calendar.start_of(since or dt.date(1970, 1, 2)), days
    )
