"""Cuts Markdown, or plain text, into segments."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from markdown_it import MarkdownIt

from groundwatch_monitor.judges.local.text.segment import Role, Segment, has_words, row_text
from groundwatch_monitor.judges.local.text.sentences import bounded_spans, sentence_spans

# Indented text, HTML blocks and "[1]: ..." lines are read as prose, so that no words go unchecked.
_BLOCKS = MarkdownIt("js-default").disable(["code", "html_block", "reference", "inline"])
_INLINE = MarkdownIt("js-default", {"html": True})
_MARKUP = re.compile(r"[*_`\[<&\\~]")
_BULLET = re.compile(r"^(?:[•·▪◦>+*-]|\d{1,2}[.)])\s+|^[•·▪◦]")
# Other text in angle brackets is a placeholder, such as <name>.
_TAG = re.compile(r"<(?:/|!|(?:[abiup]|br|em|strong|span|su[bp]|code|img|div|li|ul|font)\b)")
_BOLD_LINE = re.compile(r"\*\*[^*.!?。]+\*\*")
_LINE = re.compile(r"[^\r\n]+")
_FEWEST_TABLE_LINES = 3
_LONGEST_TABLE_LINE = 2_000


def markdown_segments(source: str, longest: int) -> Iterator[Segment]:
    heading = lead_in = ""
    for block in _blocks(source):
        for segment in _cut(block, source, longest):
            yield replace(segment, lead="" if segment.role == "heading" else lead_in or heading)
            if segment.role == "heading":
                heading, lead_in = segment.text, ""
            elif segment.role != "code" and segment.text.endswith((":", "：")):
                lead_in = segment.text
            elif segment.role == "prose":
                lead_in = ""


def _cut(block: Segment, source: str, longest: int) -> Iterator[Segment]:
    if block.role == "row" and len(block.text) <= longest:
        yield block
        return
    if block.role in ("row", "code"):
        spans = list(bounded_spans(source, block.start, block.end, longest))
    else:
        sentences = sentence_spans(source[block.start : block.end], longest)
        spans = [(block.start + start, block.start + end) for start, end in sentences]
    role, previous_end = block.role, None
    for start, end in spans:
        written = source[start:end]
        continues = previous_end is not None and "\n" not in source[previous_end:start]
        if not continues and block.role in ("prose", "item"):
            role = (
                "heading"
                if _BOLD_LINE.fullmatch(written)
                else "item"
                if _BULLET.match(written)
                else block.role
            )
        text = written if role == "code" else _plain(written)
        if has_words(text):
            yield Segment(start, end, text, role, continues=continues)
            previous_end = end


def _blocks(source: str) -> Iterator[Segment]:
    """Paragraphs, list items, headings, code blocks and table rows. Only a row has its text yet."""
    if re.fullmatch(r"\s*\d+[.)]\s*", source):  # a bare number, which Markdown takes for an empty list
        yield Segment(0, len(source), "")
    lines = [0, *(ending.end() for ending in re.finditer(r"\r\n?|\n", source)), len(source)]
    tokens = _BLOCKS.parse(source)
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
            if columns and any(cells):
                yield Segment(start, start + len(source[start:end].rstrip()), row_text(columns, cells), "row")
            columns, cells = columns or cells, None
        elif token.type == "inline" and cells is not None:
            cells.append(_plain(token.content) if len(token.content) < _LONGEST_TABLE_LINE else token.content)
        elif token.type in ("inline", "fence") and (content := token.content.strip().split("\n"))[0]:
            first = max(start, source.find(content[0], start, end))
            last = source.rfind(content[-1], first, end)
            role: Role = "item" if lists else "prose"
            if token.type == "fence":
                role = "code"
            elif tokens[index - 1].type == "heading_open":
                role = "heading"
            block = Segment(first, last + len(content[-1]) if last >= 0 else end, "", role)
            yield from _with_delimited_rows(block, source) if role == "prose" else [block]


def _with_delimited_rows(paragraph: Segment, source: str) -> Iterator[Segment]:
    """Query results and CSV are tables too, though Markdown takes them for a paragraph."""
    lines = [line for line in _LINE.finditer(source, paragraph.start, paragraph.end) if has_words(line[0])]
    position = paragraph.start
    for shape, group in groupby(lines, lambda line: _shape(line[0])):
        table = list(group)
        if shape and len(table) >= _FEWEST_TABLE_LINES:
            yield replace(paragraph, start=position, end=table[0].start())
            columns, *rows = (_cells(line[0], shape[0]) for line in table)
            for line, cells in zip(table[1:], rows, strict=True):
                yield Segment(*line.span(), row_text(columns, cells), "row")
            position = table[-1].end()
    yield replace(paragraph, start=position)


def _shape(line: str) -> tuple[str, int] | None:
    """The line's delimiter and number of cells. In a sentence, a space follows each comma."""
    for delimiter in "|\t;," if len(line) < _LONGEST_TABLE_LINE else "":
        if delimiter in (line if delimiter in "|\t" else line.replace(f"{delimiter} ", "")):
            return delimiter, len(_cells(line, delimiter))
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]


def _plain(written: str) -> str:
    written = _BULLET.sub("", written)
    if _MARKUP.search(written):
        children = _INLINE.parseInline(written)[0].children or []
        written = "".join(
            " "
            if child.type.endswith("break") or (child.type == "html_inline" and _TAG.match(child.content))
            else child.content
            for child in children
        ).replace("**", "")
    return " ".join(written.split())
