"""Finds the claims of turns, and the evidence to read each against."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from groundwatch_monitor.judges.local.chatter import without_chatter
from groundwatch_monitor.judges.local.evidence import (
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
from groundwatch_monitor.judges.local.model.reader import Pair, Reader, Reading, unit_rows
from groundwatch_monitor.judges.local.parameters import Linear
from groundwatch_monitor.judges.local.text.claims import Statement, split_claims
from groundwatch_monitor.judges.local.text.copying import is_copy
from groundwatch_monitor.judges.local.text.words import length_in_words, words
from groundwatch_monitor.model.turn import Turn

BRIEF_WORDS = 70
_SHORTEST_COPY = 4
# Under this overlap, evidence is also sought by meaning: the answer may be in another language.
_LITTLE_OVERLAP = 0.5


@dataclass
class Candidate:
    """A claim that has its evidence, and no verdict yet."""

    statement: Statement
    evidence: Evidence
    #: The terms of the question.
    asked: dict[str, float]
    #: Whether its answer is short. One verdict can then put the answer under 0.7, and more care costs little.
    brief: bool
    #: Best first. Empty only when the contexts are.
    chosen: list[Sentence] = field(default_factory=list)

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses(self.statement.text)

    @cached_property
    def terms(self) -> dict[str, float]:
        return weighted_terms(self.clauses)

    @cached_property
    def wording(self) -> dict[str, float]:
        """The words of its hypothesis, without the numbers."""
        return {word.stem: word.weight for word in words(self.statement.hypothesis) if not word.is_number}

    @cached_property
    def chosen_terms(self) -> frozenset[str]:
        return frozenset(term for sentence in self.chosen for term in sentence.terms)

    @cached_property
    def is_copied(self) -> bool:
        """Whether it repeats a stretch of one sentence, and can do without the model."""
        needs_more = self.brief or self.statement.lead or self.statement.reply
        if needs_more or sum(self.terms.values()) < _SHORTEST_COPY:
            return False
        return any(
            not sentence.fact and is_copy(self.statement.text, sentence.text) for sentence in self.chosen
        )

    @cached_property
    def pairs(self) -> dict[str, Pair]:
        """What the model is to read. In a brief answer, a claim gets closer looks too."""
        if not self.chosen or self.is_copied:
            return {}
        pairs = {"whole": Pair(premise(self.chosen), self.statement.hypothesis)}
        if self.brief and len(self.chosen) > 1:
            # Neighbouring sentences can lend a claim their number, or their "not".
            closest = max(self.chosen, key=lambda sentence: round(coverage(self.wording, sentence.terms), 1))
            pairs["narrow"] = Pair(premise([closest]), self.statement.hypothesis)
        if self.brief and len(self.clauses) > 1:
            # The model overlooks a short invention at the end of a long truth.
            tail = self.clauses[-1]
            terms = weighted_terms([tail])
            if sum(terms.values()) >= 1 and coverage(terms, self.chosen_terms) < _LITTLE_OVERLAP:
                pairs["tail"] = Pair(premise(self.chosen), tail.text)
        return pairs


@dataclass(frozen=True)
class Examination:
    turn: Turn
    evidence: Evidence
    candidates: list[Candidate]


def examine(turns: Sequence[Turn], reader: Reader, chatter: Linear) -> list[Examination]:
    evidence = [Evidence(turn.contexts or []) for turn in turns]
    statements = [split_claims(turn.answer, turn.question) for turn in turns]
    claims = without_chatter(statements, turns, evidence, reader, chatter)
    return [gather_evidence(*parts, reader) for parts in zip(turns, claims, evidence, strict=True)]


def gather_evidence(turn: Turn, claims: list[Statement], evidence: Evidence, reader: Reader) -> Examination:
    asked = weighted_terms(clauses(turn.question[-500:]))
    brief = sum(length_in_words(claim.text) for claim in claims) <= BRIEF_WORDS
    candidates = [Candidate(claim, evidence, asked, brief) for claim in claims]
    wording = {stem: weight for candidate in candidates for stem, weight in candidate.wording.items()}
    # A long answer in the contexts' language has enough of their words, however much it makes up.
    reworded = coverage(wording, evidence.index) < _LITTLE_OVERLAP / (1 if brief else 1.5)
    vague = []
    for candidate in candidates if evidence.sentences else []:
        terms = weighted_terms(clauses(candidate.statement.lead)) | candidate.terms
        candidate.chosen = evidence.select(terms, asked)
        if (
            coverage(terms, {term for sentence in candidate.chosen for term in sentence.terms})
            < _LITTLE_OVERLAP
        ):
            if reworded or (brief and not candidate.chosen):
                vague.append(candidate)
            else:
                candidate.chosen = extended(
                    candidate.chosen, evidence.shortlist(terms) or evidence.sentences, SMALL_PREMISE
                )
    if vague:
        _add_closest_in_meaning(vague, evidence, reader)
    return Examination(turn, evidence, candidates)


def read_claims(candidates: Sequence[Candidate], reader: Reader) -> list[dict[str, Reading]]:
    """For each candidate, the model's reading of each of its pairs."""
    readings = iter(reader.read([pair for candidate in candidates for pair in candidate.pairs.values()]))
    return [{look: next(readings) for look in candidate.pairs} for candidate in candidates]


def _add_closest_in_meaning(candidates: list[Candidate], evidence: Evidence, reader: Reader) -> None:
    sentences = np.stack(reader.embed([sentence.text for sentence in evidence.sentences]))
    claims = np.stack(reader.embed([candidate.statement.hypothesis for candidate in candidates]))
    centre = sentences.mean(0)
    sentences = unit_rows(sentences - centre)
    for candidate, claim in zip(candidates, claims, strict=True):
        order = np.argsort(-np.einsum("sd,d->s", sentences, claim - centre))
        closest = [evidence.sentences[index] for index in order[:3]]
        candidate.chosen = extended([], [closest[0], *candidate.chosen[:2], *closest[1:]], PREMISE_BUDGET)
