"""A sequential test (CUSUM) on a share, which stays valid however often it is looked at.

Its unit is the conversation: one counts as a single observation, the share of its turns that are hits.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple


class Step(NamedTuple):
    """How a turn changes two totals: the sum of each conversation's share of hits, and their number."""

    hits: float
    conversations: int


class Conversations:
    def __init__(self) -> None:
        self._counts: dict[Hashable, tuple[int, int]] = {}

    def add(self, conversation: Hashable, hit: bool) -> Step:
        hits, turns = self._counts.get(conversation, (0, 0))
        self._counts[conversation] = hits + hit, turns + 1
        return Step((hits + hit) / (turns + 1) - (hits / turns if turns else 0), int(not turns))


@dataclass(frozen=True)
class Hypotheses:
    """Is the share `suspected` rather than `assumed`? `limit` is the log-likelihood ratio that says yes."""

    assumed: float
    suspected: float
    limit: float

    def weigh(self, hits: float, conversations: float) -> float:
        hit, miss = self.suspected / self.assumed, (1 - self.suspected) / (1 - self.assumed)
        return hits * math.log(hit) + (conversations - hits) * math.log(miss)

    def expected_delay(self, share: float) -> float:
        """Roughly, in conversations, once the true share is `share`."""
        return self.limit / self.weigh(share, 1)


#: A tenth under the threshold is where p10 breaches.
FALL = Hypotheses(0.10, 0.25, 7)
#: The limit is higher, because testing many slices raises the chance of a false alarm.
SLICE_FALL = Hypotheses(0.10, 0.25, 9)
RECOVERY = Hypotheses(0.15, 0.05, 5)
_LOWEST_ASSUMED = 0.04
#: In conversations.
_MEMORY = 500
#: With more evidence than this a fall may be starting, and it must not become the usual share.
_LEARNS_UNDER = 3


@dataclass
class Cusum:
    evidence: float = 0
    alarmed: bool = False

    def observe(self, step: Step, onset: Hypotheses, recovery: Hypotheses) -> bool:
        """Whether this step raised the alarm or ended it."""
        test = recovery if self.alarmed else onset
        self.evidence = max(0, self.evidence + test.weigh(*step))
        if self.evidence < test.limit:
            return False
        self.evidence, self.alarmed = 0, not self.alarmed
        return True


@dataclass
class FallCusum(Cusum):
    """Learns an assistant's usual share of bad answers. The lower that is, the sooner a fall stands out."""

    usual: float = 0
    conversations: int = 0

    @property
    def onset(self) -> Hypotheses:
        count = max(1, min(self.conversations, _MEMORY))
        highest_likely = self.usual + 2 * math.sqrt((self.usual + 1 / count) / count) + 0.005
        assumed = min(max(highest_likely, _LOWEST_ASSUMED), FALL.assumed)
        # The limit rises as the assumed share falls, so that a small drift seldom passes for a fall.
        return Hypotheses(assumed, FALL.suspected, FALL.limit + 35 * (FALL.assumed - assumed))

    def watch(self, step: Step) -> bool:
        """Whether this step raised the alarm or ended it."""
        onset = self.onset
        if not self.alarmed and self.evidence < _LEARNS_UNDER:
            self.conversations += step.conversations
            count = max(1, min(self.conversations, _MEMORY))
            self.usual = max(0, self.usual + (step.hits - step.conversations * self.usual) / count)
        return self.observe(step, onset, RECOVERY)
