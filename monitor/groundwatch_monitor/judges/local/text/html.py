"""Cuts HTML into segments."""

import re
from html.parser import HTMLParser

from groundwatch_monitor.judges.local.text.segment import Role, Segment, has_words, row_text
from groundwatch_monitor.judges.local.text.sentences import sentence_spans

_CLOSING_BLOCK = re.compile(r"</(?:p|div|li|tr|dd|h[1-6])>", re.IGNORECASE)
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "caption", "dt", "summary"}
_BLOCKS = {
    "p",
    "div",
    "br",
    "li",
    "ul",
    "ol",
    "dd",
    "table",
    "tr",
    "pre",
    "section",
    "script",
    "style",
    *_HEADINGS,
}


def html_segments(source: str, longest: int) -> list[Segment] | None:
    """None unless `source` is HTML. With backticks in it, it is Markdown that talks about HTML."""
    if "`" in source or not _CLOSING_BLOCK.search(source):
        return None
    parser = _SegmentParser(source, longest)
    parser.feed(source.replace("<![", "<!?"))  # the parser raises on a marked section that it does not know
    parser.close()
    parser.end_block(len(source))
    return parser.segments


class _SegmentParser(HTMLParser):
    def __init__(self, source: str, longest: int) -> None:
        super().__init__()
        self.segments: list[Segment] = []
        self._source = source
        self._longest = longest
        self._line_starts = [0, *(ending.end() for ending in re.finditer("\n", source))]
        self._tag = self._lead = ""
        self._start = 0
        self._columns: list[str] = []
        #: The text of the open block: one list of parts for each table cell.
        self._cells: list[list[str]] = [[]]

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in ("td", "th"):
            self._cells.append([])
        elif self._tag == "tr" and tag not in ("tr", "table"):
            self._cells[-1].append(" ")
        elif tag in _BLOCKS:
            self.end_block(self._position(), tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS and (self._tag != "tr" or tag in ("tr", "table")):
            self.end_block(self._position())
        if tag == "table":
            self._columns = []

    def handle_data(self, data: str) -> None:
        if self._tag not in ("script", "style"):
            self._cells[-1].append(data)

    def end_block(self, end: int, next_tag: str = "") -> None:
        cells = [" ".join("".join(parts).split()) for parts in self._cells]
        if self._tag != "tr":
            role: Role = "heading" if self._tag in _HEADINGS else "item" if self._tag == "li" else "prose"
            self._add(" ".join(cells), role, end)
        elif not self._columns and "<td" not in self._source[self._start : end].lower():
            self._columns = cells[1:]
        else:
            self._add(row_text(self._columns, cells[1:]), "row", end)
        self._tag, self._start, self._cells = next_tag, end, [[]]

    def _add(self, text: str, role: Role, end: int) -> None:
        is_whole = role == "row" and len(text) <= self._longest
        for first, last in [(0, len(text))] if is_whole else sentence_spans(text, self._longest):
            if has_words(sentence := text[first:last]):
                # Tags or entities inside a sentence hide its place, so it gets that of its block.
                found = self._source.find(sentence, self._start, end)
                span = (found, found + len(sentence)) if found >= 0 else (self._start, end)
                lead = "" if role == "heading" else self._lead
                self.segments.append(Segment(*span, sentence, role, lead, continues=first > 0))
        if role == "heading":
            self._lead = text

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column
