"""Two weeks of the shop's conversations. Part-way, prompt v13 makes the assistant stray, and is rolled back."""

import random
import re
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
#: How often an answer has no fault, one, or two.
FAULTS = {"v12": (0.84, 0.14, 0.02), "v13": (0.3, 0.2, 0.5)}
UNANSWERABLE = ["Do you sell kayaks?", "Are you hiring mechanics?", "Can I rent a tandem for a day?"]
REFUSAL = "I'm sorry, I couldn't find anything about that. Is there something else I can help with?"
COMPLAINTS = {
    "wrong": ["Your website says something else.", "The shop told me the opposite.", None],
    "incomplete": ["That is not what I asked.", None],
}
_CHOICE = re.compile(r"\{(.*?)\|(.*?)\}")


class Article(BaseModel):
    id: str
    text: str
    questions: list[str]
    answer: str

    @property
    def topic(self) -> str:
        return self.id.partition("#")[0]

    def answered(self, faults: int) -> str:
        wordings = iter([2] * faults)
        return _CHOICE.sub(lambda choice: choice[next(wordings, 1)], self.answer)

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
            retrieved = [
                article,
                next(one for one in shop if one.topic == article.topic and one is not article),
            ]
            (faults,) = chance.choices(range(3), FAULTS[version])
            question, answer = article.questions[0], article.answered(faults)
            if chance.random() < 0.04:
                question, answer, faults = chance.choice(UNANSWERABLE), REFUSAL, 0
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
            if chance.random() < (0.0004, 0.002, 0.012)[faults]:
                category = "wrong" if faults else "incomplete"
                yield {
                    "turn_id": turn_id,
                    "rating": "down",
                    "category": category,
                    "comment": chance.choice(COMPLAINTS[category]),
                    "timestamp": (moment + timedelta(minutes=2)).isoformat(timespec="seconds"),
                }
