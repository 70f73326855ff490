"""Single values, in the spellings that producers use."""

import json
import re
from datetime import UTC, datetime
from typing import Any, Literal

from groundwatch_monitor.model.turn import Unreadable

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC).timestamp()
DOWN = {"down", "thumbsdown", "thumbdown", "negative", "false", "👎", "dislike", "bad", "no", "downvote"}
UP = {"up", "thumbsup", "thumbup", "positive", "true", "👍", "like", "good", "yes", "upvote"}
WITHDRAWN = {"", "none", "null", "neutral", "withdrawn", "cleared"}
#: What languages and tables print for a missing id.
NO_ID = frozenset(
    {
        *("undefined", "null", "NULL", "None", "none", "nil", "<nil>", "NaN", "nan", "N/A", "n/a", "unknown"),
        *("[object Object]", "00000000-0000-0000-0000-000000000000"),
    }
)
MAX_TEXT_DEPTH = 50
# Separators, and the skin tones and variation selector that follow an emoji.
_DECORATION = re.compile("[\\s_:\\-\U0001f3fb-\U0001f3ff\ufe0f]")


def read_id(value: object) -> str | None:
    if isinstance(value, str):
        return value.strip() or None
    if value is None:
        return None
    if isinstance(value, int | float):
        return str(int(value) if value % 1 == 0 else value)
    raise Unreadable("bad_id", f"an id must be text or a number, not {_kind(value)}")


def read_conversation_id(value: object, turn_id: str) -> str:
    """A turn that names no conversation is one of its own."""
    name = value.strip() if isinstance(value, str) else read_id(value)  # spares every message a call
    return name if name and name not in NO_ID else turn_id


def read_time(value: object) -> float:
    """Seconds since the epoch. A time without a zone is in UTC."""
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            moment = datetime.fromisoformat(value.strip().removesuffix(" UTC"))
            seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        else:
            seconds = float(value)  # type: ignore[arg-type]
            while 1e11 < seconds < 1e20:  # milli-, micro- or nanoseconds
                seconds /= 1000
    except (TypeError, ValueError, OverflowError):
        seconds = 0
    if seconds < EARLIEST:
        raise Unreadable(
            "bad_timestamp",
            f"timestamp {str(value)[:40]!r} is not an ISO 8601 or epoch time since 2000, "
            "such as 2027-01-04T09:30:00Z",
        )
    return seconds


def read_rating(value: object, down_at_or_below: float | None) -> Literal["up", "down", "none"]:
    word = _DECORATION.sub("", str(value)).casefold()
    if word in DOWN:
        return "down"
    if word in UP:
        return "up"
    if word in WITHDRAWN:
        return "none"
    try:
        number = float(str(value))
    except ValueError:
        raise Unreadable("bad_rating", f'rating {str(value)[:40]!r} is neither "up" nor "down"') from None
    if down_at_or_below is not None:
        return "down" if number <= down_at_or_below else "up"
    if number in (-1, 1):
        return "down" if number < 0 else "up"
    raise Unreadable(
        "bad_rating",
        f"rating {number:g} is on a scale such as stars or 0/1; "
        "set feedback.down_at_or_below to the highest rating that means thumbs-down",
    )


def read_text(value: Any, field: str, depth: int = 0) -> str:
    """Plain text, a chat message, or a list of content blocks."""
    if depth > MAX_TEXT_DEPTH:
        raise Unreadable("too_large", f"{field} is nested over {MAX_TEXT_DEPTH} levels deep")
    match value:
        case str():
            return value
        case None:
            return ""
        case bool() | int() | float():
            return json.dumps(value)
        case list():
            # Blocks of one message continue each other; separate strings are separate lines.
            joiner = "" if all(isinstance(block, dict) and "citations" in block for block in value) else "\n"
            return joiner.join(filter(None, (read_text(block, field, depth + 1) for block in value)))
        case {"text": inner} | {"content": inner} if value.get("type") not in ("tool_result", "reasoning"):
            return read_text(inner, field, depth + 1)
        case {"type": str()}:  # an image, a tool call or thinking
            return ""
    raise Unreadable(f"bad_{field}", f"{field} is {_kind(value)} with no text in it; set mapping.{field}")


def read_tags(value: object) -> dict[str, str]:
    match value:
        case None | "":
            return {}
        case dict():
            return {
                name: tag if isinstance(tag, str) else json.dumps(tag, ensure_ascii=False)
                for name, tag in value.items()
                if tag not in (None, "")
            }
        case list():
            return {str(name): "true" for name in value if name not in (None, "")}
        case str():
            return read_tags([name.strip() for name in value.split(",")])
    raise Unreadable("bad_tags", f"tags must be an object or a list of strings, not {_kind(value)}")


def _kind(value: object) -> str:
    return (
        "an object" if isinstance(value, dict) else "a list" if isinstance(value, list) else "a single value"
    )


def read_flag(value: object, field: str, default: bool | None = None) -> bool:
    word = str(value).strip().casefold()
    if word in ("true", "yes", "y", "1", "1.0", "false", "no", "n", "0", "0.0"):
        return word[0] in "ty1"
    if word in ("none", "") and default is not None:
        return default
    found = "missing" if value is None else repr(str(value)[:40])
    raise Unreadable(f"bad_{field}", f"{field} must be true or false, and is {found}")
