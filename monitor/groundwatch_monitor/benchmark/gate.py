"""Decides whether a run may be released."""

from pydantic import BaseModel

from groundwatch_monitor.benchmark.comparison import ROUNDING, Change, compare
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.metrics import RETRIEVAL
from groundwatch_monitor.model.run import Run
from groundwatch_monitor.settings.schema import BenchmarkSettings

SIGNIFICANCE = 0.05


class Gate(BaseModel):
    #: Floors that the run is under, and gated metrics that it lacks.
    shortfalls: list[str]
    failures: list[Change]
    #: Falls of judged metrics that the paired test cannot tell from noise.
    warnings: list[Change]
    whole_set: list[Change]

    @property
    def passed(self) -> bool:
        return not (self.shortfalls or self.failures)


def decide_gate(
    run: Run,
    baseline: Run | None,
    settings: BenchmarkSettings,
    strict: bool = False,
    retrieval_only: bool = False,
) -> Gate:
    floors = {"recall@5": settings.min_recall} | (
        {} if retrieval_only else {"faithfulness": settings.min_faithfulness}
    )
    shortfalls = []
    for metric, floor in floors.items():
        if (value := run.metrics.get(metric)) is None:
            if floor:
                shortfalls.append(f"{metric} was not measured, and must be at least {floor:.2f}")
        elif value < floor - ROUNDING:
            shortfalls.append(f"{metric} is {value:.3f}, under the floor of {floor:.2f}")
    changes = []
    if baseline:
        _require_comparable(run, baseline, retrieval_only)
        changes = [
            change for change in compare(baseline, run) if change.metric in RETRIEVAL or not retrieval_only
        ]
        if not changes:
            raise UsageError(
                "The two runs share no measured question. Sample both with the same size and seed."
            )
    falls = [change for change in changes if change.drop > settings.slice_drop + ROUNDING]
    failures = [
        change for change in falls if strict or change.p_value is None or change.p_value <= SIGNIFICANCE
    ]
    return Gate(
        shortfalls=shortfalls,
        failures=failures,
        warnings=[change for change in falls if change not in failures],
        whole_set=[change for change in changes if change.slice is None],
    )


def _require_comparable(run: Run, baseline: Run, retrieval_only: bool) -> None:
    if run.golden_hash != baseline.golden_hash:
        raise UsageError(
            f"The runs are on different golden versions: {run.golden} ({run.golden_hash}) and "
            f"{baseline.golden} ({baseline.golden_hash}). Run the baseline again on the same one."
        )
    # A run without a judge passes this check, and then fails the gate because it has no faithfulness.
    if run.judge not in (None, baseline.judge) and not retrieval_only:
        raise UsageError(
            f"The runs had different judges: {run.judge} and {baseline.judge or 'none'}. "
            "Run the baseline again with the same one, or pass --retrieval-only."
        )
