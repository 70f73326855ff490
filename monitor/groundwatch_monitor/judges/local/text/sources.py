"""Cuts a context into segments, whichever of JSON, HTML, Markdown and plain text it is made of."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from groundwatch_monitor.judges.local.text.html import html_segments
from groundwatch_monitor.judges.local.text.json_fields import embedded_json, field_segments, json_fields
from groundwatch_monitor.judges.local.text.markdown import markdown_segments
from groundwatch_monitor.judges.local.text.segment import Segment


def context_segments(text: str, longest: int) -> Iterator[Segment]:
    for start, end in pairwise([0, *(edge for span in embedded_json(text) for edge in span), len(text)]):
        part = text[start:end]
        segments = (
            field_segments(json_fields(part) or [], longest)
            or html_segments(part, longest)
            or markdown_segments(part, longest)
        )
        yield from (
            replace(segment, start=start + segment.start, end=start + segment.end) for segment in segments
        )
