"""Splits an answer into the statements that may be claims. The model then says which of them are."""

from dataclasses import replace

import regex

from groundwatch_monitor.judges.local.text.html import html_segments
from groundwatch_monitor.judges.local.text.json_fields import field_segments, json_fields
from groundwatch_monitor.judges.local.text.markdown import markdown_segments
from groundwatch_monitor.judges.local.text.segment import Segment, has_words
from groundwatch_monitor.masking.sensitive import PLACEHOLDER

LONGEST_STATEMENT = 450
# Lengths are in bytes of UTF-8, which follow the amount that is said better than characters do.
_LONGEST_LEAD = 72
_LONGEST_QUESTION = 160
_OPENING = 45
_INTERJECTION = 10
_FRAGMENT = 32

_SOURCE_WORD = (
    r"(?:sources?|references?|citations?|quellen?|fuentes?|font[ei]s?|bron(?:nen)?|źródł[oa]|käll(?:a|or)"
    r"|источники?|kaynak(?:lar)?|sumber|nguồn|स्रोत|المصدر|المصادر|来源|參考|参考(?:资料|文献)?|出典|출처)"
)
_POINTER_WORD = rf"(?:{_SOURCE_WORD}|passages?|doc(?:ument)?s?|see|ref|sections?|pages?|pp?\.|§)"
_CITATION = regex.compile(
    rf"\s?(?:(?!{PLACEHOLDER.pattern})(?<!\w(?=\[[^\d^]))\[(?=[^\]\[]*(?:\d|\.\w{{2,4}}\]))[^\]\[$€£%]{{1,50}}\]"
    rf"|【[^】]{{1,50}}】|[(（\[]{_POINTER_WORD}(?:\s?[:：]|\s?(?=(?-i:[\dA-Z§])|passage))[^()（）\]]{{1,70}}[)）\]])",
    regex.IGNORECASE,
)
_SOURCE_LABEL = regex.compile(rf"\W*{_SOURCE_WORD}(?: used| consulted)?\s?(?:[:：]|$)", regex.IGNORECASE)
_FOOTNOTE = regex.compile(r"\[\^?\w{1,12}\]:")
_FENCED_JSON = regex.compile(r"\A\s*```json(?=\s)|```\s*\Z")
_BOOKKEEPING_KEY = regex.compile(
    r"source|citation|cited|reference|confidence|reasoning|thought|thinking|follow ?up|suggest",
    regex.IGNORECASE,
)
_REFERS_BACK = regex.compile(r"(?:it|its|they|their|this|these|those|that|he|she|his|her|both)\b", regex.I)


def split_statements(answer: str, question: str = "") -> list[Segment]:
    """Each statement's `lead` is what it needs to make sense: a heading, the sentence before, or the question."""
    segments = _json_reply(answer) or html_segments(answer, LONGEST_STATEMENT)
    statements: list[Segment] = []
    for segment in _without_source_list(segments or list(markdown_segments(answer, LONGEST_STATEMENT))):
        text = segment.text if segment.role == "code" else _CITATION.sub("", segment.text).strip()
        if not has_words(text) or _FOOTNOTE.match(answer, segment.start):
            continue
        previous = statements[-1] if statements and segment.continues else None
        if previous and not previous.continues and _size(previous.text) <= _INTERJECTION:
            # "Yes." and "No." say nothing without the sentence that explains them.
            statements[-1] = replace(previous, end=segment.end, text=f"{previous.text} {text}")
        else:
            statements.append(replace(segment, text=text, lead=_lead(segment, text, previous)))
    if statements and not statements[0].lead and _size(statements[0].text) <= _FRAGMENT:
        statements[0] = replace(statements[0], lead=question_asked(question))
    return statements


def question_asked(message: str) -> str:
    """The end of a user's message, where the question usually is."""
    return _last_words(" ".join(message[-1_000:].split()), _LONGEST_QUESTION)


def _lead(segment: Segment, text: str, previous: Segment | None) -> str:
    if previous is None:
        return _last_words(_CITATION.sub("", segment.lead), _LONGEST_LEAD)
    if _REFERS_BACK.match(text) or _size(text) <= _FRAGMENT:
        opening = previous.text.encode(errors="replace")[:_OPENING].decode(errors="ignore")
        return opening if opening == previous.text else f"{opening.rpartition(' ')[0] or opening}…"
    return ""


def _json_reply(answer: str) -> list[Segment] | None:
    """The running text of an answer that is wholly JSON or, if it has none, its fields."""
    fields = json_fields(_FENCED_JSON.sub(lambda fence: " " * len(fence[0]), answer)) or []
    fields = [field for field in fields if not any(map(_BOOKKEEPING_KEY.search, field.keys))]
    texts = [field for field in fields if _size(field.value) > _FRAGMENT or field.value.endswith((".", "。"))]
    if texts:
        return [sentence for field in texts for sentence in field.sentences(LONGEST_STATEMENT)]
    return field_segments(fields, LONGEST_STATEMENT)


def _without_source_list(segments: list[Segment]) -> list[Segment]:
    """A source list runs from its label to the next paragraph or heading."""
    kept, in_list = [], False
    for segment in segments:
        if label := _SOURCE_LABEL.match(segment.text):
            in_list = label.end() == len(segment.text)
        elif not (in_list and (segment.role == "item" or segment.continues or segment.text.startswith("["))):
            in_list = False
            kept.append(segment)
    return kept


def _last_words(text: str, size: int) -> str:
    if _size(text) <= size:
        return text
    end = text.encode(errors="replace")[-size:].decode(errors="ignore")
    return end.partition(" ")[2] or end


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
