"""Turns the model's chances into verdicts and scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import expit, logit

from groundwatch_monitor.judges.grounds import Grounds, earlier_answers
from groundwatch_monitor.judges.local.evidence import Evidence
from groundwatch_monitor.judges.local.model.encoder import Chances, Encoder
from groundwatch_monitor.judges.local.model.marks import MarkedTokens
from groundwatch_monitor.judges.local.pairing import Pair, pair_up, statement_alone
from groundwatch_monitor.judges.local.text.segment import Segment
from groundwatch_monitor.judges.local.text.statements import split_statements
from groundwatch_monitor.model.score import Claim, Quote, Score, Verdict
from groundwatch_monitor.model.turn import Context, Turn

# A statement is dropped when the chance that it is a claim is under this.
CLAIM_FROM = 0.3
# These bound what one answer costs. Past them, an even spread of its statements is judged.
MOST_STATEMENTS = 60
MOST_TOKENS_ALONE, MOST_TOKENS_PAIRED = 1_800, 6_000
MOST_TOKENS_AGAIN, MOST_TOKENS_AGAINST_HISTORY = 1_000, 1_000
_DOUBTFUL = (0.45, 0.97)
# Shares of a claim that its evidence matches.
_BASELESS, _RELATED = 0.12, 0.25
_COMPANY_WEIGHT, _USUAL_COMPANY = 1.5, 0.3
_HISTORY_MESSAGES = 10
_CERTAIN = Chances(claim=1, unsupported=1, contradicted=0)

T = TypeVar("T")


class Reading(NamedTuple):
    pair: Pair
    chances: Chances

    @property
    def contradicts(self) -> bool:
        """The model also calls unrelated texts contradictory, so the evidence must be on the claim's subject."""
        return self.chances.contradicted > 0.5 and self.pair.coverage >= _RELATED


@dataclass(frozen=True)
class Scorer:
    encoder: Encoder
    grounds: Grounds
    threshold: float
    name: str

    def score(self, turns: Sequence[Turn]) -> list[Score]:
        statements = [split_statements(self.grounds.visible_answer(turn), turn.question) for turn in turns]
        claims, dropped = zip(*self._claims_among(statements), strict=True)
        pairs = [
            self._pairs(turn, found, self.grounds.evidence(turn), MOST_TOKENS_PAIRED)
            for turn, found in zip(turns, claims, strict=True)
        ]
        scores = []
        for turn, readings, found, skipped in zip(turns, self._read(pairs), statements, dropped, strict=True):
            score = self._score(turn, self._without_repeats(turn, self._reconsidered(turn, readings)))
            if (read := len(readings) + skipped) < len(found):
                reason = f"the answer is very long: {read} of its {len(found)} sentences were judged, evenly spread"
                score = score.model_copy(update={"reason": reason})
            scores.append(score)
        return scores

    def _claims_among(self, statements: list[list[Segment]]) -> list[tuple[list[Segment], int]]:
        """For each answer, the statements that are claims, and how many were read and are not."""
        alone = []
        for found in statements:
            sample = {
                one: statement_alone(one, self.encoder.vocabulary) for one in _spread(found, MOST_STATEMENTS)
            }
            alone.append(dict(_within(list(sample.items()), list(sample.values()), MOST_TOKENS_ALONE)))
        chances = iter(self.encoder.read([tokens for sample in alone for tokens in sample.values()]))
        claims = [[one for one in sample if next(chances).claim >= CLAIM_FROM] for sample in alone]
        return [(found, len(sample) - len(found)) for found, sample in zip(claims, alone, strict=True)]

    def _pairs(
        self, turn: Turn, claims: list[Segment], contexts: list[Context], most_tokens: int
    ) -> list[Pair]:
        if not claims:
            return []
        vocabulary = self.encoder.vocabulary
        pairs = pair_up(
            turn, claims, Evidence(contexts, [claim.text for claim in claims], vocabulary), vocabulary
        )
        return _within(pairs, [pair.tokens for pair in pairs], most_tokens)

    def _read(self, pairs: list[list[Pair]]) -> list[list[Reading]]:
        def is_open(pair: Pair) -> bool:
            statement = pair.statement
            if statement.lead:  # "Yes." gets its words from its lead
                is_baseless = pair.coverage < _BASELESS / 4 and len(statement.text.split()) > 2
            else:
                is_baseless = pair.coverage < _BASELESS
            return bool(pair.sources) and not is_baseless and not pair.has_invented_identifier

        chances = iter(self.encoder.read([pair.tokens for own in pairs for pair in own if is_open(pair)]))
        return [
            [Reading(pair, next(chances) if is_open(pair) else _CERTAIN) for pair in own] for own in pairs
        ]

    def _reconsidered(self, turn: Turn, readings: list[Reading]) -> list[Reading]:
        """A doubtful claim is read again with more evidence, since its support may not have been chosen."""
        doubtful = [
            place
            for place, one in enumerate(readings)
            if _DOUBTFUL[0] < one.chances.unsupported < _DOUBTFUL[1]
        ]
        if not doubtful:
            return readings
        claims = [reading.pair.statement for reading in readings]
        vocabulary = self.encoder.vocabulary
        evidence = Evidence(self.grounds.evidence(turn), [claim.text for claim in claims], vocabulary)
        pairs = pair_up(turn, claims, evidence, vocabulary, thorough=True)
        again = _within(doubtful, [pairs[place].tokens for place in doubtful], MOST_TOKENS_AGAIN)
        readings = list(readings)
        for place, second in zip(
            again, self.encoder.read([pairs[place].tokens for place in again]), strict=True
        ):
            pair, first = readings[place]
            mean = float(expit(logit([first.unsupported, second.unsupported]).mean()))
            readings[place] = Reading(pair, first._replace(unsupported=mean))
        return readings

    def _without_repeats(self, turn: Turn, readings: list[Reading]) -> list[Reading]:
        """What the assistant said earlier was judged then, against the evidence that it had then."""
        said = earlier_answers(turn)[-_HISTORY_MESSAGES:]
        unfound = [
            reading.pair.statement
            for reading in readings
            if said and reading.chances.unsupported >= _DOUBTFUL[0] and not reading.contradicts
        ]
        (against_history,) = self._read([self._pairs(turn, unfound, said, MOST_TOKENS_AGAINST_HISTORY)])
        repeats = {pair.statement for pair, chances in against_history if chances.unsupported < _DOUBTFUL[0]}
        return [reading for reading in readings if reading.pair.statement not in repeats]

    def _score(self, turn: Turn, readings: list[Reading]) -> Score:
        risks = in_company([reading.chances.unsupported for reading in readings])
        claims = []
        for reading, risk in zip(readings, risks, strict=True):
            pair = reading.pair
            verdict: Verdict = "contradicted" if reading.contradicts else "not_found"
            verdict = "supported" if risk < self.threshold else verdict
            start, end = pair.statement.start, pair.statement.end
            claim = Claim(text=turn.answer[start:end], start=start, end=end, verdict=verdict, risk=risk)
            sources = [] if verdict == "not_found" else pair.sources
            claims.append(
                claim.quoting([Quote(quote=one.quote, context_id=one.context.id) for one in sources])
            )
        return Score.of_claims(turn.id, self.name, claims, answer_risk(risks))


def in_company(risks: list[float]) -> list[float]:
    """Faults come together, so a claim's risk moves with that of the riskiest other claim in its answer."""
    if len(risks) < 2:
        return risks
    second, highest = sorted(risks)[-2:]
    others = np.array([second if risk == highest else highest for risk in risks])
    return [float(risk) for risk in expit(logit(risks) + _COMPANY_WEIGHT * (others - _USUAL_COMPANY))]


def answer_risk(risks: list[float]) -> float:
    """The chance that any claim is unsupported. Many slight doubts add up to less than one grave one."""
    return float(max([np.sqrt(1 - np.prod(1 - np.square(risks))), *risks]))


def _within(items: list[T], sequences: list[MarkedTokens], most_tokens: int) -> list[T]:
    return _spread(items, max(1, len(items) * most_tokens // max(1, sum(map(len, sequences)))))


def _spread(items: list[T], most: int) -> list[T]:
    if len(items) <= most:
        return items
    return [items[position] for position in np.linspace(0, len(items) - 1, most).round().astype(int)]
