"""The values found in a turn, and their other occurrences, which the words around them did not give away."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from groundwatch_monitor.masking.digits import RUN, digits_of
from groundwatch_monitor.masking.found import Found, Kind, without
from groundwatch_monitor.masking.phones import FEWEST_DIGITS

Value = tuple[Kind, str]
_SHORTEST_LITERAL = 15
_LITERAL_RUN = re.compile(rf"[\w+/=.-]{{{_SHORTEST_LITERAL},}}", re.ASCII)
_GROUP = re.compile(r"\d+")
_DIALING_PREFIX = re.compile(r"(?:(?:\+\d{1,3}|\b1)[ .-]?|\+)?\(?\Z")
_LONGEST_PREFIX = 5


class KnownValues:
    """Values are indexed by their endings, so a search costs the same however many there are."""

    def __init__(self, found: Iterable[Found]) -> None:
        self._spellings: dict[str, Value] = {}
        self._number_lengths = defaultdict[str, set[int]](set)
        self._literal_lengths = defaultdict[str, set[int]](set)
        # Longest first, so that a phone number without its area code is taken for the full one.
        for each in sorted(found, key=lambda each: -len(each.value)):
            value = self._spellings.setdefault(each.value, (each.kind, each.value))
            if each.kind in ("KEY", "IBAN"):
                self._literal_lengths[each.value[-_SHORTEST_LITERAL:]].add(len(each.value))
            elif each.kind != "EMAIL":
                shortest = FEWEST_DIGITS if each.kind == "PHONE" else len(each.value)
                for length in range(shortest, len(each.value) + 1):
                    self._spellings.setdefault(each.value[-length:], value)
                    self._number_lengths[each.value[-FEWEST_DIGITS:]].add(length)

    def value_of(self, found: Found) -> Value:
        """The same for all spellings of one value."""
        return self._spellings.get(found.value, (found.kind, found.value))

    def find(self, text: str) -> list[Found]:
        literals = list(self._literals(text)) if self._literal_lengths else []
        runs = RUN.finditer(without(text, literals)) if self._number_lengths else ()
        return [*literals, *(each for run in runs for each in self._numbers(run))]

    def _literals(self, text: str) -> Iterator[Found]:
        read = 0
        for run in _LITERAL_RUN.finditer(text):
            for end in range(run.start() + _SHORTEST_LITERAL, run.end() + 1):
                for length in self._literal_lengths.get(text[end - _SHORTEST_LITERAL : end], ()):
                    if end - length >= read and (value := self._spellings.get(text[end - length : end])):
                        yield Found(end - length, end, *value)
                        read = end

    def _numbers(self, run: re.Match[str]) -> Iterator[Found]:
        text, digits = run.string, digits_of(run[0])
        groups = [group.span() for group in _GROUP.finditer(text, *run.span())]
        offsets = [0, *accumulate(end - start for start, end in groups)]
        read = run.start()
        for (_, end), stop in zip(groups, offsets[1:], strict=True):
            lengths = self._number_lengths.get(digits[max(0, stop - FEWEST_DIGITS) : stop])
            for length in sorted(lengths, reverse=True) if lengths else ():
                if length > stop or not (value := self._spellings.get(digits[stop - length : stop])):
                    continue
                first = bisect_right(offsets, stop - length) - 1
                if length < len(value[1]):  # other digits before a part would make it another number
                    fits = stop == length or (stop == length + 1 and digits[0] == "0")
                else:
                    fits = stop - length - offsets[first] <= _LONGEST_PREFIX
                if fits and (start := groups[first][0]) >= read:
                    yield Found(_with_prefix(text, max(read, start - 8), start, end), end, *value)
                    read = end
                    break


def _with_prefix(text: str, earliest: int, start: int, end: int) -> int:
    """Where the number begins, with its country code and its opening bracket."""
    prefix = _DIALING_PREFIX.search(text, earliest, start)
    is_the_sentences = prefix and prefix[0].endswith("(") and ")" not in text[start:end]
    return prefix.start() if prefix and not is_the_sentences else start
