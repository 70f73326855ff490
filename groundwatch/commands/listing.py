"""Commands that show what is stored."""

from datetime import date, timedelta

import click

from groundwatch.commands import options
from groundwatch.runtime.terminal import print_json, print_table, printable
from groundwatch_monitor.text.formatting import two_places


@click.command()
@options.as_json
@options.since
@click.option("--by", "tag", metavar="TAG", help="A row for each day and each value of this tag.")
def daily(as_json: bool, since: date | None, tag: str | None) -> None:
    """Show each day's p10 of faithfulness."""
    from groundwatch.tasks.day_table import print_days, print_slices
    from groundwatch_monitor.figures.daily import daily_figures, slice_figures

    call = options.caller()
    if as_json:
        print_json(call(slice_figures, tag, since) if tag else call(daily_figures, since))
    elif tag:
        print_slices(call(slice_figures, tag, since), tag)
    else:
        print_days(call(daily_figures, since))


@click.command()
@options.as_json
@click.option("--all", "notices", is_flag=True, help="Also weekly reports and the ends of incidents.")
def alerts(as_json: bool, notices: bool) -> None:
    """List alerts and the state of their delivery."""
    from groundwatch_monitor.alerts.on_call import list_alerts

    found = options.caller()(list_alerts, notices)
    if as_json:
        print_json(
            [
                alert.model_dump(exclude={"key", "digest", "due_at", "message_id", "quoted", "quiet"})
                for alert in found
            ]
        )
        return
    rows = [
        (
            f"{alert.at:%Y-%m-%d %H:%M}",
            alert.kind,
            alert.delivery + (f" ({alert.error})" if alert.error else ""),
            alert.title,
        )
        for alert in found
    ]
    print_table(["at", "kind", "delivery", "title"], rows, "No alert has been raised.")


@click.command()
@click.argument("day", type=options.DATE)
@click.option("--count", type=click.IntRange(1), default=10, show_default=True)
@options.as_json
def worst(day: date, count: int, as_json: bool) -> None:
    """Show the worst answers of DAY, claim by claim."""
    from groundwatch_monitor.figures.daily import worst_answers

    found = options.caller()(worst_answers, day, count)
    if as_json:
        print_json(found)
        return
    for each in found:
        assert each.score
        lines = [
            f"{each.turn.id}  faithfulness {two_places(each.score.faithfulness)}",
            f"  Q: {each.turn.question}",
        ]
        for claim in each.score.claims:
            lines.append(f"  {claim.verdict:12}  {claim.text}")
            if claim.verdict == "contradicted" and claim.quote:
                lines.append(f"  {'':12}  passage {claim.context_id}: {claim.quote}")
        print(printable("\n".join(lines)), end="\n\n")
    if not found:
        click.echo(f"No sampled answer of {day} has an unsupported claim.", err=True)


@click.command()
@options.as_json
@options.since
def unreadable(as_json: bool, since: date | None) -> None:
    """List messages that could not be read (by default, of the last week)."""
    from groundwatch_monitor.figures.status import unreadable_messages
    from groundwatch_monitor.model.clock import SystemClock

    found = options.caller()(unreadable_messages, since or SystemClock().now().date() - timedelta(days=7))
    if as_json:
        print_json(found.excerpts)
    else:
        rows = [
            (each.day, f"{each.stream}:{each.position}", each.detail, each.excerpt[:80])
            for each in found.excerpts
        ]
        print_table(["day", "position", "problem", "starts with"], rows, "Every message could be read.")
    for reason, count in found.counts.items():
        click.echo(f"{count:,} in all: {reason}", err=True)


COMMANDS = [daily, alerts, worst, unreadable]
