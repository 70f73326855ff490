"""Turns examined claims into verdicts and scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from groundwatch_monitor.judges.local.conflicts import Features
from groundwatch_monitor.judges.local.evidence import Evidence
from groundwatch_monitor.judges.local.examination import (
    Candidate,
    Examination,
    examine,
    gather_evidence,
    read_claims,
)
from groundwatch_monitor.judges.local.model.reader import Reader
from groundwatch_monitor.judges.local.overlap import overlap_features
from groundwatch_monitor.judges.local.parameters import Parameters
from groundwatch_monitor.judges.local.risk import final_risks, is_contradiction, model_features, own_risks
from groundwatch_monitor.model.score import Claim, Score, Verdict
from groundwatch_monitor.model.turn import Context, Turn

# Bounds the hidden states that are in memory at one time.
_READ_AT_ONCE = 512
_ASSISTANT_ROLES = ("assistant", "ai", "bot", "agent", "model")


@dataclass(frozen=True)
class Scorer:
    reader: Reader
    parameters: Parameters
    threshold: float
    name: str

    def score(self, turns: Sequence[Turn]) -> list[Score]:
        examinations = examine(turns, self.reader, self.parameters.chatter)
        scores = []
        for examination, claims in zip(examinations, self._judge(examinations), strict=True):
            claims = self._without_restatements(examination, claims)
            risk = max((claim.risk or 0 for claim in claims), default=0.0)
            scores.append(Score.of_claims(examination.turn.id, self.name, claims, risk))
        return scores

    def _judge(self, examinations: list[Examination]) -> list[list[Claim]]:
        readable = [candidate for found in examinations for candidate in found.candidates if candidate.chosen]
        read: list[Features] = []
        for first in range(0, len(readable), _READ_AT_ONCE):
            chunk = readable[first : first + _READ_AT_ONCE]
            readings = read_claims(chunk, self.reader)
            read += [
                model_features(*both, self.parameters.probes) for both in zip(chunk, readings, strict=True)
            ]
        remaining = iter(read)
        judged = []
        for found in examinations:
            if found.evidence.sentences and found.candidates:
                rows = [row | next(remaining) for row in overlap_features(found)]
                risks = final_risks(rows, own_risks(rows, self.parameters), self.parameters.answer)
                outcomes = zip(risks, map(is_contradiction, rows), strict=True)
                judged.append(
                    [self._claim(found.turn, c, *o) for c, o in zip(found.candidates, outcomes, strict=True)]
                )
            else:
                judged.append(
                    [self._claim(found.turn, candidate, 1.0, False) for candidate in found.candidates]
                )
        return judged

    def _claim(self, turn: Turn, candidate: Candidate, risk: float, contradicted: bool) -> Claim:
        verdict: Verdict = (
            "supported" if risk < self.threshold else "contradicted" if contradicted else "not_found"
        )
        source = None if verdict == "not_found" else candidate.chosen[0]
        start, end = candidate.statement.start, candidate.statement.end
        return Claim(
            text=turn.answer[start:end],
            start=start,
            end=end,
            verdict=verdict,
            quote=source.quote if source else None,
            context_id=source.context.id if source else None,
            risk=float(risk),
        )

    def _without_restatements(self, examination: Examination, claims: list[Claim]) -> list[Claim]:
        """What the assistant said earlier was judged then, against the contexts it had then."""
        turn = examination.turn
        # Some producers end the history with this very question and answer.
        is_own = [message.content for message in turn.history[-2:]] == [turn.question, turn.answer]
        earlier = turn.history[:-2] if is_own else turn.history
        said = [Context(id="history", text=m.content) for m in earlier if m.role.lower() in _ASSISTANT_ROLES]
        if not said or not claims:
            return claims
        statements = [candidate.statement for candidate in examination.candidates]
        (again,) = self._judge([gather_evidence(turn, statements, Evidence(said), self.reader)])
        restated = [
            past.verdict == "supported" and now.verdict != "contradicted"
            for now, past in zip(claims, again, strict=True)
        ]
        if all(restated):
            return []
        return [
            claim
            for claim, old in zip(claims, restated, strict=True)
            if not old or claim.verdict == "supported"
        ]
