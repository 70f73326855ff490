"""Scores rows outside the pipeline: for `groundwatch score` and the Python API."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from groundwatch.runtime.terminal import RowProblems, progress
from groundwatch_consumers.file_source import open_file_source
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.judges.build import build_judge
from groundwatch_monitor.judges.judge import Judge, score_stream
from groundwatch_monitor.judges.llm.budget import RunLedger
from groundwatch_monitor.model.batch import Record
from groundwatch_monitor.model.clock import SystemClock
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Turn, Unreadable
from groundwatch_monitor.settings.schema import Settings

log = logging.getLogger(__name__)


def score_records(
    judge: Judge, parser: EventParser, stream: str, records: Iterable[Record]
) -> Iterator[Score]:
    """One score a record. One that cannot be read is `failed`, with the reason."""

    def read(record: Record) -> Turn | Score:
        try:
            if turn := parser.turn_as_given(stream, record):
                return turn
            reason = "the row is feedback, not a turn"
        except Unreadable as error:
            reason = str(error)
        return Score(id=parser.id_of(stream, record), status="failed", judge=judge.name, reason=reason)

    return score_stream(judge, map(read, records))


def score_file(settings: Settings, path: Path) -> None:
    ledger, problems, routes = RunLedger(), RowProblems(), Counter[str | None]()
    parser = EventParser(settings)
    with open_file_source(path, settings.mapping, SystemClock()) as source:
        judge = build_judge(settings, ledger)
        numbers = [record[0] for record in source.records() if not parser.is_feedback(record)]
        turns = (record for record in source.records() if not parser.is_feedback(record))
        with progress("Scoring", len(numbers)) as show:
            for done, score in enumerate(score_records(judge, parser, source.stream, turns)):
                print(score.model_dump_json(), flush=True)
                if score.status == "failed":
                    problems.report(source.rows.where(numbers[done]), score.reason or "")
                routes[score.route] += 1
                show(done + 1)
    if not numbers:
        log.warning("%s holds no turns.", source.rows.name)
    if ledger.total.requests:
        log.info("%d requests cost $%.4f.", ledger.total.requests, ledger.total.cost_usd)
    if settings.judge.kind == "cascade":
        audited = routes["audit_agreed"] + routes["audit_disagreed"]
        log.info(
            "The local judge settled %d of %d answers. The LLM audited %d of those, and disagreed on %d.",
            *(routes["local"] + audited, routes.total() - routes[None], audited, routes["audit_disagreed"]),
        )
    problems.exit_if_any()
