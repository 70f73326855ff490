"""Whether a claim merely repeats a sentence. This is the only way that a claim passes without the model."""

import regex

from groundwatch_monitor.judges.local.text.words import is_negated

# Words whose coming or going changes nothing. "All", "may", "to" and their like are not among them.
_GLUE = frozenset(
    """
    a an the and also then additionally finally first next your you their its is are be being of that which
    this these it they them
    """.split()  # noqa: SIM905
)
_TOKEN = regex.compile(r"-?\d+(?:[.,:]\d+)*|[\p{L}\p{M}]+|[\p{S}%]")


def is_copy(claim: str, sentence: str) -> bool:
    """It must be one unbroken stretch of the sentence, with nothing but glue added or left out."""
    return is_negated(claim) == is_negated(sentence) and _skeleton(claim) in _skeleton(sentence)


def _skeleton(text: str) -> str:
    return f" {' '.join(token for token in _TOKEN.findall(text.lower()) if token not in _GLUE)} "
