"""Puts text into a store, and finds out where it still is."""

import secrets

from groundwatch_monitor.labeling.desk import Desk
from groundwatch_monitor.model.label import Decision


def secret():
    return "Zanzibar" + secrets.token_hex(8)


def everything_stored(timeline):
    database = timeline.store.database
    return str([database.rows(f"FROM {table}") for table in database.column("SHOW TABLES")])


def files_with(timeline, *texts):
    """The data folder's files whose bytes hold one of the texts, and "tables" if a row does, compressed or not."""
    files = [file for file in sorted(timeline.settings.data_dir.rglob("*")) if file.is_file()]
    contents = {file.name: file.read_bytes() for file in files} | {
        "tables": everything_stored(timeline).encode()
    }
    return [name for name, content in contents.items() if any(text.encode() in content for text in texts)]


def promote_next(timeline):
    desk = Desk(timeline.project, "first", "first", "thumbs_down")
    desk.decide(Decision(turn_id=desk.resume().turn_id, action="promote", relevant_ids=["returns#opened"]))
