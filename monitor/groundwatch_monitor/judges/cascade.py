"""The local judge settles low-risk answers, and an LLM judges the rest."""

from collections.abc import Sequence

from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.model.errors import JudgeUnavailable
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.statistics.sampling import Draw, point_of


class CascadeJudge:
    batch_size = 1

    def __init__(self, local: Judge, llm: Judge, settle_under: float, audit_share: float) -> None:
        self.name = f"cascade/{local.name}+{llm.name}"
        self.concurrency = llm.concurrency
        self._local = local
        self._llm = llm
        self._settle_under = settle_under
        self._audit_share = audit_share
        self._llm_is_down = False

    def score(self, turns: Sequence[Turn]) -> list[Score]:
        return [self._route(turn, score) for turn, score in zip(turns, self._local.score(turns), strict=True)]

    def _route(self, turn: Turn, first: Score) -> Score:
        low_risk = first.status == "no_claims" or (
            first.faithfulness == 1 and (first.risk or 0) < self._settle_under
        )
        if not low_risk or first.reason:  # the local judge gives a reason when it has read only a part
            return self._signed(self._ask_llm(turn), "llm")
        if point_of(turn.id, Draw.AUDIT) < self._audit_share:
            second = self._ask_llm(turn)
            if second.status != "failed":
                agreed = second.faithfulness in (1, None)
                return self._signed(second, "audit_agreed" if agreed else "audit_disagreed")
        elif self._llm_is_down:
            # This raises while the LLM is down. Scoring only the easy answers would inflate the day's p10.
            self._ask_llm(turn)
        return self._signed(first, "local")

    def _ask_llm(self, turn: Turn) -> Score:
        try:
            [score] = self._llm.score([turn])
        except JudgeUnavailable:
            self._llm_is_down = True
            raise
        self._llm_is_down = False
        return score

    def _signed(self, score: Score, route: str) -> Score:
        return score.model_copy(update={"judge": self.name, "route": route})
