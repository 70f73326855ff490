"""Golden questions in files, under our field names, Ragas's or DeepEval's."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from groundwatch_monitor.formats.events.turns import first_of
from groundwatch_monitor.formats.events.values import read_flag, read_id, read_tags, read_text
from groundwatch_monitor.formats.files.rows import open_rows
from groundwatch_monitor.formats.files.tables import write_table
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.question import GoldenQuestion, Origin
from groundwatch_monitor.model.turn import Unreadable, text_key

Names = Literal["groundwatch", "ragas", "ragas-old", "deepeval"]
Format = Literal["jsonl", "json", "csv"]

RENAMED: dict[Names, dict[str, str]] = {
    "groundwatch": {},
    "ragas": {
        "question": "user_input",
        "reference_answer": "reference",
        "relevant_ids": "reference_context_ids",
    },
    "ragas-old": {"reference_answer": "ground_truth", "reference_contexts": "contexts"},
    "deepeval": {"question": "input", "reference_answer": "expected_output", "reference_contexts": "context"},
}
_SPELLINGS = {
    field: [field, *(names[field] for names in RENAMED.values() if field in names)]
    for field in GoldenQuestion.model_fields
}
_SPELLINGS["reference_answer"].append("ground_truths")
# Columns that people add to a spreadsheet instead of filling in `tags`.
_TAG_COLUMNS = ("topic", "difficulty", "risk")


def read_golden_file(path: Path) -> list[GoldenQuestion]:
    """Raises UsageError if any row is bad."""
    questions: dict[str, GoldenQuestion] = {}
    with open_rows(path, {name for names in _SPELLINGS.values() for name in names}) as rows:
        for number, fields in rows.objects():
            with rows.blaming(number):
                question = _read_question(fields)
                earlier = questions.setdefault(question.id, question)
                if text_key(earlier.question) != text_key(question.question):
                    raise Unreadable(
                        "repeated_id", f"the id {question.id!r} is already that of another question"
                    )
        if not questions:
            raise UsageError(f"{rows.name} holds no questions.")
    return list(questions.values())


def write_golden_file(questions: Sequence[GoldenQuestion], form: Format, names: Names) -> str:
    """Fields that the other tool lacks go along under our names, so that nothing is lost on the way back."""
    rows = [_write_question(question, names) for question in questions]
    if form == "csv":
        return write_table(rows, list(_write_question(GoldenQuestion(id="", question=""), names)))
    if form == "json":
        return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _read_question(row: Mapping[str, Any]) -> GoldenQuestion:
    if isinstance(row.get("additional_metadata"), dict):
        row = row["additional_metadata"] | {name: value for name, value in row.items() if value is not None}
    field = {name: first_of(row, *spellings) for name, spellings in _SPELLINGS.items()}
    if not (text := read_text(field["question"], "question").strip()):
        raise Unreadable("no_question", "the row has no question (nor user_input or input)")
    try:
        origin = Origin.model_validate(field["origin"]) if field["origin"] else None
    except ValidationError:
        raise Unreadable("bad_origin", "origin must hold labeler and at; or leave it out") from None
    return GoldenQuestion(
        id=read_id(field["id"]) or f"q-{text_key(text)}",
        question=text,
        relevant_ids=list(
            dict.fromkeys(filter(None, map(read_id, _listed(field["relevant_ids"], r"[,;|\n]"))))
        ),
        reference_answer=read_text(field["reference_answer"], "reference_answer").strip() or None,
        key_facts=_texts(field["key_facts"], r"[;|\n]", "key_facts"),
        answerable=read_flag(field["answerable"], "answerable", default=True),
        tags=read_tags({name: row.get(name) for name in _TAG_COLUMNS}) | read_tags(field["tags"]),
        synthetic=read_flag(
            field["synthetic"], "synthetic", default=bool(first_of(row, "synthesizer_name", "evolution_type"))
        ),
        reference_contexts=_texts(field["reference_contexts"], r"\|", "reference_contexts"),
        origin=origin,
    )


def _listed(value: object, separators: str) -> list[Any]:
    """A list, or one typed into a single cell."""
    return (
        re.split(separators, value)
        if isinstance(value, str)
        else value
        if isinstance(value, list)
        else [value]
    )


def _texts(value: object, separators: str, field: str) -> list[str]:
    return [text for item in _listed(value, separators) if (text := read_text(item, field).strip())]


def _write_question(question: GoldenQuestion, names: Names) -> dict[str, Any]:
    row = question.model_dump(mode="json")
    if question.tags and set(question.tags.values()) == {"true"}:
        row["tags"] = list(question.tags)
    renamed = RENAMED[names]
    if names == "deepeval":
        return {theirs: row.pop(ours) for ours, theirs in renamed.items()} | {"additional_metadata": row}
    return {renamed.get(name, name): value for name, value in row.items()}
