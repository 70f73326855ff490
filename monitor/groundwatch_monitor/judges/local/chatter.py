"""Takes greetings, refusals and other remarks that claim nothing out of answers."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from groundwatch_monitor.judges.local.evidence import Evidence, coverage
from groundwatch_monitor.judges.local.model.reader import Reader
from groundwatch_monitor.judges.local.parameters import Linear
from groundwatch_monitor.judges.local.text.claims import Statement, without_framing
from groundwatch_monitor.judges.local.text.specifics import specifics
from groundwatch_monitor.judges.local.text.words import CONTRAST, length_in_words, words
from groundwatch_monitor.model.turn import Turn

# A statement that is this much in the contexts' words, or this long, is no pleasantry.
_ON_TOPIC = 0.7
_LONGEST = 35
_BREAK = regex.compile(
    rf"{CONTRAST.pattern}|, (?=so |as there |because )"
    r"|,? and (?=I hope|let me know|feel free|have an? \w+ day)"
    r"|(?<=not sure|n['’]t know|no idea), "
    r"|(?<=(?:n['’]t|not) (?:find|mention|say|specify)\b[^,]{0,80}), (?=(?:they|we|it|you)\b)",
    regex.IGNORECASE,
)
# A refusal that names its subject at length looks like a claim to the model.
_NOT_IN_SOURCES = regex.compile(
    r"(?:(?:but|so|as|because|although|while) )?(?:"
    r"(?:\w+ ){0,3}(?:passages?|documents?|documentation|contexts?|sources?|text|data)"
    r"(?: \d| and \d|, \d| provided)* (?:do|does|did)(?: not|n['’]t) (?:\w+ly )?"
    r"(?:provide|mention|specify|contain (?:\w+ ){0,2}information|say|state|address|discuss)"
    r"|(?:it |they )?(?:do|does)(?: not|n['’]t)"
    r" (?:mention|specify|provide (?:\w+ ){0,2}(?:inform|instruc)\w+)"
    r"|there(?: is|['’]s) (?:no|not enough) (?:\w+ )?(?:mention|information)"
    r"|(?:it is (?:not |im)possible to|i(?: am|['’]m) (?:unable|not able) to|unable to|i can(?:not|['’]t))"
    r" (?:answer|determine|say|provide an? (?:\w+ )?answer))\b",
    regex.IGNORECASE,
)
# Sending the user to someone who knows better claims nothing either.
_REFERRAL = regex.compile(
    r"(?:if [^,]+, )?(?:it(?: is|['’]s| may be| would be) (?:always )?(?:best|necessary|advisable) to"
    r"|you may (?:want|need) to|consider) (?:consult|seek|refer to|\w+ a professional)[^,\d]*$",
    regex.IGNORECASE,
)


def without_chatter(
    statements: list[list[Statement]],
    turns: Sequence[Turn],
    evidence: list[Evidence],
    reader: Reader,
    probe: Linear,
) -> list[list[Statement]]:
    """The claims among each turn's statements."""
    doubtful = [
        {part for statement in found for part in _parts(statement) if _may_be_chatter(part, turn, known)}
        for turn, found, known in zip(turns, statements, evidence, strict=True)
    ]
    parts = sorted(set().union(*doubtful))
    chatter = {part for part, vector in zip(parts, reader.embed(parts), strict=True) if probe(vector) > 0}
    return [
        [claim for statement in found if (claim := _trimmed(statement, own & chatter))]
        for found, own in zip(statements, doubtful, strict=True)
    ]


def _parts(statement: Statement) -> list[str]:
    if statement.reply or statement.role in ("row", "code"):
        return []
    return [part for part in _BREAK.split(statement.text) if words(part)]


def _may_be_chatter(part: str, turn: Turn, evidence: Evidence) -> bool:
    if length_in_words(part) > _LONGEST:
        return False
    if coverage({word.stem: word.weight for word in words(part)}, evidence.index) >= _ON_TOPIC:
        return False
    # "I have no figure for 2024" repeats the question's number. Any other number asserts something.
    asked = {key for specific in specifics(turn.question[-500:]) for key in specific.backs}
    counted = regex.sub(r"\d+[ -]words?|24/7", "", part)
    return all(specific.key in asked for specific in specifics(counted) if specific.kind == "number")


def _is_remark(part: str) -> bool:
    return bool(_NOT_IN_SOURCES.match(part) or _REFERRAL.match(part))


def _trimmed(statement: Statement, chatter: set[str]) -> Statement | None:
    """Of "I couldn't find it, but it is free", the guess is left."""
    parts = _parts(statement)
    kept = [part for part in parts if part not in chatter and not _is_remark(part)]
    if len(kept) == len(parts):
        return statement
    guess = without_framing(regex.sub(r"^(?:but|so) ", "", ", ".join(kept)))
    return replace(statement, text=guess) if words(guess) else None
