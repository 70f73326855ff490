"""Faithfulness from one request an answer, with every quote checked against the contexts."""

import logging
import re
from collections import deque
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal

from groundwatch_monitor.judges.grounds import Grounds, earlier_messages
from groundwatch_monitor.judges.llm.client import FAILURES, Llm, Outcome, Shape
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.score import Claim, Quote, Score, Usage, Verdict
from groundwatch_monitor.model.turn import Context, Turn
from groundwatch_monitor.text.quotes import find_quote, locate

log = logging.getLogger(__name__)
PROMPT = "faithfulness-2"
HISTORY_CHARS = 20_000
OVERLAP_CHARS = 300
SMALLEST_PART_CHARS = 1_000
# When the contexts are judged in parts, a claim keeps its strongest verdict.
_STRENGTH: dict[Verdict, int] = {"not_found": 0, "unverified": 1, "contradicted": 2, "supported": 3}
_BLANKED = re.compile(r" {20,}")
_FAMILIES = {
    "Claude": r"claude|sonnet|haiku|opus",
    "GPT": r"gpt|\bo\d\b",
    "Gemini": r"gemini|gemma",
    "Llama": r"(?<!o)llama",
    "Mistral": r"mi[sx]tral",
    "Qwen": r"qwen",
    "DeepSeek": r"deepseek",
}


class Finding(Shape):
    text: str
    quotes: list[str]
    verdict: Literal["supported", "contradicted", "not_found"]


class Findings(Shape):
    claims: list[Finding]
    risk: float


class LlmJudge:
    batch_size = 1

    def __init__(
        self, kind: str, llm: Llm, concurrency: int, max_context_chars: int, grounds: Grounds, masker: Masker
    ) -> None:
        self.name = f"{kind}/{llm.model}@{PROMPT}{grounds.name_suffix}"
        self.concurrency = concurrency
        self.llm = llm
        self._max_context_chars = max_context_chars
        self._grounds = grounds
        self._masker = masker
        self._warned = False

    def score(self, turns: Sequence[Turn]) -> list[Score]:
        """Nothing unmasked is sent, but claims and quotes are those of the turn as given."""
        scores = []
        for turn in turns:
            score = self._score(masked := self._masker.turn(turn))
            scores.append(score if masked is turn else self._masker.unmasked_score(score, turn))
        return scores

    def _score(self, turn: Turn) -> Score:
        """Contexts too long for one request go in parts, each for the claims that are still unsupported."""
        self._warn_of_own_family(turn)
        contexts, answer = self._grounds.evidence(turn), self._grounds.visible_answer(turn)
        if not answer.strip():
            return Score(id=turn.id, status="no_claims", judge=self.name)
        parts = deque(_parts([context.text for context in contexts], self._max_context_chars))
        claims: list[Claim] | None = None
        history, usage, risk = _recent_history(turn), Usage(), 1.0
        while parts and (claims is None or _unsupported(claims)):
            passages = parts.popleft()
            outcome = self._ask(turn, answer, passages, history, claims)
            usage += outcome.usage
            size = sum(map(len, passages))
            history_size = sum(len(message["content"]) for message in history)
            if outcome.stop == "too_long" and history and size <= max(history_size, SMALLEST_PART_CHARS):
                history = history[(len(history) + 1) // 2 :]  # the older half goes
                parts.appendleft(passages)
                continue
            if outcome.stop == "too_long" and size > SMALLEST_PART_CHARS:
                parts.extendleft(reversed(_parts(passages, size // 2 + OVERLAP_CHARS)))
                continue
            if outcome.value is None:
                return Score(
                    id=turn.id, status="failed", judge=self.name, reason=FAILURES[outcome.stop], usage=usage
                )
            risk = outcome.value.risk
            found = _checked(outcome.value.claims, answer, contexts)
            claims = found if claims is None else _merged(claims, found)
        # The model's risk ignores quotes that we failed to find, so an unsupported claim raises it to 0.5.
        risk = min(max(risk, 0.5 if _unsupported(claims or []) else 0), 1)
        return Score.of_claims(turn.id, self.name, claims or [], risk).model_copy(update={"usage": usage})

    def _ask(
        self,
        turn: Turn,
        answer: str,
        passages: list[str],
        history: list[dict[str, str]],
        claims: list[Claim] | None,
    ) -> Outcome[Findings]:
        data: dict[str, object] = {"passages": passages}
        if history:
            data["history"] = history
        data |= {"question": turn.question, "answer": _BLANKED.sub(" ", answer).strip()}
        if claims is None:
            return self.llm.ask(PROMPT, data, Findings)
        remaining = [claim.text for claim in _unsupported(claims)]
        data["claims"] = remaining
        return self.llm.ask(PROMPT, data, Findings, accept=lambda reply: len(reply.claims) == len(remaining))

    def _warn_of_own_family(self, turn: Turn) -> None:
        family = _family(turn.tags.get("model", ""))
        if family and family == _family(self.llm.model) and not self._warned:
            self._warned = True
            log.warning(
                "The assistant and the judge are both of the %s family, and models favour their own family's "
                "answers. Choose a judge from another family.",
                family,
            )


def _family(model: str) -> str | None:
    return next((family for family, pattern in _FAMILIES.items() if re.search(pattern, model, re.I)), None)


def _recent_history(turn: Turn) -> list[dict[str, str]]:
    kept, room = [], HISTORY_CHARS
    for message in reversed(earlier_messages(turn)):
        if (room := room - len(message.content)) < 0:
            break
        kept.append(message.model_dump())
    return kept[::-1]


def _parts(passages: Sequence[str], limit: int) -> list[list[str]]:
    """Groups of at most `limit` characters. A longer passage is cut into pieces that overlap."""
    parts: list[list[str]] = [[]]
    room = limit
    for passage in passages:
        for start in range(0, max(len(passage) - OVERLAP_CHARS, 1), limit - OVERLAP_CHARS):
            piece = passage[start : start + limit]
            if len(piece) > room:
                parts.append([])
                room = limit
            parts[-1].append(piece)
            room -= len(piece)
    return parts


def _checked(findings: Sequence[Finding], answer: str, contexts: Sequence[Context]) -> list[Claim]:
    has_evidence = any(context.text.strip() for context in contexts)
    claims: list[Claim] = []
    for finding in findings:
        verdict: Verdict = finding.verdict if has_evidence else "not_found"
        sources = [
            find_quote(quote, contexts)
            for quote in finding.quotes
            if quote.strip() and verdict != "not_found"
        ]
        if verdict == "supported" and not (sources and all(sources)):
            verdict = "unverified"
        quotes = [Quote(context_id=source[0], quote=source[1]) for source in dict.fromkeys(sources) if source]
        start, end = locate(finding.text, answer, claims[-1].end if claims else 0) or _closest(
            finding.text, answer
        )
        claims.append(Claim(text=finding.text, start=start, end=end, verdict=verdict).quoting(quotes))
    return claims


def _closest(claim: str, answer: str) -> tuple[int, int]:
    """For a claim that the model reworded: the stretch of the answer around their longest common part."""
    match = SequenceMatcher(None, answer, claim, autojunk=False).find_longest_match()
    start = max(0, match.a - match.b)
    return start, min(len(answer), start + max(len(claim), 1))


def _unsupported(claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim.verdict != "supported"]


def _merged(claims: Sequence[Claim], rechecked: Sequence[Claim]) -> list[Claim]:
    news = iter(rechecked)
    merged = []
    for claim in claims:
        if claim.verdict != "supported" and _STRENGTH[(new := next(news)).verdict] > _STRENGTH[claim.verdict]:
            claim = claim.model_copy(update={"verdict": new.verdict}).quoting(new.quotes)
        merged.append(claim)
    return merged
