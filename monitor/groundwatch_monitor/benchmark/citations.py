"""Finds the passages that an answer's markers, such as [2] or [returns#opened], cite for each claim."""

import re
from collections.abc import Sequence

from groundwatch_monitor.benchmark.graders import Citation
from groundwatch_monitor.model.score import Claim
from groundwatch_monitor.model.turn import Context, Turn

_MARKER = re.compile(r"[\[【]\^?([^\[\]【】\n]{1,200})[\]】]")
_NUMBERED = re.compile(r"(?:(?:doc(?:ument)?|source|passage)\W*)?(\d{1,3})", re.I)
# To the end of the claim's sentence, and over the markers that follow its full stop.
_REST_OF_SENTENCE = re.compile(
    r"(?:(?<![.!?。])(?:\[[^\]\n]*\]|[^.!?。\n]|\.(?=\w))*[.!?。]?)?(?:[ \t]*[\[【][^\]】\n]*[\]】])*"
)


def cited_claims(turn: Turn, claims: Sequence[Claim]) -> list[tuple[Claim, Citation]]:
    """A marker whose number is past the last passage counts as a citation of no passage."""
    found = []
    for claim in claims:
        rest = _REST_OF_SENTENCE.match(turn.answer, claim.end)
        text = turn.answer[claim.start : rest.end() if rest else claim.end]
        names = [name.strip() for marker in _MARKER.findall(text) for name in re.split("[,;]", marker)]
        cited = [places for name in names if (places := _places(name, turn.contexts or [])) is not None]
        if cited:
            found.append(
                (claim, Citation(claim.text, sorted({place for places in cited for place in places})))
            )
    return found


def _places(name: str, contexts: Sequence[Context]) -> list[int] | None:
    """None if the brackets are no citation."""
    if by_id := [place for place, context in enumerate(contexts) if name in (context.id, *context.labels)]:
        return by_id
    if numbered := _NUMBERED.fullmatch(name):
        return [int(numbered[1]) - 1] if 0 < int(numbered[1]) <= len(contexts) else []
    return None
