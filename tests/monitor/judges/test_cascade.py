from collections import Counter

import pytest

from groundwatch_monitor.judges.cascade import CascadeJudge
from groundwatch_monitor.model.errors import JudgeUnavailable
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Turn


class Fixed:
    name, concurrency, down = "fixed", 1, False

    def __init__(self, verdict_of):
        self.verdict_of = verdict_of

    def score(self, turns):
        if self.down:
            raise JudgeUnavailable("down")
        return [
            Score(id=turn.id, status="scored", judge=self.name, **self.verdict_of(turn)) for turn in turns
        ]


def turns(risk, count=1):
    return [
        Turn(id=str(number), conversation_id="c", answer=str(risk), contexts=[]) for number in range(count)
    ]


@pytest.fixture
def strict():
    return Fixed(lambda turn: {"faithfulness": 0.5})


def cascade(llm, audit_share):
    return CascadeJudge(
        Fixed(lambda turn: {"faithfulness": 1, "risk": float(turn.answer)}), llm, 0.2, audit_share
    )


def test_risky_answers_go_to_the_llm(strict):
    scores = cascade(strict, 0).score(turns(0.1) + turns(0.2))
    assert [(score.route, score.faithfulness) for score in scores] == [("local", 1), ("llm", 0.5)]


def test_a_twentieth_of_settled_answers_is_audited(strict):
    routes = Counter(score.route for score in cascade(strict, 0.05).score(turns(0.1, 4000)))
    assert set(routes) == {"local", "audit_disagreed"}
    assert 160 < routes["audit_disagreed"] < 240


def test_nothing_is_settled_while_the_llm_is_down(strict):
    judge = cascade(strict, 0)
    strict.down = True
    for risk in (0.9, 0.1):
        with pytest.raises(JudgeUnavailable):
            judge.score(turns(risk))
    strict.down = False
    assert judge.score(turns(0.1))[0].route == "local"
