"""CSV as spreadsheets and pandas save it."""

import ast
import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from groundwatch_monitor.model.errors import UsageError

# Columns whose cells may hold a list or an object.
NESTED = {
    *("contexts", "retrieved_contexts", "retrieval_context", "history", "tags", "unfaithful_spans"),
    *("relevant_ids", "key_facts", "reference_contexts", "reference_context_ids", "ground_truths", "context"),
    *("additional_metadata", "origin"),
}
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMPY_STRINGS = re.compile(rf"\[\s*(?:(?:{_STRING})\s*)+\]", re.S)
# What a spreadsheet would take for a formula, a number or a date.
_NOT_TEXT = re.compile(r"'*(?:\s*[=+\-@]|[\t\r]|[\d\s.,:/eE+\-]+$)")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+")


def read_table(name: str, text: str, columns: Collection[str]) -> list[tuple[int, dict[str, Any]]]:
    """Rows by their number in a spreadsheet. The header is the early row that names the most `columns`."""
    csv.field_size_limit(2**31 - 1)
    known, earliness, delimiter = max(
        (len({_key(cell) for cell in row} & set(columns)), -number, delimiter)
        for delimiter in ",;\t|"
        for number, row in enumerate(islice(_csv_rows(text, delimiter), 20), 1)
    )
    if not known:
        raise UsageError(
            f"{name} is neither JSON nor a table with a header such as question, answer and contexts."
        )
    rows = enumerate(_csv_rows(text, delimiter, strict=True), 1)
    number = 0
    try:
        number, header = next(islice(rows, -earliness - 1, None))
        keys = [_key(cell) for cell in header]
        if repeated := {key for key in keys if key in columns and keys.count(key) > 1}:
            raise UsageError(f"{name} has two columns named {min(repeated)}. Remove one.")
        table = []
        for number, row in rows:
            if any(cell.strip() for cell in row) and row not in (header, ["```"]):
                table.append((number, _read_row(f"{name}, row {number}", header, row)))
    except csv.Error as error:
        raise UsageError(
            f"{name}, row {number + 1}: a quotation mark is misplaced or unclosed ({error})."
        ) from None
    return table


def write_table(rows: Iterable[Mapping[str, object]], columns: Sequence[str]) -> str:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(columns)
    writer.writerows([_write_cell(row.get(column)) for column in columns] for row in rows)
    return "\ufeff" + output.getvalue()


def _csv_rows(text: str, delimiter: str, strict: bool = False) -> Iterable[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )


def _key(heading: str) -> str:
    return re.sub(r"[\s\-]+", "_", heading.strip().casefold())


def _read_row(where: str, header: list[str], row: list[str]) -> dict[str, Any]:
    if any(cell.strip() for cell in row[len(header) :]):
        raise UsageError(
            f"{where} has more cells than the header. Put quotation marks around text with separators."
        )
    fields: dict[str, Any] = {}
    tags = {}
    for heading, cell in zip(header, row, strict=False):
        key = _key(heading)
        if key.endswith("id") and _ROUNDED_ID.fullmatch(cell):
            raise UsageError(
                f"{where}: a spreadsheet rounded the {key} to {cell}. Format that column as text."
            )
        cell = (
            (cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell) else cell)
            .strip()
            .replace("\r\n", "\n")
        )
        if key.startswith("tags."):
            tags[key.removeprefix("tags.")] = cell
        else:
            # Also under the heading as typed, which a mapping may name.
            fields[key] = fields[heading] = (_read_nested(cell) if key in NESTED else cell) if cell else None
    return fields | ({"tags": tags} if tags else {})


def _read_nested(cell: str) -> Any:
    if not cell.startswith(("[", "{")):
        return cell
    try:
        return json.loads(cell, strict=False)
    except ValueError:
        pass
    try:
        # NumPy prints a list without commas, which Python would read as one long string.
        if _NUMPY_STRINGS.fullmatch(cell):
            return [ast.literal_eval(item) for item in re.findall(_STRING, cell, re.S)]
        return json.loads(json.dumps(ast.literal_eval(cell)))
    except (ValueError, SyntaxError, TypeError, MemoryError):
        return cell  # text that happens to start with a bracket


def _write_cell(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "'" + text if _NOT_TEXT.match(text) else text
