"""The project's own model-written, model-labelled answers. docs/training.md gives their format."""

import re
import tomllib
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.local_judge.labelled import Label, Labelled, Part, Span, make_turn, read_rows
from groundwatch_monitor.model.turn import Turn

_HERE = Path(__file__).parent
_MARK = re.compile(r"<([ncf])>(.*?)</\1>", re.DOTALL)
_LABELS: dict[str, Label] = {"n": "not_a_claim", "c": "contradicted", "f": "not_found"}
# Whole files are held out, and with them their documents and system prompts.
_HELD_OUT: dict[str, Part] = {
    **dict.fromkeys(("given-conversations-6", "given-searches-7", "home-energy", "tenancy-law"), "tune"),
    **dict.fromkeys(("sdk-docs", "geography-articles", "food-delivery"), "tune"),
    **dict.fromkeys(
        ("given-conversations-7", "given-searches-8", "hotel-booking", "insurance-policies"), "test"
    ),
    **dict.fromkeys(
        ("it-helpdesk", "university-admissions", "news-articles", "one-liners-2", "support-2"), "test"
    ),
}


@dataclass(frozen=True)
class Written:
    """A faithful answer whose marks say how to make it unfaithful."""

    turn: Turn
    domain: str

    @property
    def good(self) -> Labelled:
        return self._with_faults(())

    @property
    def twins(self) -> list[Labelled]:
        """One for each fault."""
        return [self._with_faults([start]) for start in self._fault_starts]

    @property
    def bad(self) -> Labelled:
        """With all of its faults at once."""
        return self._with_faults(self._fault_starts)

    @property
    def _fault_starts(self) -> list[int]:
        return [mark.start() for mark in _MARK.finditer(self.turn.answer) if mark[1] != "n"]

    def _with_faults(self, starts: Container[int]) -> Labelled:
        marked, answer, spans, position = self.turn.answer, "", [], 0
        for mark in _MARK.finditer(marked):
            answer += marked[position : mark.start()]
            right, _, wrong = mark[2].partition("~>")
            text = wrong if mark.start() in starts else right
            if mark[1] == "n" or mark.start() in starts:
                spans.append(Span(len(answer), len(answer) + len(text), _LABELS[mark[1]]))
            answer += text
            position = mark.end()
        turn = self.turn.model_copy(update={"answer": answer + marked[position:]})
        row = Labelled(turn, "corpus", self.domain, True, spans)
        return replace(row, faithful=all(span.label == "not_a_claim" for span in spans))


def written_answers(part: Part, data: Path | None) -> list[Written]:
    """Without the folder of public data, the answers to its questions are left out."""
    given = {row["id"]: row for row in read_rows(data, "questions")} if data else {}
    answers: list[Written] = []
    for domain, content in _files("corpus", part):
        for scene in content["scenes"]:
            if source := given.get(scene["passages"]) if "passages" in scene else scene:
                for answer in scene["answers"]:
                    answers.append(Written(_turn(f"{domain}-{len(answers)}", source, answer), domain))
    return answers


def written_sentences(part: Part) -> Iterator[tuple[str, bool]]:
    """Single sentences, and whether each is a claim."""
    for _, content in _files("sentences", part):
        yield from ((line, False) for line in content["not_claims"].splitlines() if line)
        yield from ((line, True) for line in content["claims"].splitlines() if line)


def _files(folder: str, part: Part) -> Iterator[tuple[str, dict[str, Any]]]:
    for path in sorted((_HERE / folder).glob("*.toml")):
        if _HELD_OUT.get(path.stem, "fit") == part:
            yield path.stem, tomllib.loads(path.read_text(encoding="utf-8"))


def _turn(name: str, scene: dict[str, Any], answer: dict[str, Any]) -> Turn:
    history = [{"role": "system", "content": scene["system"]}] if "system" in scene else []
    history += [
        {"role": "assistant" if position % 2 else "user", "content": content}
        for position, content in enumerate(answer.get("history", []))
    ]
    question = answer.get("question", scene.get("question"))
    return make_turn(name, question, answer["answer"], scene["contexts"], history)
