"""Exports the store as Parquet."""

import datetime as dt
from pathlib import Path

from pydantic_core import to_json

from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.export import write_parquet
from groundwatch_monitor.store.store import Store


@operation
def export_parquet(store: Store, settings: Settings, /, folder: Path, since: dt.date | None) -> list[str]:
    """Writes a file for each table into `folder`. Returns their names."""
    days = to_json(daily_figures(store, settings, since)).decode()
    return write_parquet(
        store.database, folder, settings.calendar.start_of(since or dt.date(1970, 1, 2)), days
    )
