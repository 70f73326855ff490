"""Sentence boundaries, in any language."""

import re
from collections.abc import Iterator

import sentencex

Span = tuple[int, int]

# A line break ends a sentence, unless the text was only wrapped there.
_LINE = re.compile(r"(?:[^\n]|(?<=[\w,])\r?\n(?=[ \t]*[a-z]))+")
_SURROGATE = re.compile("[\ud800-\udfff]")
# The splitter is given English rules, because the language is not known. These are its usual misses.
_ABBREVIATION = re.compile(
    r"(?:\b(?:bzw|ca|ggf|inkl|zzgl|evtl|bijv|bv|incl|excl|max|min|nr|approx|tel|art|env|aprox|sra?|dhr|mevr"
    r"|z\. ?b|d\. ?h|u\. ?a|o\.a|p\. ?ej?|z|tsp|tbsp|oz|lbs?)|^\W*\d{1,2})\.$",
    re.IGNORECASE,
)
_ORDINAL = re.compile(r"\b(?:am|vom|zum|bis|ab|dem|den|der|im) \d{1,2}\.$")
# An abbreviation can end a sentence too, and the next word shows it.
_BEFORE_OPENER = re.compile(
    r"(?<!e\.g|i\.e|.vs)\. +(?=(?:The|It|Its|They|Their|This|There|We|Our|You|Your|However)\b)"
)
_PAUSES = (re.compile(r"[;；。]|[.!?] "), re.compile(r", |[，、]"), re.compile(r"\s"))


def sentence_spans(text: str, longest: int) -> Iterator[Span]:
    """The sentences of `text`, without the space around them. None has over `longest` characters."""
    for line in _LINE.finditer(_SURROGATE.sub("?", text)):
        for start, end in _split_line(line[0].replace("\n", " ").replace("\r", " ")):
            yield from bounded_spans(text, line.start() + start, line.start() + end, longest)


def bounded_spans(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    """Cuts a span at its strongest pauses into parts of at most `longest` characters."""
    while start < end:
        cut = end
        if end - start > longest:
            reach = start + min(longest, (end - start) * 2 // 3)
            pauses = (list(pause.finditer(text, start + longest // 4, reach)) for pause in _PAUSES)
            cut = next((found[-1].end() for found in pauses if found), reach)
        part = text[start:cut]
        if part.strip():
            yield cut - len(part.lstrip()), start + len(part.rstrip())
        start = cut


def _split_line(line: str) -> Iterator[Span]:
    start = 0
    certain = {match.end() for match in _BEFORE_OPENER.finditer(line)}
    likely = {boundary["end_index"] for boundary in sentencex.get_sentence_boundaries("en", line)}
    for end in sorted(certain | likely):
        tail = line[max(start, end - 20) : end].rstrip()
        if end in certain or not (_ABBREVIATION.search(tail) or _ORDINAL.search(tail)):
            yield start, end
            start = end
    yield start, len(line)
