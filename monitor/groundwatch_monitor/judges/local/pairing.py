"""Sets each claim beside its evidence, as the model is to read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from groundwatch_monitor.judges.local.evidence import Evidence, Sentence
from groundwatch_monitor.judges.local.exact.arithmetic import is_computed, is_restated
from groundwatch_monitor.judges.local.exact.figures import Figure
from groundwatch_monitor.judges.local.exact.identifiers import CODE_NAME, has_invented_identifier
from groundwatch_monitor.judges.local.model.marks import Mark, MarkedTokens
from groundwatch_monitor.judges.local.model.parameters import Floats
from groundwatch_monitor.judges.local.model.vocabulary import Vocabulary
from groundwatch_monitor.judges.local.text.segment import Segment
from groundwatch_monitor.judges.local.text.statements import question_asked
from groundwatch_monitor.judges.local.wording import Wording, WordingIndex
from groundwatch_monitor.model.turn import Turn

_USER_CHARACTERS = 2_000
# A second sentence is quoted too when it matches this much more of the claim.
_WORTH_QUOTING = 0.15


@dataclass(frozen=True)
class Pair:
    statement: Segment
    tokens: MarkedTokens
    #: The sentences to quote, the closest first. Empty only when there is no evidence.
    sources: list[Sentence]
    #: The positions in the evidence of all the sentences that are read, and the share of the claim they match.
    chosen: list[int]
    coverage: float
    has_invented_identifier: bool


def statement_alone(statement: Segment, vocabulary: Vocabulary) -> MarkedTokens:
    """What the model reads to tell whether a statement is a claim."""
    lead, claim = _wordings(statement, vocabulary)
    return _joined([], [_marked(lead, Mark.LEAD), _marked_claim(claim, statement)], vocabulary)


def pair_up(
    turn: Turn,
    statements: Sequence[Segment],
    evidence: Evidence,
    vocabulary: Vocabulary,
    thorough: bool = False,
) -> list[Pair]:
    """`thorough` gives each claim as much evidence as the model can take in."""
    pairing = _Pairing(turn, evidence, vocabulary)
    pairs = [pairing.pair(statement, thorough) for statement in statements]
    # An assistant that copies is suspect where it does not. One that rewords everything is not.
    claims = [pair.tokens.marks[:, Mark.CLAIM] > 0 for pair in pairs]
    shares = [pair.tokens.marks[:, Mark.NEW_IN_CLAIM].max() for pair in pairs]
    for pair, claim in zip(pairs, claims, strict=True):
        pair.tokens.marks[claim, Mark.NEW_IN_ANSWER] = np.median(shares)
    return pairs


class _Pairing:
    def __init__(self, turn: Turn, evidence: Evidence, vocabulary: Vocabulary) -> None:
        self._answer = turn.answer
        self._evidence = evidence
        self._vocabulary = vocabulary
        self._question = Wording(vocabulary.tokens(question_asked(turn.question)))
        self._hints = _share(evidence.likeness(self._question), self._question.weights)
        said = " ".join(
            [*(message.content for message in turn.history if message.role == "user"), turn.question]
        )
        user = Wording(vocabulary.tokens(said[-_USER_CHARACTERS:]))
        self._user_index = WordingIndex([user] if len(user.tokens) else [], vocabulary)
        self._user_figures = [figure for figure, _ in reversed(user.figures)]
        self._known_text = f"{evidence.lower_case}\n{said.lower()}"
        #: The figures of the answer so far that are accounted for, the latest first. Later ones may build on them.
        self._sound_figures: list[Figure] = []

    def pair(self, statement: Segment, thorough: bool) -> Pair:
        evidence = self._evidence
        lead, claim = _wordings(statement, self._vocabulary)
        likeness = evidence.likeness(claim)
        chosen = evidence.choose(
            np.vstack([likeness, evidence.likeness(lead)]),
            np.append(claim.weights, lead.weights / 2),
            self._hints,
            thorough,
        )
        marked = _marked_claim(claim, statement)
        marked.marks[:, Mark.IN_OTHER_PART] = likeness[:, chosen].max(1, initial=0)
        marked.marks[:, Mark.IN_EVIDENCE] = likeness.max(1, initial=0)
        self._mark_words(claim, marked.marks)
        self._mark_figures(claim, marked.marks, evidence.figures(chosen))
        premise = (
            [] if lead.tokens.text == self._question.tokens.text else [_marked(self._question, Mark.QUESTION)]
        )
        in_claim = WordingIndex([claim], self._vocabulary)
        for wording in evidence.premise(chosen):
            premise.append(_marked(wording))
            premise[-1].marks[:, Mark.IN_OTHER_PART] = in_claim.likeness(wording)[:, 0]
        return Pair(
            statement,
            _joined(premise, [_marked(lead, Mark.LEAD), marked], self._vocabulary),
            [evidence.sentences[position] for position in _worth_quoting(chosen, likeness, claim.weights)],
            chosen,
            float(_share(marked.marks[:, Mark.IN_OTHER_PART], claim.weights)),
            has_invented_identifier(
                self._answer[statement.start : statement.end], self._known_text, statement.role == "code"
            ),
        )

    def _mark_words(self, claim: Wording, marks: Floats) -> None:
        marks[:, Mark.SAID_BY_USER] = self._user_index.likeness(claim).max(1, initial=0)
        new = 1 - np.maximum(marks[:, Mark.IN_EVIDENCE], marks[:, Mark.SAID_BY_USER])
        marks[:, Mark.NEW_WORD] = new * claim.tokens.weights
        marks[:, Mark.NEW_IN_CLAIM] = _share(new, claim.weights)
        for (before, _), (word, tokens) in pairwise(claim.words):
            marks[tokens, Mark.PAIR_IN_EVIDENCE] = (before, word) in self._evidence.word_pairs
        for name in CODE_NAME.finditer(claim.tokens.text):
            marks[claim.tokens.within(*name.span()), Mark.NEW_CODE_NAME] = (
                name[0].lower() not in self._known_text
            )

    def _mark_figures(self, claim: Wording, marks: Floats, in_premise: list[Figure]) -> None:
        unexplained = []
        for figure, tokens in claim.figures:
            if same := [other for other in in_premise if figure.key in other.backs]:
                differs = figure.unit and all(other.unit not in (None, figure.unit) for other in same)
                origin = Mark.FIGURE_OTHER_UNIT if differs else Mark.FIGURE_STATED
            elif any(figure.key in other.backs for other in self._user_figures):
                origin = Mark.FIGURE_FROM_USER
            else:
                unexplained.append((figure, tokens))
                continue
            marks[tokens, origin] = 1
            self._sound_figures.insert(0, figure)
        for figure, tokens in unexplained:
            origin = self._derivation(figure, in_premise)
            if origin != Mark.FIGURE_NEW:
                self._sound_figures.insert(0, figure)
            is_elsewhere = marks[tokens, Mark.IN_EVIDENCE].min() == 1
            marks[tokens, Mark.FIGURE_ELSEWHERE] = is_elsewhere
            marks[tokens, origin] = origin != Mark.FIGURE_NEW or not is_elsewhere

    def _derivation(self, figure: Figure, in_premise: list[Figure]) -> Mark:
        shown = self._sound_figures[:5] + self._user_figures[:3]
        if is_restated(figure, in_premise + self._sound_figures):
            return Mark.FIGURE_RESTATED
        if is_computed(figure, shown):
            return Mark.FIGURE_WORKED_OUT
        return Mark.FIGURE_COMPUTABLE if is_computed(figure, shown + in_premise) else Mark.FIGURE_NEW


def _wordings(statement: Segment, vocabulary: Vocabulary) -> tuple[Wording, Wording]:
    lead = f"{statement.lead}:" if statement.lead[-1:].isalnum() else statement.lead
    return Wording(vocabulary.tokens(lead)), Wording(vocabulary.tokens(statement.text))


def _marked(wording: Wording, *parts: Mark) -> MarkedTokens:
    marks = np.zeros((len(wording.tokens), len(Mark)), np.float32)
    marks[:, list(parts)] = 1
    return MarkedTokens(wording.tokens.ids, marks)


def _marked_claim(claim: Wording, statement: Segment) -> MarkedTokens:
    return (
        _marked(claim, Mark.CLAIM, Mark.HEADING)
        if statement.role == "heading"
        else _marked(claim, Mark.CLAIM)
    )


def _joined(
    premise: list[MarkedTokens], hypothesis: list[MarkedTokens], vocabulary: Vocabulary
) -> MarkedTokens:
    start, separator = (
        MarkedTokens(np.array([token]), np.zeros((1, len(Mark)), np.float32))
        for token in (vocabulary.start, vocabulary.separator)
    )
    parts = [start, *premise, separator, *hypothesis, separator]
    return MarkedTokens(
        np.concatenate([part.ids for part in parts]), np.vstack([part.marks for part in parts])
    )


def _share(values: Floats, weights: Floats) -> Floats:
    share: Floats = weights @ values / max(weights.sum(), 1e-6)
    return share


def _worth_quoting(chosen: list[int], likeness: Floats, weights: Floats) -> list[int]:
    quoted = chosen[:1]
    for position in chosen[1:]:
        gains = np.maximum(likeness[:, position] - likeness[:, quoted].max(1), 0)
        if _share(gains, weights) >= _WORTH_QUOTING:
            quoted.append(position)
    return quoted
