import pytest

from groundwatch_monitor.judges.grounds import Grounds
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.settings.load import load_settings


@pytest.mark.parametrize(
    ("answer", "left"),
    [
        ("<think>\nA guess.\n</think>\nIt is free.", "It is free."),
        ("<THINKING>One.</THINKING> It is <reasoning>two</reasoning> free.", "It is free."),
        ("The template opened it.</think>It is free.", "It is free."),
        ("It is free. <think>Cut off", "It is free."),
        ("It’s  not advice. It is free. It's not\nadvice.", "It is free."),
        ("Use the `<think>` tag. It is free.", "Use the `<think>` tag. It is free."),
    ],
)
def test_reasoning_and_boilerplate_are_blanked_in_place(answer, left):
    visible = Grounds(ignore=["It's not advice."]).visible_answer(
        Turn(id="a", conversation_id="a", answer=answer)
    )

    assert " ".join(visible.split()) == left
    assert visible.index("free") == answer.index("free")


def test_facts_from_the_environment_are_one_to_a_line(monkeypatch):
    monkeypatch.setenv("GROUNDWATCH_JUDGE_FACTS", "Open 9 to 5, Monday to Friday.\nTea is free.")

    assert load_settings(None).judge.facts == ("Open 9 to 5, Monday to Friday.", "Tea is free.")
