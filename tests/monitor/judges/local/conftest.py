import pytest

from groundwatch_monitor.judges.local import LocalJudge
from groundwatch_monitor.model.turn import Context, Message, Turn
from groundwatch_monitor.settings.schema import JudgeSettings


@pytest.fixture(scope="session")
def judge():
    return LocalJudge(JudgeSettings())


@pytest.fixture(scope="session")
def make_turn():
    def make(answer, contexts, question="", history=()):
        return Turn(
            id="t",
            conversation_id="c",
            question=question,
            answer=answer,
            contexts=contexts and [Context(id=str(n), text=text) for n, text in enumerate(contexts, 1)],
            history=[Message(**message) for message in history],
        )

    return make
