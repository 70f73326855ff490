"""The report's reading of the latest benchmark run."""

from datetime import datetime, timedelta

from pydantic import BaseModel

from groundwatch_monitor.benchmark.advice import Advice, Readiness, advise, readiness
from groundwatch_monitor.benchmark.comparison import Change, compare
from groundwatch_monitor.benchmark.storage import get_run, previous_run
from groundwatch_monitor.golden.sets import WORKING
from groundwatch_monitor.model.metrics import RETRIEVAL
from groundwatch_monitor.model.run import Run, RunSummary
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store

SLICES_ADVISED = 3
# The baseline is a week old, so that a fall early in the week shows. Runs never start exactly a week apart.
ABOUT_A_WEEK = timedelta(days=6.5)


class BenchmarkSection(BaseModel):
    run: RunSummary
    baseline: RunSummary | None
    whole_set: list[Change]
    #: The most telling fall of each slice that fell.
    falls: list[Change]
    #: The text of the questions that got worse, by id.
    questions: dict[str, str]
    advice: list[Advice]
    readiness: Readiness
    verdict: str
    needs_attention: bool


def benchmark_section(store: Store, settings: Settings, before: datetime | None) -> BenchmarkSection | None:
    """Reads the latest whole run. If a frozen version and the working set ran together, the frozen one."""
    runs = [run for run in store.runs.summaries() if run.sample is None and (not before or run.at < before)]
    if not runs:
        return None
    same_day = [run for run in runs if (runs[0].at - run.at).days == 0]
    chosen = max(same_day, key=lambda run: (run.judge is not None, run.golden != WORKING))
    return read_run(store, settings, get_run(store, chosen.run_id), ABOUT_A_WEEK)


def read_run(
    store: Store, settings: Settings, run: Run, baseline_older_by: timedelta = timedelta(0)
) -> BenchmarkSection:
    baseline = previous_run(store, run, baseline_older_by)
    changes = compare(baseline, run) if baseline else []
    leads: dict[str | None, Change] = {}
    for change in sorted(changes, key=lambda change: change.within_noise):
        if change.is_alarming(settings.benchmark):
            leads.setdefault(change.slice, change)
    falls = sorted(leads.values(), key=lambda change: (change.within_noise, -change.drop))
    fallen_slices = [change.slice for change in falls if change.slice][:SLICES_ADVISED]
    advice = [each for name in fallen_slices for each in advise(run.slices.get(name, {}), name)] + advise(
        run.metrics
    )
    ready = readiness(run.metrics)
    worse = {question for change in falls for question in change.worse}
    return BenchmarkSection(
        run=RunSummary(**dict(run)),
        baseline=baseline and RunSummary(**dict(baseline)),
        whole_set=[change for change in changes if change.slice is None],
        falls=falls,
        questions={result.id: result.question for result in run.results if result.id in worse},
        advice=advice,
        readiness=ready,
        verdict=_verdict(bool(baseline), falls, advice, ready),
        needs_attention=any(change.metric in RETRIEVAL or not change.within_noise for change in falls)
        or ready.level == "do not launch",
    )


def _verdict(compared: bool, falls: list[Change], advice: list[Advice], ready: Readiness) -> str:
    if falls:
        lead = falls[0]
        half = (
            "retrieval"
            if lead.metric in (*RETRIEVAL, "context_recall", "context_precision")
            else "generation"
        )
        noise = ", which may be noise" if lead.within_noise else ""
        return f"The benchmark fell: {lead.text}{noise}. The half to fix is {half}."
    steady = "held steady" if compared else "has no earlier run to compare with"
    halves = " and ".join(dict.fromkeys(each.half for each in advice))
    return f"The benchmark {steady}; readiness: {ready.level}." + (
        halves and f" There is most to gain in {halves}."
    )
