"""The operations through which a run reaches the store."""

from datetime import timedelta

from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.run import Run, RunSummary
from groundwatch_monitor.project.operations import operation, public_operation
from groundwatch_monitor.store.store import Store


@operation
def recall_work(store: Store, clock: Clock, /, keys: list[str]) -> dict[str, str]:
    return store.runs.cached(keys, clock.now())


@operation
def keep_work(store: Store, clock: Clock, /, values: dict[str, str], lifetime: timedelta) -> None:
    store.runs.cache(values, clock.now() + lifetime)


@operation
def save_run(store: Store, clock: Clock, /, run: Run, answers_prefix: str) -> None:
    """Also drops the answers that were kept for resuming it: the next run must ask again."""
    with store.transaction():
        store.runs.put(run)
        store.runs.drop_cached(answers_prefix, clock.now())


@public_operation
def list_runs(store: Store, /) -> list[RunSummary]:
    """Benchmark runs, the latest first."""
    return store.runs.summaries()


@public_operation
def get_run(store: Store, /, run_id: str) -> Run:
    """A run with the result of each question."""
    if not (run := store.runs.get(run_id)):
        raise UsageError(f"{run_id} is neither a file nor a stored run. `groundwatch runs` lists those.")
    return run


def previous_run(store: Store, run: RunSummary, older_by: timedelta = timedelta(0)) -> Run | None:
    """The last whole run on the same golden version (or on the working set) with the same judge.

    It is at least `older_by` older than `run`; if there is no such run, it is the oldest.
    A scheduled run is compared with a scheduled one if there is any, so that experiments never become its baseline.
    """
    candidates = [
        other
        for other in store.runs.summaries()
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
    return store.runs.get(next(old_enough, chosen[-1]).run_id)
