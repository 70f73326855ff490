"""Cuts a text at the edges of claims or quotes, so that templates can highlight them and still escape all of it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from groundwatch_monitor.model.score import Claim
from groundwatch_monitor.model.turn import Context

VERDICT_SIGNS = {"supported": "✓", "contradicted": "✗", "not_found": "?", "unverified": "!"}


class Segment(NamedTuple):
    text: str
    #: The numbers of the claims that cover the segment, and of those that end with it.
    claims: list[int]
    ending: list[int]


def highlight_answer(answer: str, claims: Sequence[Claim]) -> list[Segment]:
    return _cut(answer, [(claim.start, claim.end, number) for number, claim in enumerate(claims)])


def highlight_context(context: Context, claims: Sequence[Claim]) -> list[Segment]:
    spans = [
        (start, start + len(quote.quote), number)
        for number, claim in enumerate(claims)
        for quote in claim.quotes
        if quote.context_id == context.id and (start := context.text.find(quote.quote)) >= 0
    ]
    return _cut(context.text, spans)


def _cut(text: str, spans: list[tuple[int, int, int]]) -> list[Segment]:
    """Each span is a start, an end and the number of its claim."""
    edges = sorted({0, len(text), *(edge for start, end, _ in spans for edge in (start, end))})
    segments = []
    for left, right in pairwise(edges):
        covering = {number: end for start, end, number in spans if start <= left and right <= end}
        ending = [number for number, end in covering.items() if end == right]
        segments.append(Segment(text[left:right], list(covering), ending))
    return segments
