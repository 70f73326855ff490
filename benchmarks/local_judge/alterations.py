"""Makes faithful answers unfaithful by script, one small change at a time."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from benchmarks.local_judge.labelled import Labelled, Span
from groundwatch_monitor.judges.local.pairing import Pair
from groundwatch_monitor.judges.local.text.sentences import sentence_spans
from groundwatch_monitor.judges.local.text.statements import split_statements

_NUMBER = re.compile(r"(?<=[ $€£*])\d{1,4}(?=[ %*]|[.,] |\.$)")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?= [a-z]|[,.])")
_VERB = re.compile(r"\b(is|are|was|were|should|will|can)( ?not)?\b(?! no\b|['’])")
# In these, a changed word need not make the sentence false, or there is no claim to make false.
_UNSAFE = re.compile(r"\b(?:passages?|steps?|if|or|words|about|around|here)\b|[?:]$", re.IGNORECASE)

Edit = tuple[tuple[int, int], str]


def _changed_figures(sentence: str, known: str, chance: random.Random) -> Iterator[Edit]:
    for number in _NUMBER.finditer(sentence):
        if number[0] in known:
            value = int(number[0])
            changed = str(value + chance.randint(1, 9) if value > 1000 else value * 2 + chance.randint(1, 5))
            rivals = [
                other
                for other in _rivals(_NUMBER, number[0], sentence, known)
                if len(other) == len(number[0])
            ]
            yield number.span(), chance.choice([changed, *rivals[:1]])


def _swapped_names(sentence: str, known: str, chance: random.Random) -> Iterator[Edit]:
    for name in _NAME.finditer(sentence):
        if name[0] in known and (rivals := _rivals(_NAME, name[0], sentence, known)):
            yield name.span(), chance.choice(rivals)


def _flipped_negations(sentence: str, known: str, chance: random.Random) -> Iterator[Edit]:
    if verb := _VERB.search(sentence):
        yield verb.span(), verb[1] if verb[2] else "cannot" if verb[1] == "can" else f"{verb[1]} not"


def _rivals(kind: re.Pattern[str], original: str, sentence: str, known: str) -> list[str]:
    """Others of its kind that the contexts never mention in one breath with it."""
    beside = " ".join(known[a:b] for a, b in sentence_spans(known, 400) if original in known[a:b])
    return [other for other in kind.findall(known) if other not in sentence and other not in beside]


ALTERATIONS: dict[str, Callable[[str, str, random.Random], Iterator[Edit]]] = {
    "number": _changed_figures,
    "name": _swapped_names,
    "negation": _flipped_negations,
}


def altered(row: Labelled, kind: str, chance: random.Random) -> Labelled | None:
    """None if the answer has nothing of that kind to change."""
    answer = row.turn.answer
    known = "\n".join(context.text for context in row.turn.contexts or [])
    edits = [
        (statement.start + start, statement.start + end, wrong)
        for statement in split_statements(answer)
        if not _UNSAFE.search(sentence := answer[statement.start : statement.end])
        and not any(span.start < statement.end and statement.start < span.end for span in row.spans)
        for (start, end), wrong in ALTERATIONS[kind](sentence, known, chance)
    ]
    if not edits:
        return None
    start, end, wrong = chance.choice(edits)
    turn = row.turn.model_copy(update={"answer": answer[:start] + wrong + answer[end:]})
    return replace(
        row, turn=turn, faithful=False, spans=[Span(start, start + len(wrong), "contradicted")], task=kind
    )


def without_support(row: Labelled, pair: Pair) -> Labelled:
    """The same answer, with the sentences that one of its claims rests on cut from the contexts."""
    contexts = row.turn.contexts or []
    for source in pair.sources:
        contexts = [one.model_copy(update={"text": one.text.replace(source.quote, "")}) for one in contexts]
    span = Span(pair.statement.start, pair.statement.end, "not_found")
    return replace(row, turn=row.turn.model_copy(update={"contexts": contexts}), faithful=False, spans=[span])
