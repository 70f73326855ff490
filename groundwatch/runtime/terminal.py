"""Results on standard output; progress and problems on standard error."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

log = logging.getLogger(__name__)
PROBLEMS_SHOWN = 20
# Conversation text must not move the cursor or recolour the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _TextFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


class _JsonFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time_ = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return json.dumps(
            {
                "time": time_,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": super().format(record),
            }
        )


def set_up_logging(timestamps: bool = False, as_json: bool = False) -> None:
    handler = logging.StreamHandler()
    text = _TextFormat("%(asctime)s %(levelname)s %(message)s" if timestamps else "%(message)s")
    handler.setFormatter(_JsonFormat() if as_json else text)
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    for ours in ("groundwatch", "groundwatch_monitor", "groundwatch_consumers", "groundwatch_dashboards"):
        logging.getLogger(ours).setLevel(logging.INFO)
    # We report these libraries' failures ourselves, and Slack's log lines may hold the secret URL.
    for library in ("kafka", "slack_sdk", "apscheduler"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def print_json(value: object) -> None:
    from pydantic_core import to_json

    print(to_json(value).decode())


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], when_empty: str) -> None:
    """Plain aligned columns that are never cut off, so that the output can be piped."""
    cells = [[" ".join(printable("" if cell is None else str(cell)).split()) for cell in row] for row in rows]
    if not cells:
        log.info(when_empty)
        return
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    for row in (headings, *cells):
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal; elsewhere a line every ten seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(
            console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            task = bar.add_task(doing, total=total)
            yield lambda done: bar.update(task, completed=done)
        return
    said_at = time.monotonic()

    def say(done: int) -> None:
        nonlocal said_at
        if time.monotonic() - said_at > 10:
            said_at = time.monotonic()
            log.info("%s: %d%%", doing, 100 * done // max(total, 1))

    yield say


class RowProblems:
    """Names the first rows that could not be processed, and counts the rest."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, where: str, detail: str) -> None:
        self.count += 1
        if self.count <= PROBLEMS_SHOWN:
            log.warning("%s: %s", where, detail)

    def exit_if_any(self) -> None:
        if self.count:
            log.error("%d %s could not be processed.", self.count, "row" if self.count == 1 else "rows")
            sys.exit(1)
