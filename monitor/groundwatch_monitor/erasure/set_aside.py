"""The stores that `restore` set aside. They stay in the data folder, so erasure must reach them too."""

from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path

from groundwatch_monitor.project.project import Project
from groundwatch_monitor.store.store import Store


def set_aside(file: Path) -> Path:
    aside = next(
        path for number in count(1) if not (path := file.with_name(f"replaced-{number}.duckdb")).exists()
    )
    for suffix in (".wal", ""):
        if (part := file.with_name(file.name + suffix)).exists():
            part.rename(aside.with_name(aside.name + suffix))
    return aside


def set_aside_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("replaced-*.duckdb"))


def in_set_aside_stores(project: Project, work: Callable[[Project], object]) -> list[Path]:
    """Does the work in each of them. Returns those in which it failed."""
    failed = []
    with project.store.database.copying:  # so that two threads never have the same file open
        for file in set_aside_files(project.settings.data_dir):
            try:
                with closing(Store(project.settings, project.clock, file)) as store:
                    work(Project(project.settings, store, project.clock))
            except Exception:  # many were set aside because they are damaged, in ways that we cannot list
                failed.append(file)
    return failed
