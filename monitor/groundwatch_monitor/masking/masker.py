"""Replaces sensitive values with placeholders. Within a turn, one value always gets the same one."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from groundwatch_monitor.masking.sensitive import PLACEHOLDER, find_sensitive
from groundwatch_monitor.model.score import Claim, Quote, Score
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.settings.schema import PrivacySettings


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
    def __init__(self, settings: PrivacySettings) -> None:
        self._settings = settings

    def texts(self, texts: Sequence[str]) -> list[Masked]:
        if not self._settings.mask:
            return [Masked(text, []) for text in texts]
        found = [find_sensitive(text, self._settings.phone_regions) for text in texts]
        numbers: dict[tuple[str, str], int] = {}
        used = Counter[str]()
        # Text that was masked before keeps its placeholders, and new ones are numbered after them.
        for kind, number in PLACEHOLDER.findall(" ".join(texts)) if any(found) else []:
            used[kind] = max(used[kind], int(number))
        for each in (each for own in found for each in own if each.certain):
            if (each.kind, each.value) not in numbers:
                used[each.kind] += 1
                numbers[each.kind, each.value] = used[each.kind]
        results = []
        for text, own in zip(texts, found, strict=True):
            pieces, swaps, read, written = [], [], 0, 0
            for each in own:
                if number := numbers.get((each.kind, each.value)):
                    placeholder = f"[{each.kind}_{number}]"
                    start = written + each.start - read
                    pieces += [text[read : each.start], placeholder]
                    read, written = each.end, start + len(placeholder)
                    swaps.append(Swap(start, written, each.start, each.end))
            results.append(Masked("".join([*pieces, text[read:]]), swaps))
        return results

    def text(self, text: str) -> str:
        return self.texts([text])[0].text

    def turn(self, turn: Turn) -> Turn:
        return self.turn_with(turn, [])[0]

    def turn_with(self, turn: Turn, others: Sequence[str]) -> tuple[Turn, list[str]]:
        """Also masks other texts about the turn, with the same placeholders."""
        masked = self.texts([*_texts_of(turn), *others])
        if not any(each.swaps for each in masked):
            return turn, list(others)
        texts = (each.text for each in masked)
        # In the order of _texts_of.
        changes = {
            "contexts": turn.contexts
            and [each.model_copy(update={"text": next(texts)}) for each in turn.contexts],
            "answer": next(texts),
            "question": next(texts),
            "history": [each.model_copy(update={"content": next(texts)}) for each in turn.history],
            "tags": {name: next(texts) for name in turn.tags},
        }
        return turn.model_copy(update=changes), list(texts)

    def unmasked_score(self, score: Score, original: Turn) -> Score:
        """Turns a score of the masked turn into one whose claims and quotes are the original's."""
        contexts = original.contexts or []
        *passages, answer = self.texts(_texts_of(original))[: len(contexts) + 1]

        def as_given(quote: Quote) -> Quote:
            for context, passage in zip(contexts, passages, strict=True):
                if context.id == quote.context_id and (at := passage.text.find(quote.quote)) >= 0:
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
        """An id that holds an address or a +number must still join events, so it is hashed instead."""
        if ("@" in name or "+" in name) and self.text(name) != name:
            return "masked-" + hashlib.sha256(name.encode()).hexdigest()[:24]
        return name


def _texts_of(turn: Turn) -> list[str]:
    contexts = (context.text for context in turn.contexts or [])
    return [
        *contexts,
        turn.answer,
        turn.question,
        *(message.content for message in turn.history),
        *turn.tags.values(),
    ]
