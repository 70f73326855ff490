"""Running counts of what came from Kafka, which show when the sample has stopped seeing the traffic."""

from collections import Counter
from collections.abc import Collection, Set
from datetime import datetime, timedelta
from statistics import median_low

from pydantic import BaseModel

from groundwatch_monitor.model.batch import VARIED, Population

#: With fewer messages than this, a share or a silence may be chance.
ENOUGH = 20
SHORTEST_PERIOD = timedelta(minutes=15)
PERIODS_KEPT = 96
#: The keys of the incidents that these counts open.
UNREADABLE: dict[Population, str] = {
    "messages": "unreadable",
    "sampled turns": "unreadable_turns",
    "ratings": "unreadable_ratings",
}
FEW_CONVERSATIONS = "few_conversations"


class Period(BaseModel):
    since: datetime
    total: int = 0
    #: The unreadable ones, by reason.
    reasons: Counter[str] = Counter()

    @property
    def share(self) -> float:
        return self.reasons.total() / max(1, self.total)


class UnreadableShare(BaseModel):
    """A period lasts until it has enough messages to tell, so a fault is found at any volume."""

    #: The last whole period, and the current one.
    recent: list[Period] = []
    earlier_shares: list[float] = []
    #: It stands still during a jump, so that a fault does not count as mended just because it lasts.
    usual: float = 0

    def add(self, total: int, reasons: Collection[str], now: datetime) -> None:
        if not total:
            return
        if not self.recent or self._is_whole(self.recent[-1], now):
            self._begin_period(now)
        self.recent[-1].total += total
        self.recent[-1].reasons.update(reasons)

    def jump(self) -> Period | None:
        return next(
            (
                each
                for each in reversed(self.recent)
                if self._is_high(each) and each.reasons.total() >= ENOUGH
            ),
            None,
        )

    def is_back_to_usual(self) -> bool:
        return len(self.recent) > 1 and all(each.share <= min(0.5, self.usual) + 0.02 for each in self.recent)

    def start_afresh(self) -> None:
        self.recent, self.usual = [], median_low(self.earlier_shares or [0.0])

    def _begin_period(self, now: datetime) -> None:
        if self.recent:
            self.earlier_shares = [*self.earlier_shares, round(self.recent[-1].share, 3)][-PERIODS_KEPT:]
            if self._has_improved():
                self.earlier_shares = self.earlier_shares[-1:]
            if not self.jump():
                self.usual = median_low(self.earlier_shares)
        self.recent = [*self.recent[-1:], Period(since=now)]

    def _has_improved(self) -> bool:
        """A fault that was mended must not pass for usual, however long it lasted."""
        earlier = median_low(self.earlier_shares)
        return (
            len(self.recent) > 1
            and earlier * sum(each.total for each in self.recent) >= ENOUGH
            and all(each.share < earlier / 4 for each in self.recent)
        )

    def _is_high(self, period: Period) -> bool:
        return period.share > min(0.9, 2 * self.usual + 0.05)

    def _is_whole(self, period: Period, now: datetime) -> bool:
        evidence = period.reasons.total() if self._is_high(period) else period.total
        return evidence >= ENOUGH and now - period.since >= SHORTEST_PERIOD


class ConversationStreak(BaseModel):
    """The latest turns, for as long as they all come from a few conversations."""

    conversations: set[int] = set()
    turns: int = 0
    since: datetime | None = None
    until: datetime | None = None

    def extended(self, conversations: Set[int], turns: int, now: datetime) -> "ConversationStreak":
        seen = self.conversations.union(conversations)
        if len(seen) >= VARIED:
            return ConversationStreak()
        return ConversationStreak(
            conversations=seen, turns=self.turns + turns, since=self.since or now, until=now
        )

    def is_too_long(self) -> bool:
        """Longer than a probe that asks once a minute makes in a night without users."""
        lasted_a_day = bool(self.since and self.until and self.until - self.since >= timedelta(days=1))
        return self.turns >= (200 if lasted_a_day else 1_000)


class Intake(BaseModel):
    unreadable: dict[Population, UnreadableShare] = {each: UnreadableShare() for each in UNREADABLE}
    streak: ConversationStreak = ConversationStreak()

    def start_afresh(self, incident_key: str) -> None:
        """Drops the evidence for an incident, so that only later messages can open it again."""
        for population, key in UNREADABLE.items():
            if key == incident_key:
                self.unreadable[population].start_afresh()
        if incident_key == FEW_CONVERSATIONS:
            self.streak = ConversationStreak()

    def explains_small_sample(self) -> bool:
        return self.streak.is_too_long() or self.unreadable["sampled turns"].jump() is not None
