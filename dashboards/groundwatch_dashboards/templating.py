"""The templates, and the filters that they use."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from groundwatch_dashboards.highlighting import VERDICT_SIGNS, highlight_answer, highlight_context
from groundwatch_monitor.text.formatting import counted, percent, two_places

METRIC_MEANINGS = {
    "recall@5": "The right passages are in the top five",
    "mrr": "The first right passage is near the top",
    "faithfulness": "Claims are backed by the passages",
    "answer_relevance": "It answers the question asked",
    "answer_correctness": "It says what the reference answer says",
    "correct_refusal": "It declines what cannot be answered",
    "answered_when_answerable": "It answers what can be answered",
}


def markdown_text(text: object) -> str:
    """One line that shows as it was typed: no markup, link, image or @-mention."""
    escaped = re.sub(r"([\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(str(text).split()))
    return re.sub(r"@(?=[A-Za-z])|#(?=\d)|:(?=//)|(?<=www)\.", "\\g<0>\u200b", escaped)


templates = Environment(
    loader=PackageLoader("groundwatch_dashboards"),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "score": two_places,
    "metric": lambda value: "not measured" if value is None else f"{value:.2f}",
    "percent": percent,
    "number": "{:,}".format,
    "counted": counted,
    "md": markdown_text,
    "local": lambda moment, zone: f"{moment.astimezone(zone):%a %d %b %H:%M}",
}
templates.globals |= {
    "highlight_answer": highlight_answer,
    "highlight_context": highlight_context,
    "signs": VERDICT_SIGNS,
    "meanings": METRIC_MEANINGS,
}
