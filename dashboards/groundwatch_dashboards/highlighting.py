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
    return _cut(answer, {number: (claim.start, claim.end) for number, claim in enumerate(claims)})


def highlight_context(context: Context, claims: Sequence[Claim]) -> list[Segment]:
    spans = {}
    for number, claim in enumerate(claims):
        if claim.quote and claim.context_id == context.id and (start := context.text.find(claim.quote)) >= 0:
            spans[number] = (start, start + len(claim.quote))
    return _cut(context.text, spans)


def _cut(text: str, spans: dict[int, tuple[int, int]]) -> list[Segment]:
    edges = sorted({0, len(text), *(edge for span in spans.values() for edge in span)})
    segments = []
    for left, right in pairwise(edges):
        covering = [number for number, (start, end) in spans.items() if start <= left and right <= end]
        segments.append(
            Segment(text[left:right], covering, [number for number in covering if spans[number][1] == right])
        )
    return segments
