"""Labelled turns: the public sets, the project's own cases, and true claims made false."""

import gzip
import json
import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from groundwatch_monitor.judges.local.text.claims import split_claims
from groundwatch_monitor.judges.local.text.sentences import Span
from groundwatch_monitor.model.turn import Context, Turn

CASES = Path(__file__).with_name("cases")
_CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")


@dataclass(frozen=True)
class Labelled:
    turn: Turn
    dataset: str
    source: str
    faithful: bool
    #: The unfaithful stretches of the answer.
    spans: list[Span] = field(default_factory=list)
    task: str = ""
    generator: str = ""
    ragas: float | None = None

    def touches(self, start: int, end: int) -> bool:
        return any(first < end and start < last for first, last in self.spans)


def make_turn(name: str, question: str, answer: str, contexts: list[str]) -> Turn:
    passages = [Context(id=str(number), text=text) for number, text in enumerate(contexts, 1)]
    return Turn(id=name, conversation_id=name, question=question, answer=answer, contexts=passages)


def public_set(folder: Path, name: str) -> list[Labelled]:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [
            Labelled(
                make_turn(row["id"], row["question"], row["answer"], row["contexts"]),
                name,
                row["source_id"],
                row["faithful"],
                [(span["start"], span["end"]) for span in row["unfaithful_spans"] or []],
                row["task"],
                row["generator"] or "",
                row.get("peer_scores", {}).get("ragas_faithfulness"),
            )
            for row in map(json.loads, lines)
        ]


def chatter_cases(part: str) -> tuple[list[str], list[str]]:
    """Sentences that claim nothing, and sentences that do."""
    lists = tomllib.loads((CASES / "chatter.toml").read_text(encoding="utf-8"))[part]
    return lists["chatter"].splitlines(), lists["claims"].splitlines()


def support_cases(part: str) -> list[Labelled]:
    """Each answer alone (single), among unrelated contexts (buried) and with its neighbours (joined)."""
    scenes = tomllib.loads((CASES / f"{part}.toml").read_text(encoding="utf-8"))
    chance = random.Random(0)
    cases: list[Labelled] = []
    for name, scene in scenes.items():
        lines = [line.replace("\\n", "\n").split(" => ") for line in scene["answers"].splitlines()]
        others = chance.sample(sorted(scenes.keys() - {name}), 3)
        buried = [text for other in (*others, name) for text in scenes[other]["contexts"]]
        chance.shuffle(buried)
        drafts = [("single", question, template, scene["contexts"]) for question, template in lines]
        drafts += [("buried", question, template, buried) for question, template in lines]
        sentences = [
            line
            for line in lines
            if len(_right(line[1])) > 30 and line[1][-1] in ".。" and line[1][:2] != "{|"
        ]
        invented = [template for _, template in lines if template.startswith("{|")]
        for first in range(0, len(sentences) - 1, 2):
            group = sentences[first : first + chance.randint(2, 4)]
            templates = [template for _, template in group] + (invented[:1] if first == 0 else [])
            drafts.append(("joined", group[0][0], " ".join(templates), scene["contexts"]))
        for task, question, template, contexts in drafts:
            for answer, spans in _wordings(template):
                turn = make_turn(f"{name}-{len(cases)}", question, answer, contexts)
                cases.append(Labelled(turn, part, name, not spans, spans, task))
    return cases


def _right(template: str) -> str:
    return _CHOICE.sub(lambda choice: choice[1].split("|")[0], template)


def _wordings(template: str) -> Iterator[tuple[str, list[Span]]]:
    if _right(template):
        yield _right(template), []
    for choice in _CHOICE.finditer(template):
        before, after = _right(template[: choice.start()]), _right(template[choice.end() :])
        for wrong in choice[1].split("|")[1:]:
            yield before + wrong + after, [(len(before), len(before) + max(1, len(wrong)))]


def falsified(rows: list[Labelled]) -> list[Labelled]:
    """Faithful answers with one number changed or one negation flipped, which RAGTruth has few of."""
    chance = random.Random(0)
    made = []
    for row in rows:
        answer = row.turn.answer
        known = " ".join(context.text for context in row.turn.contexts or [])
        edits = []
        for claim in split_claims(answer) if row.faithful else []:
            if not re.search(r"passage|\bif\b|\bor\b", answer[claim.start : claim.end], re.IGNORECASE):
                edits += _false_edits(answer, claim.start, claim.end, known, chance)
        if edits:
            (start, end), wrong = chance.choice(edits)
            turn = row.turn.model_copy(update={"answer": answer[:start] + wrong + answer[end:]})
            span = (start, start + len(wrong))
            made.append(replace(row, turn=turn, dataset="falsified", faithful=False, spans=[span]))
    return made


def _false_edits(
    answer: str, start: int, end: int, known: str, chance: random.Random
) -> list[tuple[Span, str]]:
    numbers = re.compile(r"(?<=[ $])\d{1,4}(?=[ %])")
    edits = []
    for number in numbers.finditer(answer, start, end):
        if number[0] in known:
            value = int(number[0])
            similar = [
                other
                for other in numbers.findall(known)
                if len(other) == len(number[0]) and other not in answer
            ]
            changed = str(value + chance.randint(1, 9) if value > 1000 else value * 2 + chance.randint(1, 5))
            edits += [(number.span(), chance.choice([changed, *similar[:1]]))] * 3
    if denial := re.compile(r"\b(is|are|was|were|should|will|can) ?not\b").search(answer, start, end):
        edits += [(denial.span(), denial[1])] * 3
    elif verb := re.compile(r"\b(?:is|are|was|were|should|will)\b(?! not| no\b)").search(answer, start, end):
        edits.append((verb.span(), f"{verb[0]} not"))
    return edits
