"""Two weeks of the shop's conversations. Part-way, prompt v13 makes the assistant stray, and is rolled back."""

import random
import tomllib
from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any

from pydantic import BaseModel

DAYS = 14
CONVERSATIONS_A_DAY = 4_500
RELEASE = timedelta(days=9, hours=9)
ROLLBACK = timedelta(days=11, hours=1)
STRAY_SHARE = {"v12": 0.025, "v13": 0.5}
UNANSWERABLE = ["Do you sell kayaks?", "Are you hiring mechanics?", "Can I rent a tandem for a day?"]
REFUSAL = "I'm sorry, I couldn't find anything about that. Is there something else I can help with?"
COMPLAINTS = {
    "wrong": ["Your website says something else.", "The shop told me the opposite.", None],
    "incomplete": ["That is not what I asked.", None],
}


class Article(BaseModel):
    id: str
    text: str
    questions: list[str]
    faithful: list[str]
    stray: list[str]

    @property
    def topic(self) -> str:
        return self.id.partition("#")[0]

    def as_context(self) -> dict[str, str]:
        return {"id": self.id, "text": self.text}


def articles() -> list[Article]:
    shop = tomllib.loads(files("groundwatch.demo").joinpath("shop.toml").read_text(encoding="utf-8"))
    return [Article(**article) for article in shop["article"]]


def events(start: datetime, end: datetime) -> Iterator[dict[str, Any]]:
    """Turns and feedback from `start` on, the same on every run."""
    chance, shop = random.Random(7), articles()
    for number in range(CONVERSATIONS_A_DAY * (DAYS + 1)):
        elapsed = timedelta(days=number / CONVERSATIONS_A_DAY)
        version = "v13" if RELEASE <= elapsed < ROLLBACK else "v12"
        channel = chance.choice(["web", "web", "app"])
        for place in range(chance.choice([1, 1, 1, 1, 1, 2])):
            if (moment := start + elapsed + timedelta(seconds=40 * place)) >= end:
                return
            article = chance.choice(shop)
            neighbours = [other for other in shop if other.topic == article.topic and other is not article]
            retrieved = [article, chance.choice(neighbours)]
            strays = chance.random() < STRAY_SHARE[version]
            question, answer = (
                chance.choice(article.questions),
                chance.choice(article.stray if strays else article.faithful),
            )
            if chance.random() < 0.04:
                question, answer, strays = chance.choice(UNANSWERABLE), REFUSAL, False
            turn_id = f"demo-{number}-{place}"
            yield {
                "id": turn_id,
                "conversation_id": f"demo-{number}",
                "timestamp": moment.isoformat(timespec="seconds"),
                "question": question,
                "answer": answer,
                "contexts": [passage.as_context() for passage in retrieved],
                "tags": {"topic": article.topic, "prompt_version": version, "channel": channel},
            }
            if chance.random() < (0.012 if strays else 0.0004):
                category = "wrong" if strays else "incomplete"
                yield {
                    "turn_id": turn_id,
                    "rating": "down",
                    "category": category,
                    "comment": chance.choice(COMPLAINTS[category]),
                    "timestamp": (moment + timedelta(minutes=2)).isoformat(timespec="seconds"),
                }
