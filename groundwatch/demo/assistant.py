"""The shop's assistant, for the demo's two benchmark runs. The second week's index has lost three articles."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from groundwatch.demo.traffic import REFUSAL, UNANSWERABLE, Article, articles
from groundwatch_monitor.benchmark.alerting import review_run
from groundwatch_monitor.benchmark.assistants import CallableAssistant
from groundwatch_monitor.benchmark.graders import EntailmentGrader
from groundwatch_monitor.benchmark.runner import Runner
from groundwatch_monitor.golden.sets import LATEST, freeze, golden_set, import_questions
from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.question import GoldenQuestion
from groundwatch_monitor.project.operations import Caller
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schema import AssistantSettings

LOST = ("billing#invoice", "billing#instalments", "billing#gift-cards")


@dataclass
class _FixedClock:
    moment: datetime

    def now(self) -> datetime:
        return self.moment


def run_benchmarks(project: Project, call: Caller, judge: Judge) -> None:
    shop = articles()
    import_questions(project.store, project.clock, _golden_questions(shop))
    freeze(project.store, project.clock)
    for days_ago, index in ((7, shop), (0, [article for article in shop if article.id not in LOST])):
        clock = _FixedClock(project.calendar.start_of(project.today() - timedelta(days=days_ago)))
        settings = AssistantSettings(labels={"index": f"{len(index)} articles", "prompt": "v12"})
        assistant = CallableAssistant(settings, partial(_answer, index))
        runner = Runner(
            call,
            clock,
            settings,
            assistant,
            (judge, EntailmentGrader(judge)),
            Masker(project.settings),
        )
        review_run(
            project, runner.run(golden_set(project.store, LATEST), scheduled=True).run_id, notify=False
        )


def _golden_questions(shop: list[Article]) -> list[GoldenQuestion]:
    answerable = [
        GoldenQuestion(
            id=f"{article.id}-{number}",
            question=question,
            relevant_ids=[article.id],
            reference_answer=f"{article.text.partition('. ')[0]}.",
            tags={"topic": article.topic},
        )
        for article in shop
        for number, question in enumerate(article.questions, 1)
    ]
    others = [
        GoldenQuestion(id=f"other-{number}", question=text, answerable=False)
        for number, text in enumerate(UNANSWERABLE, 1)
    ]
    return answerable + others


def _answer(index: list[Article], question: str) -> dict[str, object]:
    """Retrieves by the words that the question shares with an article and its example questions."""

    def match(article: Article) -> float:
        known = set(re.findall(r"\w+", " ".join([article.text, *article.questions]).lower()))
        asked = re.findall(r"\w{3,}", question.lower())
        return sum(word in known for word in asked) / len(asked)

    retrieved = sorted(index, key=match, reverse=True)[:3]
    answer = retrieved[0].answered(faults=0) if match(retrieved[0]) > 0.8 else REFUSAL
    return {"answer": answer, "contexts": [article.as_context() for article in retrieved]}
