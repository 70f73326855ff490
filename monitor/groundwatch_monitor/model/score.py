"""What a judge says about a turn."""

from typing import Literal

from pydantic import BaseModel, Field

Verdict = Literal["supported", "contradicted", "not_found", "unverified"]
Status = Literal["scored", "no_claims", "no_context", "failed"]


class Quote(BaseModel, frozen=True):
    quote: str
    context_id: str


class Claim(BaseModel, frozen=True):
    text: str
    start: int
    end: int
    verdict: Verdict
    quote: str | None = None
    context_id: str | None = None
    # For a claim that rests on more than one stretch of the evidence.
    more_quotes: list[Quote] = Field([], exclude_if=lambda quotes: not quotes)
    # The local judge's estimate that this claim is unsupported; LLM judges give none.
    risk: float | None = None

    @property
    def quotes(self) -> list[Quote]:
        return (
            [Quote(quote=self.quote, context_id=self.context_id or ""), *self.more_quotes]
            if self.quote
            else []
        )

    def quoting(self, quotes: list[Quote]) -> "Claim":
        first = quotes[0].model_dump() if quotes else {"quote": None, "context_id": None}
        return self.model_copy(update={**first, "more_quotes": quotes[1:]})


class Usage(BaseModel, frozen=True):
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in self})


class Score(BaseModel, frozen=True):
    id: str
    status: Status
    faithfulness: float | None = None
    risk: float | None = None
    judge: str
    claims: list[Claim] = []
    reason: str | None = None
    usage: Usage | None = None
    # Which way the cascade sent the turn.
    route: Literal["local", "llm", "audit_agreed", "audit_disagreed"] | None = None

    @classmethod
    def of_claims(cls, turn_id: str, judge: str, claims: list[Claim], risk: float) -> "Score":
        if not claims:
            return cls(id=turn_id, status="no_claims", judge=judge)
        supported = sum(claim.verdict == "supported" for claim in claims)
        return cls(
            id=turn_id,
            status="scored",
            faithfulness=supported / len(claims),
            risk=risk,
            judge=judge,
            claims=claims,
        )
