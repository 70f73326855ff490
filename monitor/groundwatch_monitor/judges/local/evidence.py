"""The contexts of a turn as sentences, and the choice of the few that bear on a claim."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import regex

from groundwatch_monitor.judges.local.text.json_facts import Fact, json_facts
from groundwatch_monitor.judges.local.text.markdown import split_markdown
from groundwatch_monitor.judges.local.text.schedule import schedule
from groundwatch_monitor.judges.local.text.specifics import Specific, specifics
from groundwatch_monitor.judges.local.text.words import CLAUSE_BREAK, Word, length_in_words, words
from groundwatch_monitor.model.turn import Context

LONGEST_SENTENCE = 320
# The model's time goes with the length of its premise. These are in words.
PREMISE_BUDGET = 64
SMALL_PREMISE = 40
_SHORTLIST = 24
_REFERS_BACK = regex.compile(r"(?:it|its|they|their|this|these|he|she|his|her|that)\b", regex.IGNORECASE)


@dataclass(frozen=True)
class Clause:
    text: str
    words: list[Word]
    specifics: list[Specific]

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(word.stem for word in self.words)


def clauses(text: str) -> list[Clause]:
    parts = [part for part in CLAUSE_BREAK.split(text) if part.strip()]
    return [Clause(part, words(part), specifics(part, index == 0)) for index, part in enumerate(parts)]


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence, table row or JSON field of a context."""

    position: int
    context: Context
    start: int
    end: int
    text: str
    #: The heading or record that it belongs to.
    lead: str
    fact: Fact | None

    @property
    def quote(self) -> str:
        return self.context.text[self.start : self.end]

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses(self.text)

    @cached_property
    def words(self) -> list[Word]:
        return [word for clause in self.clauses for word in clause.words]

    @cached_property
    def length(self) -> float:
        """In words. Text that is not made of words is counted by its characters."""
        return max(length_in_words(self.text), len(self.text) / 12)

    @cached_property
    def terms(self) -> frozenset[str]:
        """What it can be found by: its stems, its lead's, and the keys of its specifics."""
        found = self.words + words(self.lead)
        if self.fact:  # the key "TakeOut" is "takeout" in an answer
            found += words(" ".join([self.fact.group, *(a + b for a, b in pairwise(self.fact.name.split()))]))
        backed = (key for clause in self.clauses for specific in clause.specifics for key in specific.backs)
        return frozenset([*(word.stem for word in found), *backed])


def weighted_terms(parts: Iterable[Clause]) -> dict[str, float]:
    """The words of a claim, with numbers, days and months by their keys."""
    terms: dict[str, float] = {}
    for clause in parts:
        terms |= {word.stem: word.weight for word in clause.words if not word.is_number}
        terms |= {specific.key: 1.0 for specific in clause.specifics if specific.kind != "name"}
    return terms


def coverage(terms: dict[str, float], found: Container[str]) -> float:
    """The share of the terms' weight that is among `found`."""
    total = sum(terms.values())
    return sum(weight for term, weight in terms.items() if term in found) / total if total else 0.0


class Evidence:
    def __init__(self, contexts: Sequence[Context]) -> None:
        self.sentences = list(_sentences(contexts))
        self.length = sum(sentence.length for sentence in self.sentences)
        index = defaultdict(list)
        for sentence in self.sentences:
            for term in sentence.terms:
                index[term].append(sentence)
        self.index: dict[str, list[Sentence]] = dict(index)
        self.bigrams = {(a.stem, b.stem) for sentence in self.sentences for a, b in pairwise(sentence.words)}

    @cached_property
    def leads(self) -> dict[str, frozenset[str]]:
        """The stems of each heading or record name."""
        leads = dict.fromkeys(sentence.lead for sentence in self.sentences if sentence.lead)
        return {lead: frozenset(word.stem for word in words(lead)) for lead in leads}

    @cached_property
    def hours(self) -> dict[str, set[str]]:
        """For each weekday that is given times of day, the keys that those times back."""
        hours: dict[str, set[str]] = defaultdict(set)
        for sentence in self.sentences:
            for day, times in schedule(sentence.text).items():
                for time in times:
                    hours[day] |= time.backs
        return dict(hours)

    def shortlist(self, terms: dict[str, float]) -> list[Sentence]:
        """The sentences that share most with the terms, best first."""
        scores: Counter[Sentence] = Counter()
        for term, weight in self._by_rarity(terms).items():
            if weight > 0.04:
                for sentence in self.index[term]:
                    scores[sentence] += weight  # type: ignore[assignment]
        return heapq.nlargest(
            _SHORTLIST, scores, key=lambda sentence: scores[sentence] - sentence.length / 500
        )

    def select(self, terms: dict[str, float], hints: dict[str, float]) -> list[Sentence]:
        """The fewest sentences that cover the terms, best first. Hints count for less."""
        sought = {term: weight * 0.3 for term, weight in hints.items()} | terms
        candidates = self.shortlist(sought)
        missing = self._by_rarity(sought)
        enough = max(0.35, 0.06 * sum(missing.values()))
        chosen: list[Sentence] = []

        def gain(sentence: Sentence) -> float:
            adjacent = any(abs(sentence.position - other.position) == 1 for other in chosen)
            found = sum(weight for term, weight in missing.items() if term in sentence.terms)
            return found * (1.3 if adjacent else 1) - sentence.length / 500

        while candidates:
            best = max(candidates, key=gain)
            if chosen and gain(best) < enough:
                break
            chosen.append(best)
            missing = {term: weight for term, weight in missing.items() if term not in best.terms}
            room = PREMISE_BUDGET - sum(sentence.length for sentence in chosen)
            candidates = [
                sentence for sentence in candidates if sentence is not best and sentence.length <= room
            ]
        if chosen and chosen[0].position and _REFERS_BACK.match(chosen[0].text):
            before = self.sentences[chosen[0].position - 1]
            if before.context is chosen[0].context:
                chosen = extended(chosen, [before], SMALL_PREMISE)
        return chosen

    def _by_rarity(self, terms: dict[str, float]) -> dict[str, float]:
        return {
            term: weight / (1 + 0.4 * math.log(len(self.index[term])))
            for term, weight in terms.items()
            if term in self.index
        }


def extended(chosen: list[Sentence], more: Iterable[Sentence], budget: float) -> list[Sentence]:
    """`chosen`, followed by as many of `more` as fit the budget. Never empty while there are more."""
    chosen = list(chosen)
    for sentence in more:
        if sentence not in chosen:
            if chosen and sum(other.length for other in chosen) + sentence.length > budget:
                break
            chosen.append(sentence)
    return chosen


def premise(chosen: Iterable[Sentence]) -> str:
    """The sentences in their own order, each heading said once."""
    parts, lead = [], ""
    for sentence in sorted(chosen, key=lambda sentence: sentence.position):
        if sentence.lead and sentence.lead != lead:
            parts.append(f"{sentence.lead.rstrip(':：')}:")
        parts.append(sentence.text)
        lead = sentence.text if sentence.text.endswith((":", "：")) else sentence.lead
    return " ".join(parts)


def _sentences(contexts: Sequence[Context]) -> Iterator[Sentence]:
    position = 0
    for context in contexts:
        found: list[tuple[int, int, str, str, Fact | None]]
        if (facts := json_facts(context.text, LONGEST_SENTENCE)) is not None:
            found = [(fact.start, fact.end, fact.text, fact.subject, fact) for fact in facts]
        else:
            found = [
                (piece.start, piece.end, piece.text, piece.lead if len(piece.lead) <= 80 else "", None)
                for piece in split_markdown(context.text, LONGEST_SENTENCE)
            ]
        for fields in found:
            yield Sentence(position, context, *fields)
            position += 1
