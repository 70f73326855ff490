"""Commands about the data folder as a whole."""

from datetime import date
from pathlib import Path

import click

from groundwatch.commands import options


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False))
@options.since
def export(folder: Path, since: date | None) -> None:
    """Write turns, days, feedback, labels and alerts to FOLDER as Parquet."""
    from monitor.operations import export_parquet

    folder.mkdir(parents=True, exist_ok=True)
    for name in options.caller()(export_parquet, folder.resolve(), since):
        print(folder / name)


COMMANDS = [export]
