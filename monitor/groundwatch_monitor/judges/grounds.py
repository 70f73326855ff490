"""What every judge counts as evidence, and which parts of an answer it does not read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from xxhash import xxh3_64_hexdigest

from groundwatch_monitor.model.turn import Context, Message, Turn
from groundwatch_monitor.text.quotes import locate_all

_SYSTEM_ROLES = ("system", "developer")
_ASSISTANT_ROLES = ("assistant", "ai", "bot", "agent", "model")
_TAG = "think|thinking|thought|reasoning|scratchpad"
# A reply that is cut off never closes the block. A tag in backticks is only talked about.
_REASONING = re.compile(rf"(?<!`)<({_TAG})>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_FIRST_TAG = re.compile(rf"(?<!`)<(/?)(?:{_TAG})>", re.IGNORECASE)


@dataclass(frozen=True)
class Grounds:
    """The `judge.facts` and `judge.ignore` settings, and the rules that go with them."""

    facts: Sequence[str] = ()
    ignore: Sequence[str] = ()

    @property
    def name_suffix(self) -> str:
        """Both settings change scores, so they are part of a judge's name."""
        if not self.facts and not self.ignore:
            return ""
        return f"+g{xxh3_64_hexdigest(repr([list(self.facts), sorted(self.ignore)]).encode())[:6]}"

    def evidence(self, turn: Turn) -> list[Context]:
        system = [message.content for message in turn.history if message.role.lower() in _SYSTEM_ROLES]
        return [
            *(turn.contexts or []),
            *(Context(id="system", text=text) for text in dict.fromkeys(system)),
            *([Context(id="facts", text="\n\n".join(self.facts))] if self.facts else []),
        ]

    def visible_answer(self, turn: Turn) -> str:
        """The answer with spaces in place of hidden reasoning and boilerplate, so that positions hold."""
        answer = turn.answer
        spans = [match.span() for match in _REASONING.finditer(answer)]
        if (first := _FIRST_TAG.search(answer)) and first[1]:  # some chat templates open the block themselves
            spans.append((0, first.end()))
        spans += [span for boilerplate in self.ignore for span in locate_all(boilerplate, answer)]
        characters = list(answer)
        for start, end in spans:
            characters[start:end] = " " * (end - start)
        return "".join(characters)


def earlier_messages(turn: Turn) -> list[Message]:
    """The conversation before this turn. Some producers end the history with this very question and answer."""
    is_own = [message.content for message in turn.history[-2:]] == [turn.question, turn.answer]
    history = turn.history[:-2] if is_own else turn.history
    return [message for message in history if message.role.lower() not in _SYSTEM_ROLES]


def earlier_answers(turn: Turn) -> list[Context]:
    said = [message for message in earlier_messages(turn) if message.role.lower() in _ASSISTANT_ROLES]
    return [Context(id="history", text=message.content) for message in said]
