"""Whether a figure follows from others by rounding, a change of unit, or a step or two of arithmetic."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations, permutations

from groundwatch_monitor.judges.local.exact.figures import Figure
from groundwatch_monitor.judges.local.exact.units import PERCENT, converted

# With more operands, nearly any number follows from some of them.
_MOST_OPERANDS = 14
_MOST_ROUNDING = 0.05

Operand = tuple[float, str | None]


def is_restated(figure: Figure, known: Sequence[Figure]) -> bool:
    """Whether it is one known figure, rounded or in another unit."""
    if not figure.value:
        return False
    for value, unit in _operands(known, len(known)):
        values = [value] if unit in (None, figure.unit) or not figure.unit else []
        if unit and figure.unit and (other := converted(value, unit, figure.unit)):
            values.append(other)
        if unit is None and figure.unit:  # cents, shares and seconds, as programs store them
            values += [value / 100, value * 100, value / 60, value / 3600, value / 1000]
        if any(abs(exact - figure.value) <= _tolerance(figure.value, coarsely=True) for exact in values):
            return True
    return False


def is_computed(figure: Figure, known: Sequence[Figure]) -> bool:
    """Whether arithmetic on the first of the known figures gives it, in units that fit."""
    if not figure.value:
        return False
    tolerance = _tolerance(figure.value, coarsely=figure.value >= 1000)
    results = _results(_operands(known, _MOST_OPERANDS), figure.unit)
    return any(abs(result - figure.value) <= tolerance for result in results)


def _operands(known: Sequence[Figure], most: int) -> list[Operand]:
    return list(dict.fromkeys((figure.value, figure.unit) for figure in known if figure.value))[:most]


def _results(operands: list[Operand], unit: str | None) -> Iterator[float]:
    alike = [value for value, own in operands if own == unit]
    alike = alike or [value for value, own in operands if own is None or unit is None]
    yield from map(sum, combinations(alike, 2))
    yield from map(sum, combinations(alike[:8], 3))
    yield from (first - second for first, second in permutations(alike, 2))
    for value in alike:
        if unit == PERCENT:
            yield 100 - value
        elif unit and unit.startswith("money"):  # by the month and by the year
            yield from (value * 12, value / 12)
        for factor, factor_unit in operands:
            if factor_unit == PERCENT:
                yield from (value * share / 100 for share in (factor, 100 - factor, 100 + factor))
            elif factor_unit != unit or unit is None:
                yield from (value * factor, value / factor)
    for (part, part_unit), (whole, whole_unit) in permutations(operands, 2):
        if part_unit == whole_unit and unit == PERCENT:
            yield from (100 * part / whole, 100 * abs(part - whole) / whole)
        elif part_unit == whole_unit and part_unit != unit:
            yield part / whole


def _tolerance(written: float, coarsely: bool) -> float:
    """Half of the last digit or, coarsely, of the last digit that is not a zero."""
    last_digit = int(Decimal(f"{written:.12g}").normalize().as_tuple().exponent)
    step = 10.0 ** (last_digit if coarsely else min(last_digit, 0))
    return min(step / 2, written * _MOST_ROUNDING) * 1.0001
