"""When a share rose, and which tag values explain it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy  # loads scipy.special, which is slow, on first use
from numpy.typing import NDArray

from groundwatch_monitor.statistics.quantile import effective_size

FALSE_SUSPECT_RATE = 0.05
LEAST_ANSWERS, MOST_SUSPECTS = 5, 3
#: The log-likelihood ratio from which a change point is believed.
CLEAR_CHANGE = 4
Flags = NDArray[np.bool_]


class Suspect(NamedTuple):
    tag: str
    value: str
    answers: int
    share: float
    share_elsewhere: float


def change_point(bad: Flags) -> int | None:
    """Where, in answers ordered by time, the share most likely stepped up. None if it never clearly did."""
    if len(bad) < 2:
        return None
    before, hits = np.arange(1, len(bad)), np.cumsum(bad)[:-1]
    after, later_hits = len(bad) - before, bad.sum() - hits
    gain = _fit(hits, before) + _fit(later_hits, after) - _fit(bad.sum(), len(bad))
    gain[later_hits / after <= hits / before] = 0
    return int(gain.argmax()) + 1 if gain.max() >= CLEAR_CHANGE else None


def find_suspects(
    bad: Flags, tags: Sequence[Mapping[str, str]], conversations: NDArray[Any], onset: int
) -> list[Suspect]:
    """Fisher's exact test of each value against the rest, with Bonferroni's correction.

    It looks at the answers since `onset`, and at all of them: a release that took all traffic at once stands
    out only against the time before. Each suspect's answers are set aside before the next is sought.
    """
    counts = Counter(pair for own in tags for pair in own.items())
    distinct = Counter(tag for tag, _ in counts)
    members = {
        (tag, value): np.array([own.get(tag) == value for own in tags])
        for (tag, value), count in counts.most_common(500)
        if count >= LEAST_ANSWERS and distinct[tag] <= max(100, len(tags) // 100)
    }
    clusters = np.unique(conversations, return_inverse=True)[1]
    worth = effective_size(np.bincount(clusters, bad), np.bincount(clusters)) / len(bad) if members else 1
    windows = [np.arange(len(bad)) >= start for start in {onset, 0}]
    limit = FALSE_SUSPECT_RATE / max(len(members) * len(windows), 1)
    unexplained = np.ones(len(bad), dtype=bool)
    suspects: list[Suspect] = []
    while members and len(suspects) < MOST_SUSPECTS:
        trials = [
            (pair, inside & window & unexplained, ~inside & window & unexplained)
            for pair, inside in members.items()
            for window in windows
        ]
        log_p_values = [_log_p(bad[inside], bad[outside], worth) for _, inside, outside in trials]
        if min(log_p_values) > np.log(limit):
            break
        pair, inside, outside = trials[int(np.argmin(log_p_values))]
        suspects.append(
            Suspect(*pair, int(inside.sum()), float(bad[inside].mean()), float(bad[outside].mean()))
        )
        unexplained &= ~members.pop(pair)
    return suspects


def _fit(hits: Any, trials: Any) -> Any:
    return scipy.special.xlogy(hits, hits / trials) + scipy.special.xlogy(trials - hits, 1 - hits / trials)


def _log_p(inside: Flags, outside: Flags, worth: float) -> float:
    """One-sided. Counts are scaled by `worth`, which is under 1 when a conversation's turns agree."""
    cells = [
        round(worth * int(count))
        for count in (inside.sum(), (~inside).sum(), outside.sum(), (~outside).sum())
    ]
    bad_in, good_in, bad_out, good_out = cells
    shift = np.arange(min(good_in, bad_out) + 1)
    margins = [bad_in + good_in, bad_out + good_out, bad_in + bad_out, good_in + good_out]
    tables = np.array([bad_in + shift, good_in - shift, bad_out - shift, good_out + shift])
    constant = scipy.special.gammaln(np.array(margins) + 1).sum() - scipy.special.gammaln(sum(cells) + 1)
    return float(scipy.special.logsumexp(constant - scipy.special.gammaln(tables + 1).sum(axis=0)))
