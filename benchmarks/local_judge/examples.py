"""Labelled answers as sequences to fit on, made by the judge's own splitting, choosing and marking."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from benchmarks.local_judge.alterations import ALTERATIONS, altered, without_support
from benchmarks.local_judge.corpus import Written, written_answers, written_sentences
from benchmarks.local_judge.labelled import Labelled, Span, ragtruth
from groundwatch_monitor.judges.grounds import Grounds
from groundwatch_monitor.judges.local.evidence import Evidence
from groundwatch_monitor.judges.local.model.marks import MarkedTokens
from groundwatch_monitor.judges.local.model.parameters import Floats
from groundwatch_monitor.judges.local.model.vocabulary import Vocabulary
from groundwatch_monitor.judges.local.pairing import Pair, pair_up, statement_alone
from groundwatch_monitor.judges.local.text.segment import Segment
from groundwatch_monitor.judges.local.text.statements import split_statements

# Half of the corpus's examples are false, and few real claims are. The fit is told by how many log-odds,
# so that it does not learn to distrust the corpus's style.
CORPUS_EXCESS = 1.2
# Files of short answers whose twins differ by a word.
_MINIMAL_PAIRS, _MINIMAL_PAIR_EXCESS = "pairs-", 0.3
_REVISITED, _SENTENCES_REVISITED = 0.09, 500
_ALTERED_PER_KIND = 90
_WITHOUT_SUPPORT = 220
# Claims that copy the evidence, or have nothing in common with it, teach little, so fewer of them are kept.
_COPIED, _UNRELATED = 0.93, 0.5


@dataclass(frozen=True)
class Example:
    tokens: MarkedTokens
    #: Exactly one of these two is set: the first for a statement alone, the second for one with its evidence.
    is_claim: bool | None = None
    unsupported: bool | None = None
    contradicted: bool = False
    #: For each token of the claim, whether it is in a fault.
    faulty_tokens: Floats | None = None
    excess: float = 0.0


def is_no_claim(row: Labelled, statement: Segment) -> bool:
    marked = {
        place for span in row.spans if span.label == "not_a_claim" for place in range(span.start, span.end)
    }
    letters = [place for place in range(statement.start, statement.end) if row.turn.answer[place].isalnum()]
    return marked.issuperset(letters)


class Examples:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._chance = random.Random(0)

    def for_first_stage(self, data: Path) -> list[Example]:
        written, by_people = _natural_answers(data), ragtruth(data, "fit")
        examples = self._of_answers(written, by_people)
        examples += [
            self._alone(Segment(0, len(text), text), claim) for text, claim in written_sentences("fit")
        ]
        for rows in ([answer.good for answer in written], [row for row in by_people if row.faithful]):
            examples += self._by_script(rows)
        return examples

    def for_second_stage(self, data: Path) -> list[Example]:
        """All minimal pairs, among a sample of the first stage's answers so that those are not forgotten."""
        self._chance.seed(1)
        written, by_people = (
            self._chance.sample(rows, int(len(rows) * _REVISITED))
            for rows in (_natural_answers(data), ragtruth(data, "fit"))
        )
        examples = self._of_answers(written, by_people)
        sentences = self._chance.sample(list(written_sentences("fit")), _SENTENCES_REVISITED)
        examples += [self._alone(Segment(0, len(text), text), claim) for text, claim in sentences]
        for answer in written_answers("fit", data):
            if answer.domain.startswith(_MINIMAL_PAIRS):
                examples += self._of_minimal_pair(answer)
        return examples

    def _of_answers(self, written: list[Written], by_people: list[Labelled]) -> list[Example]:
        examples = [example for answer in written for example in self._of_written(answer)]
        return examples + [example for row in by_people for example in self._of_ragtruth(row)]

    def _of_minimal_pair(self, answer: Written) -> Iterator[Example]:
        for row in (answer.good, *answer.twins):
            for pair in self._pairs(row) if row.faithful else self._faulty_pairs(row):
                is_claim = not is_no_claim(row, pair.statement)
                if is_claim:
                    yield self._example(row, pair, _MINIMAL_PAIR_EXCESS)
                if not is_claim or "disguises" in answer.domain or self._chance.random() < 0.3:
                    yield self._alone(pair.statement, is_claim)

    def _of_written(self, answer: Written) -> Iterator[Example]:
        good, draw = answer.good, self._chance.random
        for pair in self._pairs(good):
            is_claim = not is_no_claim(good, pair.statement)
            if not is_claim or draw() < 0.25:
                yield self._alone(pair.statement, is_claim)
            # Some of what is no claim will pass for one, and must then not be flagged.
            if draw() < (0.15 if not is_claim else 0.55 if pair.coverage > _COPIED else 0.9):
                yield self._example(good, pair, CORPUS_EXCESS)
        for twin in answer.twins:
            for pair in self._faulty_pairs(twin):
                if pair.coverage > _UNRELATED or draw() < 0.5:
                    yield self._example(twin, pair, CORPUS_EXCESS)
                if pair.coverage <= _UNRELATED or draw() < 0.15:
                    yield self._alone(pair.statement, True)

    def _of_ragtruth(self, row: Labelled) -> Iterator[Example]:
        for pair in self._pairs(row):
            example = self._example(row, pair, 0.0)
            if example.unsupported or self._chance.random() < (0.15 if pair.coverage > _COPIED else 0.45):
                yield example

    def _by_script(self, faithful: list[Labelled]) -> Iterator[Example]:
        for kind in ALTERATIONS:
            rows = [twin for row in faithful if (twin := altered(row, kind, self._chance))]
            for row in self._chance.sample(rows, min(len(rows), _ALTERED_PER_KIND)):
                yield from (self._example(row, pair, CORPUS_EXCESS) for pair in self._faulty_pairs(row))
        for row in self._chance.sample(faithful, _WITHOUT_SUPPORT):
            if pairs := [
                one for one in self._pairs(row) if one.coverage > 0.75 and len(one.statement.text) > 40
            ]:
                before = self._chance.choice(pairs)
                stripped = without_support(row, before)
                # Where much still matches, another sentence may say the same.
                for pair in self._faulty_pairs(stripped):
                    if pair.sources and pair.coverage < before.coverage - 0.3:
                        yield replace(self._example(stripped, pair, CORPUS_EXCESS), faulty_tokens=None)

    def _pairs(self, row: Labelled) -> list[Pair]:
        turn, grounds = row.turn, Grounds()
        statements = split_statements(grounds.visible_answer(turn), turn.question)
        evidence = Evidence(
            grounds.evidence(turn), [statement.text for statement in statements], self._vocabulary
        )
        return pair_up(turn, statements, evidence, self._vocabulary)

    def _faulty_pairs(self, row: Labelled) -> list[Pair]:
        return [pair for pair in self._pairs(row) if _faults(row, pair.statement)]

    def _alone(self, statement: Segment, is_claim: bool) -> Example:
        return Example(statement_alone(statement, self._vocabulary), is_claim=is_claim)

    def _example(self, row: Labelled, pair: Pair, excess: float) -> Example:
        statement = pair.statement
        faults = _faults(row, statement)
        tokens = self._vocabulary.tokens(statement.text)
        faulty = np.zeros(len(tokens), np.float32)
        if faults:
            written = row.turn.answer[statement.start : statement.end]
            for block in SequenceMatcher(None, written, tokens.text, autojunk=False).get_matching_blocks():
                for fault in faults:
                    start = max(fault.start - statement.start - block.a, 0)
                    end = min(fault.end - statement.start - block.a, block.size)
                    if start < end:
                        faulty[tokens.within(block.b + start, block.b + end)] = 1
        return Example(
            pair.tokens,
            unsupported=bool(faults),
            contradicted=any(fault.label == "contradicted" for fault in faults),
            faulty_tokens=faulty if faulty.any() or not faults else None,
            excess=excess,
        )


def _natural_answers(data: Path) -> list[Written]:
    return [answer for answer in written_answers("fit", data) if not answer.domain.startswith(_MINIMAL_PAIRS)]


def _faults(row: Labelled, statement: Segment) -> list[Span]:
    """A fault that reaches into a statement with nothing but spaces or markup is its neighbour's."""
    return [
        fault
        for fault in row.faults(statement.start, statement.end)
        if statement.start < fault.start < fault.end <= statement.end
        or fault.start == fault.end != statement.start
        or any(
            map(
                str.isalnum,
                row.turn.answer[max(fault.start, statement.start) : min(fault.end, statement.end)],
            )
        )
    ]
