"""Adds what was read to the counts that the health alerts watch."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from groundwatch_monitor.model.batch import FILE_STREAM, Batch, Population, Reject
from groundwatch_monitor.store.traffic import Traffic


class FirstRead(NamedTuple):
    """The part of a batch that was not read before."""

    batch: Batch
    read_before: list[range]
    turns: int
    rejects: list[Reject]

    def reasons(self, population: Population) -> list[str]:
        return [reject.reason for reject in self.rejects if reject.among == population]

    def total(self, population: Population) -> int:
        """Readable or not."""
        unreadable = {reject.position for reject in self.rejects if reject.among == population}
        if population == "messages":
            return self.turns + len(unreadable)
        read: Iterable[int] = self.batch.feedback if population == "ratings" else self.batch.turns
        return len(
            unreadable.union(each for each in read if not any(each in span for span in self.read_before))
        )


def record_intake(traffic: Traffic, reads: Sequence[FirstRead], now: datetime) -> None:
    """Leaves out files: the command that reads one reports its faults."""
    live = [read for read in reads if not read.batch.stream.startswith(FILE_STREAM)]
    if not live:
        return
    with traffic.changing_intake() as intake:
        for population, share in intake.unreadable.items():
            reasons = [reason for read in live for reason in read.reasons(population)]
            share.add(sum(read.total(population) for read in live), reasons, now)
        if with_turns := [read for read in live if read.turns and read.batch.conversations]:
            conversations = {each for read in with_turns for each in read.batch.conversations}
            intake.streak = intake.streak.extended(conversations, sum(read.turns for read in with_turns), now)
