"""Finds the claims of turns, and the evidence to read each against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from monitor.events.model import Turn
from monitor.judges.local.evidence import (
    PREMISE_BUDGET,
    SMALL_PREMISE,
    Clause,
    Evidence,
    Sentence,
    clauses,
    coverage,
    extended,
    premise,
    weighted_terms,
)
from monitor.judges.local.model.reader import Pair, Reader, unit_rows
from monitor.judges.local.parameters import Linear
from monitor.judges.local.text.claims import Statement, split_claims, without_framing
from monitor.judges.local.text.words import CONTRAST, length_in_words, words

# A statement that is this much in the contexts' words, or this long, is no pleasantry.
_ON_TOPIC = 0.7
_LONGEST_CHATTER = 35
# Under this overlap, evidence is also sought by meaning: the answer may be in another language.
_LITTLE_OVERLAP = 0.5


@dataclass
class Candidate:
    """A claim that has its evidence, and no verdict yet."""

    statement: Statement
    #: Best first. Empty only when the contexts are.
    chosen: list[Sentence]

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses(self.statement.text)

    @cached_property
    def terms(self) -> dict[str, float]:
        return weighted_terms(self.clauses)

    @property
    def pair(self) -> Pair:
        return Pair(premise(self.chosen), self.statement.hypothesis)


@dataclass(frozen=True)
class Examination:
    turn: Turn
    evidence: Evidence
    candidates: list[Candidate]


def examine(turns: Sequence[Turn], reader: Reader, chatter: Linear) -> list[Examination]:
    evidence = [Evidence(turn.contexts or []) for turn in turns]
    statements = [split_claims(turn.answer, turn.question) for turn in turns]
    doubtful = [
        {part for statement in found for part in _possible_chatter(statement, turn, known)}
        for turn, found, known in zip(turns, statements, evidence, strict=True)
    ]
    parts = sorted(set().union(*doubtful))
    idle = {part for part, vector in zip(parts, reader.embed(parts), strict=True) if chatter(vector) > 0}
    examinations = []
    for turn, found, known, own in zip(turns, statements, evidence, doubtful, strict=True):
        claims = [claim for statement in found if (claim := _without_chatter(statement, own & idle))]
        examinations.append(gather_evidence(turn, claims, known, reader))
    return examinations


def gather_evidence(turn: Turn, claims: list[Statement], evidence: Evidence, reader: Reader) -> Examination:
    candidates = [Candidate(claim, []) for claim in claims]
    asked = weighted_terms(clauses(turn.question[-500:]))
    wording = {word.stem: word.weight for claim in claims for word in words(claim.text) if not word.is_number}
    paraphrased = coverage(wording, evidence.index) < _LITTLE_OVERLAP
    vague = []
    for candidate in candidates:
        terms = weighted_terms(clauses(candidate.statement.lead)) | candidate.terms
        candidate.chosen = evidence.select(terms, asked)
        found = coverage(terms, {term for sentence in candidate.chosen for term in sentence.terms})
        if found < _LITTLE_OVERLAP:
            if evidence.length <= SMALL_PREMISE:
                candidate.chosen = extended(candidate.chosen, evidence.sentences, SMALL_PREMISE)
            elif paraphrased or not candidate.chosen:
                vague.append(candidate)
            else:
                candidate.chosen = extended(candidate.chosen, evidence.shortlist(terms), SMALL_PREMISE)
    if vague:
        _add_closest_in_meaning(vague, evidence, reader)
    return Examination(turn, evidence, candidates)


def _add_closest_in_meaning(candidates: list[Candidate], evidence: Evidence, reader: Reader) -> None:
    sentences = np.stack(reader.embed([sentence.text for sentence in evidence.sentences]))
    claims = np.stack(reader.embed([candidate.statement.hypothesis for candidate in candidates]))
    centre = sentences.mean(0)
    sentences = unit_rows(sentences - centre)
    for candidate, claim in zip(candidates, claims, strict=True):
        order = np.argsort(-np.einsum("sd,d->s", sentences, claim - centre))
        closest = [evidence.sentences[index] for index in order[:3]]
        candidate.chosen = extended([], [closest[0], *candidate.chosen[:2], *closest[1:]], PREMISE_BUDGET)


def _possible_chatter(statement: Statement, turn: Turn, evidence: Evidence) -> list[str]:
    """The parts of a statement that the model should tell from claims."""
    if statement.reply or statement.role in ("row", "code"):
        return []
    parts = []
    for part in CONTRAST.split(statement.text):
        found = words(part)
        # "I have no figure for 2024" repeats the question's number. Any other number asserts something.
        asserts = any(word.is_number and word.stem not in turn.question for word in found)
        on_topic = coverage({word.stem: word.weight for word in found}, evidence.index) >= _ON_TOPIC
        if found and not on_topic and not asserts and length_in_words(part) <= _LONGEST_CHATTER:
            parts.append(part)
    return parts


def _without_chatter(statement: Statement, chatter: set[str]) -> Statement | None:
    """Of "I couldn't find it, but it is free", the guess is left."""
    parts = [part for part in CONTRAST.split(statement.text) if words(part)]
    kept = [part for part in parts if part not in chatter]
    if len(kept) == len(parts):
        return statement
    return replace(statement, text=without_framing(", ".join(kept)) or statement.text) if kept else None
