"""Commands about the labeling queue, and what its labels say of a judge."""

import sys
from pathlib import Path

import click

from groundwatch.commands import options
from groundwatch.runtime.terminal import print_json, print_table


@click.group()
def queue() -> None:
    """The labeling queue."""


@queue.command("list")
@options.as_json
@click.option("--limit", type=click.IntRange(1), help="At most this many.")
def list_items(as_json: bool, limit: int | None) -> None:
    """List the open items, the most reported first."""
    from groundwatch_monitor.labeling.listing import list_queue

    items = options.caller()(list_queue, limit)
    if as_json:
        print_json(items)
        return
    rows = [
        (item.turn_id, item.reason, item.reports, (item.question or "")[:60], (item.answer or "")[:60])
        for item in items
    ]
    print_table(["turn_id", "reason", "reports", "question", "answer"], rows, "The queue is empty.")


@queue.command()
@options.as_json
def labels(as_json: bool) -> None:
    """List the labels, with who gave each and when."""
    from groundwatch_monitor.labeling.listing import list_labels

    found = options.caller()(list_labels)
    if as_json:
        print_json([label.model_dump(exclude={"replaced", "revealed"}) for label in found])
        return
    rows = [
        (f"{label.at:%Y-%m-%d %H:%M}", label.labeler, label.turn_id, label.action, label.cause)
        for label in found
    ]
    print_table(["at", "labeler", "turn_id", "action", "cause"], rows, "Nothing is labelled yet.")


@click.command()
@click.argument("file", type=options.FILE, required=False)
@options.judge
@click.option(
    "--refit", is_flag=True, help="Fit the local judge's threshold to these labels, cross-validated."
)
@click.option("--last", is_flag=True, help="Show the stored result instead of measuring.")
@options.as_json
def calibrate(file: Path | None, judge: str | None, refit: bool, last: bool, as_json: bool) -> None:
    """Measure a judge against people's labels: FILE's `faithful` field, or else the queue's blind labels."""
    from groundwatch.tasks import calibrating

    settings = options.settings({"judge.kind": judge})
    result = calibrating.stored(settings) if last else calibrating.measure(settings, file, refit)
    if as_json:
        print_json(result)
    else:
        calibrating.describe(result)
    sys.exit(int(bool(result.not_judged) and not last))


COMMANDS = [queue, calibrate]
