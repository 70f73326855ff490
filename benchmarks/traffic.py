"""Seeded synthetic traffic. The loopback LLM scores it by construction, so it shows nothing about accuracy."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from groundwatch.demo.traffic import articles

_FACTS = [f"{sentence.rstrip('.')}." for article in articles() for sentence in article.text.split(". ")]
_FACTS = [fact for fact in _FACTS if fact.count(".") == 1]
INVENTED = "Every order earns a voucher."


def midnight(days_ago: int) -> datetime:
    return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=days_ago)


def turns(
    count: int, passages: int = 5, seed: int = 0, bad_on_last_day: float = 0.03
) -> Iterator[dict[str, Any]]:
    """Over the last three whole days, two turns a conversation. Five passages make a turn of about 4 KB."""
    chance, start = Random(seed), midnight(3)
    texts = [" ".join(chance.sample(_FACTS, 13)) for _ in range(2_000)]
    for number in range(count):
        chosen = [chance.randrange(len(texts)) for _ in range(passages)]
        is_bad = chance.random() < (bad_on_last_day if 3 * number >= 2 * count else 0.03)
        yield {
            "id": f"turn-{seed}-{number}",
            "conversation_id": f"chat-{seed}-{number // 2}",
            "timestamp": (start + timedelta(days=3 * number / count)).isoformat(timespec="milliseconds"),
            "question": f"What should I know about offer {chance.randrange(5_000)}?",
            "answer": texts[chosen[0]].split(". ")[0] + ". " + (INVENTED if is_bad else ""),
            "contexts": [{"id": f"article-{each}", "text": texts[each]} for each in chosen],
            "tags": {"topic": f"topic-{chance.randrange(8)}", "prompt_version": "v12"},
        }


def with_feedback(events: Iterator[dict[str, Any]], share: float) -> Iterator[dict[str, Any]]:
    """Thumbs-downs that come early, late, twice or are withdrawn; and a few messages that cannot be read."""
    chance, due = Random(1), {}
    for number, event in enumerate(events):
        if chance.random() < share:
            down = {
                "turn_id": event["id"],
                "rating": "down",
                "comment": "Wrong",
                "timestamp": event["timestamp"],
            }
            later = (datetime.fromisoformat(event["timestamp"]) + timedelta(minutes=1)).isoformat()
            kinds = {
                "late": [down],
                "twice": [down, down],
                "withdrawn": [down, down | {"rating": "up", "timestamp": later}],
            }
            kinds |= {
                "early": [],
                "unmatched": [down | {"turn_id": f"never-{number}"}],
                "junk": [{"id": f"junk-{number}"}],
            }
            kind = chance.choice(list(kinds))
            if kind == "early":
                yield down
            for rating in kinds[kind]:
                due.setdefault(number + chance.randrange(1, 3_000), []).append(rating)
        yield event
        yield from due.pop(number, [])
    yield from (rating for ratings in due.values() for rating in ratings)


def as_lines(events: Iterator[dict[str, Any]]) -> Iterator[str]:
    return (json.dumps(event) + "\n" for event in events)
