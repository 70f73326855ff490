"""Backups of the store, and putting one back."""

import shutil
from itertools import count
from pathlib import Path

from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.store.database import Database
from groundwatch_monitor.store.store import FILE_NAME, Store

REWIND = "rewind"


@operation
def back_up(store: Store, /, target: Path) -> None:
    if target.exists():
        raise UsageError(f"{target} exists already. Choose another name.")
    store.database.copy_to(target)


def restore(backup: Path, folder: Path, replace: bool) -> Path | None:
    """The caller holds the folder's lock. Returns where the replaced store was moved to, if there was one."""
    current, incoming = folder / FILE_NAME, folder / "incoming.duckdb"
    if current.exists() and not replace:
        raise UsageError(
            f"{folder} has a store already. Pass --replace to set that aside, or choose another folder."
        )
    shutil.copyfile(backup, incoming)
    try:
        with incoming.open("rb") as file:
            if file.read(12)[8:] != b"DUCK":
                raise UsageError(f"{backup} is not a groundwatch backup.")
        database = Database(incoming)
        database.set_fact(REWIND, "yes")
        database.close()
        aside = _set_aside(current) if current.exists() else None
        incoming.replace(current)
    finally:
        incoming.unlink(missing_ok=True)
    return aside


def positions_to_rewind_to(store: Store) -> dict[str, int]:
    """After a restore Kafka's committed offsets are ahead of the store, and what lies between must be read again."""
    return store.traffic.next_positions() if store.database.fact(REWIND) == "yes" else {}


def _set_aside(file: Path) -> Path:
    aside = next(
        path for number in count(1) if not (path := file.with_name(f"replaced-{number}.duckdb")).exists()
    )
    for suffix in (".wal", ""):
        if (part := file.with_name(file.name + suffix)).exists():
            part.rename(aside.with_name(aside.name + suffix))
    return aside
