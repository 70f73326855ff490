"""Whether the working set is large, broad and fresh enough to benchmark on."""

from collections import Counter
from datetime import timedelta

from pydantic import BaseModel

from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.project.operations import public_operation
from groundwatch_monitor.store.store import Store
from groundwatch_monitor.text.formatting import counted, percent

ADVISED_SIZE = (150, 300)
ADVISED_REFRESH = (0.1, 0.2)
THIN_SLICE = 10


class Measure(BaseModel):
    name: str
    value: str
    #: What to do, if anything.
    advice: str | None


class GoldenHealth(BaseModel):
    size: int
    unanswerable_share: float | None
    synthetic_share: float | None
    refreshed_share: float | None
    slices: dict[str, int]
    thin_slices: list[str]
    flagged: dict[str, str]
    measures: list[Measure] = []


@public_operation
def golden_health(store: Store, clock: Clock, /) -> GoldenHealth:
    """The working set against the advised size and monthly refresh."""
    working = store.golden.working()
    month_ago = clock.now() - timedelta(days=30)
    slices = Counter(name for each in working for name in each.question.slices)

    def share(count: int) -> float | None:
        return count / len(working) if working else None

    health = GoldenHealth(
        size=len(working),
        unanswerable_share=share(sum(not each.question.answerable for each in working)),
        synthetic_share=share(sum(each.question.synthetic for each in working)),
        refreshed_share=share(sum(each.changed_at >= month_ago for each in working)),
        slices=dict(sorted(slices.items())),
        thin_slices=sorted(name for name, size in slices.items() if size < THIN_SLICE),
        flagged={each.question.id: each.flag for each in working if each.flag},
    )
    health.measures = _measures(health, is_new=all(each.added_at >= month_ago for each in working))
    return health


def _measures(health: GoldenHealth, is_new: bool) -> list[Measure]:
    least, most = ADVISED_SIZE
    refreshed = health.refreshed_share or 0
    size_advice = refresh_advice = None
    if health.size < least:
        size_advice = f"Add {least - health.size} more: with fewer, small changes drown in noise."
    elif health.size > most:
        size_advice = "Larger than needed: runs cost more, and upkeep is harder."
    if not is_new and refreshed < ADVISED_REFRESH[0]:
        refresh_advice = "Promote recent failures, so that the set follows what users ask."
    elif not is_new and refreshed > ADVISED_REFRESH[1]:
        refresh_advice = "Much has changed, so compare runs on a frozen version."
    return [
        Measure(name=f"Size (advised: {least}–{most})", value=f"{health.size:,}", advice=size_advice),
        Measure(
            name="Unanswerable",
            value=percent(health.unanswerable_share),
            advice=None if health.unanswerable_share else "Add some, or refusals go untested.",
        ),
        Measure(
            name="Refreshed in the last 30 days (advised: 10–20%)",
            value=percent(health.refreshed_share),
            advice=refresh_advice,
        ),
        Measure(
            name=f"Thin slices (under {THIN_SLICE} questions)",
            value=f"{len(health.thin_slices)} of {len(health.slices)}",
            advice=f"Add questions to {', '.join(health.thin_slices[:8])}." if health.thin_slices else None,
        ),
        Measure(
            name="Passages changed or gone",
            value=counted(len(health.flagged), "question"),
            advice="Relabel or retire them." if health.flagged else None,
        ),
    ]
