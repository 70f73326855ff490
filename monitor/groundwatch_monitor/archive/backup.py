"""Backups of the store, and putting one back."""

import shutil
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from groundwatch_monitor.erasure.forgetting import Forgotten, forget_again
from groundwatch_monitor.erasure.ledger import read_ledger
from groundwatch_monitor.erasure.set_aside import set_aside, set_aside_files
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.database import Database
from groundwatch_monitor.store.erasure import stored_tombstones
from groundwatch_monitor.store.store import FILE_NAME, Store

REWIND = "rewind"


class Restored(NamedTuple):
    #: Where the replaced store was moved to, if there was one.
    aside: Path | None
    #: What the backup held of the conversations that were erased after it was made.
    erased: Forgotten | None
    #: False if the folder had neither a readable store nor a ledger to say what was erased.
    knew_erasures: bool


@operation
def back_up(store: Store, /, target: Path) -> None:
    if target.exists():
        raise UsageError(f"{target} exists already. Choose another name.")
    store.database.copy_to(target)


def restore(backup: Path, settings: Settings, clock: Clock, replace: bool) -> Restored:
    """The caller holds the folder's lock. The backup takes the store's place only once it is erased from."""
    folder = settings.data_dir
    current, incoming = folder / FILE_NAME, folder / "incoming.duckdb"
    if current.exists() and not replace:
        raise UsageError(
            f"{folder} has a store already. Pass --replace to set that aside, or choose another folder."
        )
    log_of_incoming = incoming.with_name(incoming.name + ".wal")
    log_of_incoming.unlink(missing_ok=True)  # left by a restore that was killed
    try:
        shutil.copyfile(backup, incoming)
        with incoming.open("rb") as file:
            if file.read(12)[8:] != b"DUCK":
                raise UsageError(f"{backup} is not a groundwatch backup.")
        ledger, in_current = read_ledger(folder), _tombstones_in(current)
        earlier = (_tombstones_in(file) or set() for file in set_aside_files(folder))
        tombstones = ledger.union(in_current or (), *earlier)
        with closing(Store(settings, clock, incoming)) as store:
            erased = forget_again(Project(settings, store, clock), tombstones)
            store.database.set_fact(REWIND, "yes")
        aside = set_aside(current) if current.exists() else None
        incoming.replace(current)
    finally:
        incoming.unlink(missing_ok=True)
        log_of_incoming.unlink(missing_ok=True)
    return Restored(aside, erased, knew_erasures=bool(ledger) or in_current is not None)


def positions_to_rewind_to(store: Store) -> dict[str, int]:
    """After a restore Kafka's committed offsets are ahead of the store, and what lies between must be read again."""
    return store.traffic.next_positions() if store.database.fact(REWIND) == "yes" else {}


def _tombstones_in(file: Path) -> set[str] | None:
    """None if there is no store there, or it is too damaged to say."""
    if not file.exists():
        return None
    try:
        with closing(Database(file)) as database:
            return stored_tombstones(database)
    except Exception:  # no damage may stop a restore
        return None
