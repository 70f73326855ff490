"""Seeded simulations of the early warning and the diagnosis: python -m benchmarks.early_warning"""

from collections.abc import Iterator
from itertools import chain, count, islice
from random import Random
from statistics import median
from typing import NamedTuple

import numpy as np

from groundwatch_monitor.statistics.sequential import RECOVERY, SLICE_FALL, Conversations, Cusum, FallCusum
from groundwatch_monitor.statistics.suspects import change_point, find_suspects

MONTH, BEFORE = 30_000, 500
TAGS, VALUES = 5, 10


class Traffic(NamedTuple):
    name: str
    #: The chance that a conversation goes on for another turn.
    continues: float
    #: The chance that a turn repeats the outcome of its conversation's first.
    sticks: float


INDEPENDENT = Traffic("one turn a conversation", 0, 0)
CORRELATED = [
    Traffic("3 turns on average, half alike", 2 / 3, 0.5),
    Traffic("3 turns on average, all alike", 2 / 3, 1),
]


def answers(traffic: Traffic, share: float, chance: Random) -> Iterator[tuple[float, bool]]:
    while True:
        conversation, first = chance.random(), chance.random() < share
        yield conversation, first
        while chance.random() < traffic.continues:
            yield conversation, first if chance.random() < traffic.sticks else chance.random() < share


def first_alarm(stream: Iterator[tuple[float, bool]]) -> int | None:
    test, conversations = FallCusum(), Conversations()
    return next(
        (number for number, answer in enumerate(stream, 1) if test.watch(conversations.add(*answer))),
        None,
    )


def median_delay(traffic: Traffic, trials: int, before: float = 0.05, after: float = 0.3) -> float:
    chance = Random(1)
    streams = (
        chain(islice(answers(traffic, before, chance), BEFORE), answers(traffic, after, chance))
        for _ in range(trials)
    )
    return median(alarm - BEFORE for stream in streams if (alarm := first_alarm(stream)) and alarm > BEFORE)


def false_warning_rate(traffic: Traffic, share: float, months: int) -> float:
    chance = Random(2)
    return (
        sum(first_alarm(islice(answers(traffic, share, chance), MONTH)) is not None for _ in range(months))
        / months
    )


def first_suspect(chance: Random, planted: bool) -> tuple[str, str] | None:
    """The diagnosis at the moment of the first alarm, whether the total's or a slice's.

    After 5% all round, either one value's share becomes 50%, or everything's becomes 30%.
    """
    total, slices = FallCusum(), {}
    bad, tags, conversations = [], [], Conversations()
    for number in count():
        tags.append({f"tag{tag}": str(chance.randrange(VALUES)) for tag in range(TAGS)})
        share = 0.05 if number < BEFORE else 0.3 if not planted else 0.5 if tags[-1]["tag0"] == "0" else 0.05
        bad.append(chance.random() < share)
        step = conversations.add(number, bad[-1])
        if total.watch(step):
            break
        if any(
            slices.setdefault(pair, Cusum()).observe(step, SLICE_FALL, RECOVERY) for pair in tags[-1].items()
        ):
            break
    flags = np.array(bad)
    suspects = find_suspects(flags, tags, np.arange(len(bad)), change_point(flags) or 0)
    return (suspects[0].tag, suspects[0].value) if suspects else None


def suspect_rates(trials: int) -> tuple[float, float]:
    chance = Random(3)
    right = sum(first_suspect(chance, planted=True) == ("tag0", "0") for _ in range(trials))
    invented = sum(first_suspect(chance, planted=False) is not None for _ in range(trials))
    return right / trials, invented / trials


def main() -> None:
    print("| Traffic | Median delay, 2% to 25% | 5% to 30% | Months with a false warning at 2% | 5% | 8% |")
    print("|---|--:|--:|--:|--:|--:|")
    for traffic in [INDEPENDENT, *CORRELATED]:
        cells = [f"{median_delay(traffic, 500, *jump):.0f}" for jump in ((0.02, 0.25), (0.05, 0.3))]
        cells += [f"{false_warning_rate(traffic, share, 30):.0%}" for share in (0.02, 0.05, 0.08)]
        print(f"| {traffic.name} | {' | '.join(cells)} |", flush=True)
    print(
        "\nThe first suspect is the planted one in {:.1%}; with none planted, one is named in {:.1%}.".format(
            *suspect_rates(300)
        )
    )


if __name__ == "__main__":
    main()
