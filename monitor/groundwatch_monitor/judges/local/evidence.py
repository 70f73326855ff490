"""A turn's evidence as sentences, and the choice of the few that bear on a claim."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from babel.dates import get_month_names

from groundwatch_monitor.judges.local.exact.figures import Figure
from groundwatch_monitor.judges.local.model.parameters import Floats
from groundwatch_monitor.judges.local.model.vocabulary import Vocabulary
from groundwatch_monitor.judges.local.text.segment import Segment
from groundwatch_monitor.judges.local.text.sentences import bounded_spans
from groundwatch_monitor.judges.local.text.sources import context_segments
from groundwatch_monitor.judges.local.wording import Wording, WordingIndex
from groundwatch_monitor.model.turn import Context
from groundwatch_monitor.text.words import stems

LONGEST_SENTENCE = 320
_LONGEST_LEAD = 80
# Past this many characters, only the parts that share most words with the answer are read closely.
MOST_CHARACTERS = 100_000
_PART_CHARACTERS = 2_000
# The model's time goes with the length of what it reads. These are in tokens.
_SHORT_PREMISE = 56
_LONG_PREMISE = 140
# Words point to the evidence for a translated claim less surely, so more of it is read.
_TRANSLATED_PREMISE = 240
_THOROUGH_PREMISE = 280
_WELL_COVERED = 0.62
_ISO_DATE = re.compile(r"\b\d{4}-(0[1-9]|1[0-2])-(\d\d)(?:T(?=\d))?")


@dataclass(frozen=True, eq=False)
class Sentence:
    context: Context
    segment: Segment
    wording: Wording
    lead: Wording

    @property
    def quote(self) -> str:
        return self.context.text[self.segment.start : self.segment.end]


class Evidence:
    def __init__(self, contexts: Sequence[Context], claims: Sequence[str], vocabulary: Vocabulary) -> None:
        self._contexts = contexts
        self.sentences = list(_sentences(_narrowed(contexts, claims), vocabulary))
        self._lengths = np.array([len(sentence.wording.tokens) for sentence in self.sentences])
        self._index = WordingIndex([sentence.wording for sentence in self.sentences], vocabulary)
        leads = {id(sentence.lead): sentence.lead for sentence in self.sentences if len(sentence.lead.tokens)}
        columns = {key: column for column, key in enumerate(leads)}
        self._lead_columns = [columns.get(id(sentence.lead), -1) for sentence in self.sentences]
        self._lead_index = WordingIndex(list(leads.values()), vocabulary)
        claimed = {word for word in stems(" ".join(claims)) if not word.isdigit()}
        known = {word for sentence in self.sentences for word, _ in sentence.wording.words}
        self._longest = _TRANSLATED_PREMISE if len(claimed & known) < len(claimed) / 5 else _LONG_PREMISE

    @cached_property
    def lower_case(self) -> str:
        return "\n".join(context.text for context in self._contexts).lower().replace("\\/", "/")

    @cached_property
    def word_pairs(self) -> set[tuple[str, str]]:
        return {pair for one in self.sentences for pair in pairwise(word for word, _ in one.wording.words)}

    def likeness(self, wording: Wording) -> Floats:
        """How closely each token is matched in each sentence, or in the heading over it."""
        in_leads = np.pad(self._lead_index.likeness(wording), ((0, 0), (0, 1)))[:, self._lead_columns]
        return np.maximum(self._index.likeness(wording), in_leads)

    def choose(self, likeness: Floats, weights: Floats, hints: Floats, thorough: bool) -> list[int]:
        """The sentences that together match a claim best, the closest first. `hints` favours some sentences."""
        if not self.sentences:
            return []
        weights = weights / (1 + 0.4 * np.log1p((likeness > 0.9).sum(1)))
        weights = weights / max(weights.sum(), 1e-6)
        # Sentences that match as well as a chosen one are the rivals that a claim may have been mixed up with.
        appeal = 0.25 * weights @ likeness + 0.07 * hints - self._lengths / 2_000
        covered = np.zeros(len(weights), np.float32)
        shortest, longest = (_THOROUGH_PREMISE,) * 2 if thorough else (_SHORT_PREMISE, self._longest)
        chosen: list[int] = []
        length = 0
        while len(chosen) < len(self.sentences):
            gains = weights @ np.maximum(likeness - covered[:, None], 0)
            merit = gains + appeal
            if chosen:
                merit[chosen] = merit[self._lengths > longest - length] = -np.inf
            best = int(merit.argmax())
            is_enough = length >= shortest and weights @ covered >= _WELL_COVERED and gains[best] < 0.04
            if is_enough or merit[best] == -np.inf:
                break
            # A sentence often leans on the one before it for its subject.
            appeal[max(best - 1, 0) : best + 2] += 0.04 / (1 + len(chosen))
            chosen.append(best)
            covered = np.maximum(covered, likeness[:, best])
            length += self._lengths[best]
        return chosen

    def premise(self, chosen: Sequence[int]) -> list[Wording]:
        """The chosen sentences in their own order, with each heading said once."""
        parts, said = [], ""
        for sentence in (self.sentences[position] for position in sorted(chosen)):
            if sentence.segment.lead not in ("", said) and len(sentence.lead.tokens):
                parts.append(sentence.lead)
            parts.append(sentence.wording)
            opens = sentence.segment.role == "heading" or sentence.segment.text.endswith((":", "："))
            said = sentence.segment.text if opens else sentence.segment.lead
        return parts

    def figures(self, positions: Sequence[int]) -> list[Figure]:
        sentences = (self.sentences[position] for position in positions)
        return [figure for one in sentences for figure, _ in one.wording.figures + one.lead.figures]


def _sentences(contexts: Sequence[Context], vocabulary: Vocabulary) -> Iterator[Sentence]:
    leads: dict[str, Wording] = {}
    seen = set()
    for context in contexts:
        for segment in context_segments(context.text, LONGEST_SENTENCE):
            # Retrieved chunks overlap. A short text may be a value that only its place gives a meaning.
            if len(segment.text) > 40 and (segment.lead, segment.text) in seen:
                continue
            seen.add((segment.lead, segment.text))
            lead = segment.lead.rstrip(":：") if len(segment.lead) <= _LONGEST_LEAD else ""
            if lead not in leads:
                leads[lead] = Wording(vocabulary.tokens(lead and f"{lead}:"))
            if len(tokens := vocabulary.tokens(_ISO_DATE.sub(_date_in_words, segment.text))):
                yield Sentence(context, segment, Wording(tokens), leads[lead])


def _date_in_words(date: re.Match[str]) -> str:
    return f"{date[0][:10]} ({get_month_names(locale='en')[int(date[1])]} {int(date[2])}) "


def _size(context: Context) -> int:
    """In characters. A line costs as much to read as a few words, however short it is."""
    return len(context.text) + 20 * context.text.count("\n")


def _narrowed(contexts: Sequence[Context], claims: Sequence[str]) -> Sequence[Context]:
    if sum(map(_size, contexts)) <= MOST_CHARACTERS:
        return contexts
    parts = [
        context.model_copy(update={"text": context.text[start:end]})
        for context in contexts
        for start, end in bounded_spans(context.text, 0, len(context.text), _PART_CHARACTERS)
    ]
    part_stems = [stems(part.text) for part in parts]
    rankings = []
    for claim in claims:
        holds = np.array([[word in found for found in part_stems] for word in stems(claim)]).reshape(
            -1, len(parts)
        )
        rankings.append(np.argsort(-(1 / np.maximum(holds.sum(1), 1)) @ holds, kind="stable"))
    # Each claim's best part, then each claim's second best, and so on.
    order = np.array(
        list(dict.fromkeys(position for rank in zip(*rankings, strict=True) for position in rank)), int
    )
    fits = np.cumsum([_size(parts[position]) for position in order]) <= MOST_CHARACTERS // 2
    return [parts[position] for position in sorted(order[fits])]
