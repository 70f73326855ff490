"""`groundwatch calibrate`."""

from pathlib import Path
from textwrap import shorten

from groundwatch.runtime.folder import caller
from groundwatch.runtime.terminal import printable, progress
from groundwatch_consumers.file_source import open_file_source
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.formats.events.values import read_flag, read_id
from groundwatch_monitor.judges.build import build_judge, local_judge
from groundwatch_monitor.judges.judge import score_stream
from groundwatch_monitor.judges.llm.budget import RunLedger
from groundwatch_monitor.labeling.calibration import (
    GOALS,
    LEAST_LABELS,
    LEAST_OF_EACH,
    Calibration,
    LabelledTurn,
    blind_labels,
    calibrate,
    latest_calibration,
    save_calibration,
)
from groundwatch_monitor.model.clock import SystemClock
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.project.spending import shared_budget
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.text.formatting import two_places

DISAGREEMENTS_SHOWN = 10
_GOALS = f"agreement {GOALS['agreement']:.0%} and kappa {GOALS['kappa']}"
_MEANING = {
    "trusted": f"the intervals clear {_GOALS}",
    "not trusted": f"an interval falls short of {_GOALS}",
    "inconclusive": f"the intervals straddle {_GOALS}; more labels will narrow them",
    "too few": f"it takes {LEAST_LABELS} labels, and {LEAST_OF_EACH} of each class",
}


def measure(settings: Settings, file: Path | None, refit: bool) -> Calibration:
    if refit and settings.judge.kind != "local":
        raise UsageError("Only the local judge can be refitted. Add --judge local.")
    call = caller(settings)
    rows = _read_labels(settings, file) if file else call(blind_labels)
    scores = []
    with shared_budget(call) as ledger, progress("Judging", len(rows)) as show:
        judge = build_judge(settings, ledger)
        for score in score_stream(judge, [row.turn for row in rows]):
            scores.append(score)
            show(len(scores))
    source = file.name if file else "the queue's blind labels"
    result = calibrate(rows, scores, judge.name, source, SystemClock().now(), refit)
    if result.threshold:
        result.threshold_for = local_judge(settings.judge).scale
        local = settings.judge.local.model_copy(
            update=result.model_dump(include={"threshold", "threshold_for"})
        )
        result.judge = local_judge(settings.judge.model_copy(update={"local": local})).name
    if result.labels:
        call(save_calibration, result)
    return result


def stored(settings: Settings) -> Calibration:
    result = caller(settings)(latest_calibration, build_judge(settings, RunLedger()).name)
    if result is None:
        raise UsageError("No result is stored yet. Run `groundwatch calibrate`.")
    return result


def describe(result: Calibration) -> None:
    lines = [
        f"{result.judge} against {result.source}: {result.labels:,} labels, {result.unfaithful:,} unfaithful",
        f"{result.verdict.capitalize()}: {_MEANING[result.verdict]}.",
    ]
    if result.stale:
        lines.append("Stale: the judge has changed since. Run `groundwatch calibrate` again.")
    if result.not_judged:
        lines.append(
            f"{result.not_judged:,} rows are left out: they have no contexts, or the judge failed on them."
        )
    for name in ("agreement", "kappa", "precision", "recall"):
        if estimate := getattr(result, name):
            interval = f"{two_places(estimate.low)} to {two_places(estimate.high)}"
            lines.append(f"  {name:10} {two_places(estimate.value)}  (95% interval {interval})")
    if result.threshold:
        lines.append(
            "\nThese figures are cross-validated. To use this version of the judge, add to your settings:\n"
            f'[judge.local]\nthreshold = {result.threshold}\nthreshold_for = "{result.threshold_for}"'
        )
    if result.disagreements:
        lines.append(f"\n{len(result.disagreements):,} disagreements (--json lists them all):")
    for each in result.disagreements[:DISAGREEMENTS_SHOWN]:
        lines.append(f"\n{each.id}: people say {each.people}\n  Q: {shorten(each.question, 150)}")
        lines.append(f"  A: {shorten(each.answer, 300)}")
        lines += [f"  rejected: {shorten(claim, 200)}" for claim in each.unsupported_claims[:3]]
    print(printable("\n".join(lines)))


def _read_labels(settings: Settings, path: Path) -> list[LabelledTurn]:
    parser, rows = EventParser(settings), []
    with open_file_source(path, settings.mapping, SystemClock()) as source:
        for record in source.records():
            with source.rows.blaming(record[0]):
                if turn := parser.turn_as_given(source.stream, record):
                    fields = parser.opener.fields(record[1])
                    faithful = read_flag(fields.get("faithful"), "faithful")
                    origin = read_id(fields.get("source_id")) or turn.conversation_id
                    rows.append(LabelledTurn(turn=turn, faithful=faithful, source=origin))
    return rows
