"""Commands about the data folder as a whole."""

from datetime import date
from pathlib import Path

import click

from groundwatch.commands import options
from groundwatch_monitor.model.clock import SystemClock
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.text.formatting import counted


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False))
@options.since
def export(folder: Path, since: date | None) -> None:
    """Write turns, days, feedback, labels and alerts to FOLDER as Parquet."""
    from groundwatch_monitor.archive.export import export_parquet

    folder.mkdir(parents=True, exist_ok=True)
    for name in options.caller()(export_parquet, folder.resolve(), since):
        print(folder / name)


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
def backup(file: Path) -> None:
    """Copy the store to FILE. The service may go on running."""
    from groundwatch_monitor.archive.backup import back_up

    file.parent.mkdir(parents=True, exist_ok=True)
    options.caller()(back_up, file.resolve())
    print(file)


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False, exists=True))
@click.option("--replace", is_flag=True, help="Set aside the store that the data folder has.")
def restore(file: Path, replace: bool) -> None:
    """Put a backup in the data folder. The next `run` reads again what came after it."""
    from groundwatch.runtime.folder import locked
    from groundwatch_monitor.archive import backup as backups

    settings = options.settings()
    with locked(settings.data_dir, accept=lambda _: True) as owner:
        if owner:
            raise UsageError(f"Stop `groundwatch {owner.command}` first.")
        aside, erased, knew_erasures = backups.restore(file, settings, SystemClock(), replace)
    print(
        f"Restored {settings.data_dir}." + (f" The store that it had is now {aside.name}." if aside else "")
    )
    if erased:
        print(
            f"What was erased after the backup stays erased. Left out: {counted(erased.turns, 'turn')} "
            f"and {counted(erased.golden_questions, 'golden question')}."
        )
    elif not knew_erasures:
        print(
            "The folder has no record of erasures. Run `groundwatch forget` again for any since the backup."
        )


@click.command()
@click.argument("conversation_ids", nargs=-1)
@click.option(
    "--turn",
    "turn_ids",
    multiple=True,
    metavar="ID",
    help="A single turn, such as one that only feedback names.",
)
def forget(conversation_ids: tuple[str, ...], turn_ids: tuple[str, ...]) -> None:
    """Erase conversations from the store, for good."""
    from groundwatch_monitor.erasure import forgetting

    if not conversation_ids and not turn_ids:
        raise UsageError("Name the conversations to erase.")
    settings = options.settings()
    erased = options.caller()(forgetting.forget, list(conversation_ids), list(turn_ids))
    print(
        f"Erased {counted(erased.turns, 'turn')} and {counted(erased.golden_questions, 'golden question')}."
    )
    print("Whatever comes again with these ids is dropped.")
    for old, new in erased.versions.items():
        print(f"Golden version {old} is replaced by {new}.")
    topics = ", ".join(filter(None, [*settings.kafka.topics, settings.kafka.results_topic]))
    out_of_reach = [
        f"the Kafka topics{topics and f' {topics}'}, and any files that were replayed",
        "backups, exports and saved reports",
        *(f"{file}, which could not be rewritten (delete it)" for file in erased.out_of_reach),
        "feedback whose turn is unknown (erase it with --turn)",
    ]
    if settings.alerts.include_text:
        out_of_reach.append("Slack messages that quoted answers")
    if settings.judge.kind != "local":
        out_of_reach.append("what the LLM's provider keeps")
    print("Out of reach:", *out_of_reach, sep="\n- ")


COMMANDS = [export, backup, restore, forget]
