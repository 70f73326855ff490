"""Labelled answers, and the public sets of them."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from groundwatch_monitor.judges.local.text.sentences import sentence_spans
from groundwatch_monitor.model.turn import Context, Message, Turn

#: Weights are fitted on "fit", cut-offs and every other choice are made on "tune", and "test" is only reported.
Part = Literal["fit", "tune", "test"]
Label = Literal["supported", "contradicted", "not_found", "not_a_claim"]


class Span(NamedTuple):
    start: int
    end: int
    label: Label


@dataclass(frozen=True)
class Labelled:
    turn: Turn
    dataset: str
    source: str
    faithful: bool
    #: The stretches of the answer that are not supported claims.
    spans: list[Span] = field(default_factory=list)
    task: str = ""
    generator: str = ""
    ragas: float | None = None

    def faults(self, start: int, end: int) -> list[Span]:
        """The unfaithful spans that touch a stretch. A fault that only leaves something out has no length."""
        return [
            span
            for span in self.spans
            if span.label != "not_a_claim" and span.start < end and start < max(span.end, span.start + 1)
        ]

    @property
    def faithfulness(self) -> float:
        """The share of the answer's sentences that no fault touches."""
        sentences = list(sentence_spans(self.turn.answer, len(self.turn.answer)))
        return sum(not self.faults(*sentence) for sentence in sentences) / len(sentences)


def make_turn(name: str, question: str, answer: str, contexts: list[str], history: Any = ()) -> Turn:
    return Turn(
        id=name,
        conversation_id=name,
        question=question,
        answer=answer,
        contexts=[Context(id=str(number), text=text) for number, text in enumerate(contexts, 1)],
        history=[Message(**message) for message in history],
    )


def read_rows(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def public_set(folder: Path, name: str) -> list[Labelled]:
    return [
        Labelled(
            make_turn(row["id"], row["question"], row["answer"], row["contexts"]),
            name,
            row["source_id"],
            row["faithful"],
            [Span(span["start"], span["end"], span["kind"]) for span in row["unfaithful_spans"] or []],
            row["task"],
            row["generator"] or "",
            row.get("peer_scores", {}).get("ragas_faithfulness"),
        )
        for row in read_rows(folder, name)
    ]


def ragtruth(folder: Path, part: Part) -> list[Labelled]:
    """Split by source. The rows of RAGTruth's own training split are all for fitting."""
    rows = [row for row in public_set(folder, "ragtruth") if _part_of(row) == part]
    return rows + public_set(folder, "ragtruth-train") if part == "fit" else rows


def _part_of(row: Labelled) -> Part:
    # Answers to questions are what the product is for, so more of those are kept for measuring.
    tested, tuned = (45, 20) if row.task == "qa" else (30, 15)
    draw = zlib.crc32(row.source.encode()) % 100
    return "test" if draw < tested else "tune" if draw < tested + tuned else "fit"
