"""Cuts Markdown (or plain text) into sentences, list items and table rows that know their place in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from groundwatch_monitor.judges.local.text.sentences import bounded_spans, sentence_spans

Role = Literal["prose", "item", "row", "code", "heading", "lead-in"]

# Indented text, HTML blocks and "[1]: ..." lines are read as prose, so that no words go unchecked.
_PARSER = MarkdownIt("js-default", {"html": True}).disable(["code", "html_block", "reference"])
_MARKUP = re.compile(r"[*_`\[<&\\~]")
_BULLET = re.compile(r"^(?:[•·▪◦>+*-]|\d{1,2}[.)])\s+|^[•·▪◦]")


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    #: The words without markup. A table row also has its column names.
    text: str
    role: Role
    #: The heading or lead-in that it stands under.
    lead: str = ""


def split_markdown(source: str, longest: int) -> list[Piece]:
    pieces = []
    lead = ""
    for start, end, role, row in _blocks(source):
        if role in ("row", "code"):
            spans = list(bounded_spans(source, start, end, longest))
        else:
            spans = [(start + a, start + b) for a, b in sentence_spans(source[start:end], longest)]
        for first, last in spans:
            written = source[first:last]
            text = row if row and len(spans) == 1 else written if role == "code" else _plain(written)
            if not any(character.isalnum() for character in text):
                continue
            kind: Role = "item" if role == "prose" and _BULLET.match(written) else role
            if role != "code" and text.endswith((":", "：")):
                kind = "lead-in"
            elif (
                kind == "prose"
                and re.fullmatch(r"\*\*[^*.!?。]+\*\*", written)
                and last < len(source.rstrip())
            ):
                kind = "heading"
            pieces.append(Piece(first, last, text, kind, lead))
            if kind in ("heading", "lead-in"):
                lead = text
            elif kind == "prose" and lead.endswith((":", "：")) and text.endswith((".", "。")):
                lead = ""
    return pieces


def _blocks(source: str) -> Iterator[tuple[int, int, Role, str]]:
    """Each block's span and role, and for a table row its wording."""
    if re.fullmatch(r"\s*\d+[.)]\s*", source):  # a bare number, which Markdown takes for an empty list
        yield 0, len(source), "prose", ""
    lines = [0, *(ending.end() for ending in re.finditer(r"\r\n?|\n", source)), len(source)]
    tokens = _PARSER.parse(source)
    columns: list[str] = []
    cells: list[str] | None = None
    start = end = lists = 0
    for index, token in enumerate(tokens):
        if token.map:
            start, end = lines[token.map[0]], lines[token.map[1]]
        if token.type in ("list_item_open", "list_item_close"):
            lists += token.nesting
        elif token.type == "table_open":
            columns = []
        elif token.type == "tr_open":
            cells = []
        elif token.type == "tr_close" and cells is not None:
            if columns:
                yield start, end, "row", _row(columns, cells)
            columns, cells = columns or cells, None
        elif token.type == "inline" and cells is not None:
            cells.append(_plain(token.content))
        elif token.type in ("inline", "fence") and (content := token.content.strip().split("\n")):
            first = max(start, source.find(content[0], start, end))
            last = source.rfind(content[-1], first, end)
            role: Role = "item" if lists else "prose"
            if token.type == "fence":
                role = "code"
            elif tokens[index - 1].type == "heading_open":
                role = "heading"
            if content[0]:
                yield first, last + len(content[-1]) if last >= 0 else end, role, ""


def _row(columns: list[str], cells: list[str]) -> str:
    subject, *rest = zip(columns, cells, strict=False)
    facts = ", ".join(f"{column} {cell}".strip() for column, cell in rest if cell)
    return f"{subject[1]}: {facts}." if facts else subject[1]


def _plain(written: str) -> str:
    written = _BULLET.sub("", written)
    if _MARKUP.search(written):
        children = _PARSER.parseInline(written)[0].children or []
        written = "".join(
            " " if child.type in ("softbreak", "hardbreak", "html_inline") else child.content
            for child in children
        ).replace("**", "")
    return " ".join(written.split())
