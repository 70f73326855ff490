"""Fits the local judge's parameters, in stages that each learn from the held-out output of the one before."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import lightgbm
import numpy as np

from benchmarks.local_judge.cut_offs import Unseen, with_cut_offs
from benchmarks.local_judge.examples import FOLDS, MODEL, Example, fold_of
from benchmarks.local_judge.probes import fit_logistic, fit_network, fit_ridge, mean_network
from groundwatch_monitor.judges.local.conflicts import Features
from groundwatch_monitor.judges.local.parameters import Array, Forest, Linear, Parameters, Probes
from groundwatch_monitor.judges.local.risk import (
    REGIMES,
    claim_state,
    own_risks,
    probe_features,
    regime,
    squashed,
)

CLAIM_PENALTY = 300.0
TREES = 300
BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.04,
    "num_leaves": 10,
    "min_data_in_leaf": 30,
    "lambda_l2": 10,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
# A claim's log-odds blend three fits: the trees, a regression on all features, and one on the token probe
# alone. The probe is the best judge of long prose, and blind to JSON's flags.
SHARES = {"json": (0.5, 0.5, 0.0), "brief": (0.45, 0.45, 0.1), "long": (0.3, 0.3, 0.4)}
# In the trees, more of these can only raise a claim's risk, or only lower it.
RAISES = re.compile(
    r"new_|misplaced_|unchosen_|wrong_|token_|claim_probe|flag_(?!agrees)|flipped|contradiction"
)
LOWERS = re.compile(r"in_|bigrams|worst_clause|entailment|right_")

Answer = list[tuple[Example, Features]]


class Trainer:
    """Fits on any set of folds."""

    def __init__(self, answers: list[list[Example]], chatter: Linear) -> None:
        self._chatter = chatter
        self._folds = [
            [claims for claims in answers if fold_of(claims[0].row) == fold] for fold in range(FOLDS)
        ]
        self._probes = cache(self._fit_probes)

    def fit(self, folds: Iterable[int] = range(FOLDS)) -> Parameters:
        """The cut-offs come from a cross-validation within `folds`."""
        used = frozenset(folds)
        probes = {fold: self._probes(used - {fold}) for fold in sorted(used)}
        answers = {fold: [_featured(claims, probes[fold]) for claims in self._folds[fold]] for fold in probes}
        mean = Probes(
            mean_network([one.token for one in probes.values()]),
            Linear(np.mean([one.claim.weights for one in probes.values()], 0)),
        )

        def fit_without(left_out: int | None) -> Parameters:
            kept = [answer for fold in answers if fold != left_out for answer in answers[fold]]
            return _fit_claim_risk(kept, self._chatter, mean)

        unseen = []
        for fold, found in answers.items():
            inner = fit_without(fold)
            for answer in found:
                claims = [features for _, features in answer]
                unseen.append(Unseen(answer[0][0].row, claims, own_risks(claims, inner)))
        return with_cut_offs(fit_without(None), unseen)

    def _fit_probes(self, folds: frozenset[int]) -> Probes:
        claims = [
            claim
            for fold in sorted(folds)
            for answer in self._folds[fold]
            for claim in answer
            if claim.weight
        ]
        weights = np.array([claim.weight for claim in claims])
        tokens = [claim.tokens for claim in claims if claim.tokens is not None]
        token = fit_network(
            np.vstack(tokens),
            np.hstack([claim.token_labels for claim in claims if claim.token_labels is not None]),
            np.repeat(weights, [len(rows) for rows in tokens]),
            seed=sum(2**fold for fold in folds),
        )
        states = np.stack([claim_state(claim.reading) for claim in claims if claim.reading])
        labels = np.array([claim.unsupported for claim in claims])
        return Probes(token, fit_ridge(states, labels, weights, CLAIM_PENALTY))


def _featured(claims: list[Example], probes: Probes) -> Answer:
    return [
        (claim, claim.features | probe_features(probes.token(claim.tokens), claim.reading, probes))
        if claim.reading and claim.tokens is not None
        else (claim, claim.features)
        for claim in claims
    ]


def _fit_claim_risk(answers: list[Answer], chatter: Linear, probes: Probes) -> Parameters:
    claims = [(example, features) for answer in answers for example, features in answer if example.weight]
    names = list(claims[0][1])
    table = np.array([[features[name] for name in names] for _, features in claims], float)
    labels = np.array([example.unsupported for example, _ in claims])
    weights = np.array([example.weight for example, _ in claims])
    inputs = squashed(table, names)
    from_tokens = [name.startswith("token_") for name in names]
    token_only = fit_logistic(inputs * from_tokens, labels, weights).weights
    # One regression with slopes that all regimes share, and a correction to them for each.
    regimes = np.array([regime(features) for _, features in claims])
    corrections = [inputs * (regimes == name)[:, None] for name in REGIMES]
    joint = fit_logistic(np.hstack([inputs, *corrections]), labels, weights, strength=60).weights
    common, *own = joint[:-1].reshape(len(REGIMES) + 1, -1)
    blends = []
    for name, slopes in zip(REGIMES, own, strict=True):
        trees, regression, token = SHARES[name]
        blend = regression * np.append(common + slopes, joint[-1]) + token * token_only
        blends.append(Linear(np.insert(blend, -1, trees)))
    forest = _fit_forest(table, labels, weights, names)
    return Parameters(MODEL, chatter, probes, names, forest, blends, Linear(np.zeros(1)), 0, 0, [])


def _fit_forest(table: Array, labels: Array, weights: Array, names: list[str]) -> Forest:
    directions = [1 if RAISES.match(name) else -1 if LOWERS.match(name) else 0 for name in names]
    claims = lightgbm.Dataset(table, labels, weight=weights)
    booster = lightgbm.train({**BOOSTING, "monotone_constraints": directions}, claims, TREES)
    nodes: list[Any] = []

    def add(node: dict[str, Any]) -> int:
        index = len(nodes)
        nodes.append((0, 0.0, (index, index), node.get("leaf_value", 0.0)))
        if "left_child" in node:
            children = (add(node["left_child"]), add(node["right_child"]))
            nodes[index] = (node["split_feature"], node["threshold"], children, 0.0)
        return index

    roots = [add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    return Forest(np.array(roots), *map(np.array, zip(*nodes, strict=True)))
