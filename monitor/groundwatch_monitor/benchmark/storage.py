"""The operations through which a run reaches the store."""

from datetime import timedelta

from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.run import Run, RunSummary
from groundwatch_monitor.project.project import Monitor


def recall_work(monitor: Monitor, keys: list[str]) -> dict[str, str]:
    return monitor.store.runs.cached(keys, monitor.clock.now())


def keep_work(monitor: Monitor, values: dict[str, str], lifetime: timedelta) -> None:
    monitor.store.runs.cache(values, monitor.clock.now() + lifetime)


def save_run(monitor: Monitor, run: Run, answers_prefix: str) -> None:
    """Also drops the answers that were kept for resuming it: the next run must ask again."""
    with monitor.store.transaction():
        monitor.store.runs.put(run)
        monitor.store.runs.drop_cached(answers_prefix, monitor.clock.now())


def list_runs(monitor: Monitor) -> list[RunSummary]:
    """Benchmark runs, the latest first."""
    return monitor.store.runs.summaries()


def get_run(monitor: Monitor, run_id: str) -> Run:
    """A run with the result of each question."""
    if not (run := monitor.store.runs.get(run_id)):
        raise UsageError(f"{run_id} is neither a file nor a stored run. `groundwatch runs` lists those.")
    return run


def previous_run(monitor: Monitor, run: RunSummary, older_by: timedelta = timedelta(0)) -> Run | None:
    """The last whole run on the same golden version (or on the working set) with the same judge.

    It is at least `older_by` older than `run`; if there is no such run, it is the oldest.
    A scheduled run is compared with a scheduled one if there is any, so that experiments never become its baseline.
    """
    candidates = [
        other
        for other in monitor.store.runs.summaries()
        if other.at <= run.at
        and other.run_id != run.run_id
        and (other.golden_hash == run.golden_hash or other.golden == run.golden == "working")
        and (other.judge, other.sample) == (run.judge, None)
        and other.answered
    ]
    chosen = [other for other in candidates if other.scheduled and run.scheduled] or candidates
    if not chosen:
        return None
    old_enough = (other for other in chosen if run.at - other.at >= older_by)
    return monitor.store.runs.get(next(old_enough, chosen[-1]).run_id)
