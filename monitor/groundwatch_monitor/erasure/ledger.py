"""A copy of the hashes of what was erased. It is outside the store, because a damaged store cannot tell a restore."""

import os
import re
from collections.abc import Set
from pathlib import Path

LEDGER_FILE = "forgotten.txt"


def read_ledger(folder: Path) -> set[str]:
    file = folder / LEDGER_FILE
    return set(re.findall("[0-9a-f]{64}", file.read_text("ascii", "replace"))) if file.exists() else set()


def add_to_ledger(folder: Path, tombstones: Set[str]) -> None:
    if new := tombstones - read_ledger(folder):
        (folder / LEDGER_FILE).touch(mode=0o600)
        with (folder / LEDGER_FILE).open("a", encoding="ascii") as file:
            # The line break comes first, in case the last write was cut short.
            file.writelines(f"\n{each}" for each in sorted(new))
            file.flush()
            os.fsync(file.fileno())
