"""Replaces sensitive values with placeholders. A value found anywhere in a turn gets the same one everywhere."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from groundwatch_monitor.masking.found import Found, searchable, without
from groundwatch_monitor.masking.identifiers import may_hold_a_value, numbers_in_id
from groundwatch_monitor.masking.known import KnownValues, Value
from groundwatch_monitor.masking.sensitive import PLACEHOLDER, find_sensitive
from groundwatch_monitor.model.score import Claim, Quote, Score
from groundwatch_monitor.model.turn import Context, Turn
from groundwatch_monitor.settings.schema import Settings

_JSON_FIELD = re.compile(r'"(\w{1,60})"\s*:\s*"?([^",{}]{1,200})')
# The name of a tag that says what its value is, as user_phone and apiKey do.
_TELLING_NAME = re.compile(
    r"(phone|mobile|whatsapp|fax|card|(?:(?<=api)|(?<=api[_-]))key|token|secret|password)[_-]?(?:number|no)?\Z",
    re.I,
)


class Swap(NamedTuple):
    """A placeholder's span in the masked text, and its value's span in the original."""

    start: int
    end: int
    original_start: int
    original_end: int


class Masked(NamedTuple):
    text: str
    swaps: list[Swap]

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """A span that cuts through a placeholder takes in its whole value."""
        first, last = start, end
        for swap in self.swaps:
            shift = swap.original_end - swap.end
            if start >= swap.start:
                first = start + shift if start >= swap.end else swap.original_start
            if end > swap.start:
                last = end + shift if end >= swap.end else swap.original_end
        return first, last


class Masker:
    def __init__(self, settings: Settings) -> None:
        self._is_on = settings.privacy.mask
        self._regions = settings.privacy.phone_regions
        # Judges compare answers with these settings as they are written, so their values must stay readable.
        self._public_text = searchable("\n".join([*settings.judge.facts, *settings.judge.ignore]))
        self._public = find_sensitive(self._public_text, self._regions)

    def texts(self, texts: Sequence[str], found_elsewhere: Sequence[Found] = ()) -> list[Masked]:
        plain = [searchable(text) for text in texts] if self._is_on else []
        found = [find_sensitive(text, self._regions) for text in plain]
        if not self._is_on or not (any(found) or found_elsewhere):
            return [Masked(text, []) for text in texts]
        known = KnownValues([*(each for own in found for each in own), *found_elsewhere])
        public = set(map(known.value_of, [*self._public, *known.find(self._public_text)]))
        placeholders = _Placeholders(texts)
        results = []
        for text, searched, own in zip(texts, plain, found, strict=True):
            pieces, swaps, read, written = [], [], 0, 0
            for each in sorted([*own, *known.find(without(searched, own))]):
                if (value := known.value_of(each)) not in public:
                    placeholder = placeholders.of(value)
                    start = written + each.start - read
                    pieces += [text[read : each.start], placeholder]
                    read, written = each.end, start + len(placeholder)
                    swaps.append(Swap(start, written, each.start, each.end))
            results.append(Masked("".join([*pieces, text[read:]]), swaps))
        return results

    def text(self, text: str) -> str:
        return self.texts([text])[0].text

    def raw_message(self, text: str) -> str:
        """JSON that could not be read. The names of its fields still say which of them are ids or phone numbers."""
        fields = _JSON_FIELD.findall(text)
        ids = (value.strip() for name, value in fields if name.lower().endswith("id"))
        in_ids = [each for name in ids for each in self._found_in_id(name)]
        return self.texts([text], [*in_ids, *self._found_by_name(fields)])[0].text

    def turn(self, turn: Turn) -> Turn:
        return self.turn_with(turn, [])[0]

    def turn_with(self, turn: Turn, others: Sequence[str]) -> tuple[Turn, list[str]]:
        """Also masks other texts about the turn, with the same placeholders."""
        masked = self._texts_of(turn, others)
        contexts = [self._with_masked_ids(context) for context in turn.contexts or []]
        if not any(each.swaps for each in masked) and contexts == (turn.contexts or []):
            return turn, list(others)
        texts = (each.text for each in masked)
        # In the order of _texts_of.
        changes = {
            "contexts": turn.contexts
            and [each.model_copy(update={"text": next(texts)}) for each in contexts],
            "answer": next(texts),
            "question": next(texts),
            "history": [each.model_copy(update={"content": next(texts)}) for each in turn.history],
            "tags": {next(texts): next(texts) for _ in turn.tags},
        }
        return turn.model_copy(update=changes), list(texts)

    def unmasked_score(self, score: Score, original: Turn) -> Score:
        """Turns a score of the masked turn into one whose claims and quotes are the original's."""
        contexts = original.contexts or []
        *passages, answer = self._texts_of(original, [])[: len(contexts) + 1]

        def as_given(quote: Quote) -> Quote:
            for context, passage in zip(contexts, passages, strict=True):
                if (
                    self.passage_id(context.id) == quote.context_id
                    and (at := passage.text.find(quote.quote)) >= 0
                ):
                    start, end = passage.original_span(at, at + len(quote.quote))
                    return Quote(quote=context.text[start:end], context_id=context.id)
            return quote

        def restored(claim: Claim) -> Claim:
            start, end = answer.original_span(claim.start, claim.end)
            is_verbatim = claim.text == answer.text[claim.start : claim.end]
            changes = {
                "start": start,
                "end": end,
                "text": original.answer[start:end] if is_verbatim else claim.text,
            }
            return claim.model_copy(update=changes).quoting([as_given(quote) for quote in claim.quotes])

        return score.model_copy(update={"claims": [restored(claim) for claim in score.claims]})

    def id(self, name: str) -> str:
        """A turn's or conversation's id must still join events, so one that holds a value is hashed instead."""
        return _hashed(name) if may_hold_a_value(name) and self._found_in_id(name) else name

    def passage_id(self, name: str) -> str:
        """As `id`, except that bare digits here are a document's number."""
        found = self._found_in_id(name)
        return name if all(name[each.start : each.end].isdigit() for each in found) else _hashed(name)

    def _found_in_id(self, name: str) -> list[Found]:
        if not (self._is_on and may_hold_a_value(name)):
            return []
        is_marked = "@" in name or "+" in name or "%40" in name
        marked = find_sensitive(searchable(name), self._regions) if is_marked else []
        return [*marked, *numbers_in_id(name, self._regions)]

    def _with_masked_ids(self, context: Context) -> Context:
        ids = {"id": context.id, "document_id": context.document_id, "section_id": context.section_id}
        masked = {field: name and self.passage_id(name) for field, name in ids.items()}
        return context if masked == ids else context.model_copy(update=masked)

    def _texts_of(self, turn: Turn, others: Sequence[str]) -> list[Masked]:
        texts = [
            *(context.text for context in turn.contexts or []),
            turn.answer,
            turn.question,
            *(message.content for message in turn.history),
            *(part for tag in turn.tags.items() for part in tag),
            *others,
        ]
        in_tags = self._found_by_name(turn.tags.items())
        return self.texts(texts, [*in_tags, *self._found_in_id(turn.conversation_id)])

    def _found_by_name(self, fields: Iterable[tuple[str, str]]) -> list[Found]:
        return [
            each
            for name, value in fields
            if (word := _TELLING_NAME.search(name))
            for each in find_sensitive(searchable(f"{word[1]}: {value}"), self._regions)
        ]


class _Placeholders:
    def __init__(self, texts: Sequence[str]) -> None:
        self._given: dict[Value, str] = {}
        self._used = Counter[str]()
        # Text that was masked before keeps its placeholders, and new ones are numbered after them.
        for kind, number in PLACEHOLDER.findall(" ".join(texts)):
            self._used[kind] = max(self._used[kind], int(number))

    def of(self, value: Value) -> str:
        if value not in self._given:
            kind = value[0]
            self._used[kind] += 1
            self._given[value] = f"[{kind}_{self._used[kind]}]"
        return self._given[value]


def _hashed(name: str) -> str:
    return "masked-" + hashlib.sha256(name.encode()).hexdigest()[:24]
