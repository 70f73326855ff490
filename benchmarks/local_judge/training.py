"""Fits the local judge's parameters, with the product's own claims, evidence and features."""

import random
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks.local_judge.labelled import Labelled, chatter_cases, falsified, public_set, support_cases
from monitor.judges.local.examination import Examination, examine
from monitor.judges.local.model.reader import Reader, Reading
from monitor.judges.local.overlap import Features, overlap_features
from monitor.judges.local.parameters import Array, Forest, Linear, Parameters, Probes
from monitor.judges.local.risk import (
    answer_risk,
    answer_summary,
    claim_risks,
    claim_state,
    model_features,
    with_neighbours,
)
from monitor.judges.local.text.claims import split_claims

MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
FOLDS = 5
# The share of unfaithful QA answers that the cascade must send on, and a margin for unseen answers.
SENT_ON = 0.96
TOKEN_PENALTY, CLAIM_PENALTY = 3000.0, 300.0
TREES = 300
BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.04,
    "num_leaves": 14,
    "min_data_in_leaf": 30,
    "lambda_l2": 10,
    "feature_fraction": 0.4,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
# More of these can only raise a claim's risk, or only lower it, whatever the data happens to show.
RAISES = re.compile(
    r"new_|misplaced_|unchosen_|wrong_|token_|claim_probe|flag_(?!agrees)|flipped|neutral|contradiction"
)
LOWERS = re.compile(r"in_|bigrams|worst_clause|entailment")


@dataclass(frozen=True)
class Example:
    """A labelled answer with everything about it that does not depend on the fit."""

    row: Labelled
    examination: Examination
    readings: list[Reading]
    overlap: list[Features]
    #: For each claim: whether it is unsupported, and how much it counts.
    labels: Array
    weights: Array

    @property
    def fold(self) -> int:
        return fold_of(self.row)

    def features(self, probes: Probes) -> list[Features]:
        claims = zip(self.examination.candidates, self.readings, self.overlap, strict=True)
        return [row | model_features(candidate, reading, probes) for candidate, reading, row in claims]


def fold_of(row: Labelled) -> int:
    return zlib.crc32(row.source.encode()) % FOLDS


def training_rows(data: Path) -> list[Labelled]:
    ragtruth = public_set(data, "ragtruth") + public_set(data, "ragtruth-train")
    return (
        ragtruth + falsified([row for row in ragtruth if row.task != "data2txt"]) + support_cases("fitting")
    )


def fit_chatter(rows: list[Labelled], reader: Reader) -> Linear:
    """Uses no text from ragtruth.jsonl.gz, so one fit serves every fold."""
    chatter, claims = chatter_cases("fitting")
    chance = random.Random(0)
    for dataset, count in (("fitting", 600), ("ragtruth-train", 900)):
        statements = [
            claim for row in rows if row.dataset == dataset for claim in split_claims(row.turn.answer)
        ]
        texts = sorted({claim.text for claim in statements})
        remarks = re.compile(
            r"passage|\bI\b|\bme\b|answer|summary|question|information|^(Sure|Yes|No)\W*$", re.I
        )
        claims += chance.sample([text for text in texts if not remarks.search(text)], count)
    labels = [True] * len(chatter) + [False] * len(claims)
    return _logistic(
        np.stack(reader.embed(chatter + claims)), labels, C=0.5, class_weight={True: 2, False: 1}
    )


def prepare(rows: list[Labelled], reader: Reader, chatter: Linear) -> list[Example]:
    examinations = examine([row.turn for row in rows], reader, chatter)
    usable = [(row, found) for row, found in zip(rows, examinations, strict=True) if found.candidates]
    readings = iter(reader.read([candidate.pair for _, found in usable for candidate in found.candidates]))
    examples = []
    for row, found in usable:
        labels = np.array([row.touches(c.statement.start, c.statement.end) for c in found.candidates])
        counted = np.array([not candidate.statement.reply for candidate in found.candidates])
        own = [next(readings) for _ in found.candidates]
        examples.append(
            Example(row, found, own, overlap_features(found), labels, _weights(row, labels) * counted)
        )
    return examples


def _weights(row: Labelled, labels: Array) -> Array:
    if row.dataset == "falsified":  # its other claims are already there, in the original
        return labels * 0.3
    if row.dataset == "fitting":  # most of these cases are wrong, and most real answers are not
        return np.where(labels, 0.3, 1.0 if row.faithful else 0.15)
    return np.ones(len(labels))


class Trainer:
    """Fits on any set of folds. The trees only ever see probe scores for sources that the probe has not."""

    def __init__(self, examples: list[Example], chatter: Linear) -> None:
        self._chatter = chatter
        self._folds = [[example for example in examples if example.fold == fold] for fold in range(FOLDS)]
        self._token_sums = [_moments(map(_token_rows, fold)) for fold in self._folds]
        self._claim_sums = [_moments(map(_claim_rows, fold)) for fold in self._folds]
        self._probes = cache(self._fit_probes)

    def fit(self, folds: Iterable[int] = range(FOLDS)) -> Parameters:
        """The threshold and cut-offs come from a cross-validation within `folds`."""
        used = frozenset(folds)
        rows = {
            fold: [(example, example.features(self._probes(used - {fold}))) for example in self._folds[fold]]
            for fold in sorted(used)
        }
        names = list(with_neighbours(rows[min(used)][0][1])[0])
        tables = {fold: _table(rows[fold], names) for fold in rows}
        forest = _fit_forest(list(tables.values()), names)
        fitted = Parameters(
            MODEL, self._chatter, self._probes(used), names, forest, Linear(np.zeros(3)), 0, 0, []
        )
        unseen = []
        for fold in rows:
            inner = replace(fitted, forest=_fit_forest([tables[f] for f in rows if f != fold], names))
            unseen += [
                (example.row, claim_risks(features, inner))
                for example, features in rows[fold]
                if example.row.dataset.startswith("ragtruth")
            ]
        return _with_cut_offs(fitted, unseen)

    def _fit_probes(self, folds: frozenset[int]) -> Probes:
        return Probes(
            _ridge([self._token_sums[fold] for fold in sorted(folds)], TOKEN_PENALTY),
            _ridge([self._claim_sums[fold] for fold in sorted(folds)], CLAIM_PENALTY),
        )


def _with_cut_offs(fitted: Parameters, unseen: list[tuple[Labelled, Array]]) -> Parameters:
    unfaithful = np.array([not row.faithful for row, _ in unseen])
    is_qa = np.array([row.task == "qa" for row, _ in unseen])
    worst = np.array([risks.max() for _, risks in unseen])
    grid = np.arange(0.15, 0.7, 0.01)
    f1 = [f1_score(unfaithful, worst >= t) + f1_score(unfaithful[is_qa], worst[is_qa] >= t) for t in grid]
    # Smoothed, because the best single point of so flat a curve is mostly luck.
    threshold = round(float(grid[np.convolve(f1, np.ones(9), "same").argmax()]), 2)
    answer = _logistic(np.array([answer_summary(risks) for _, risks in unseen]), unfaithful)
    fitted = replace(fitted, threshold=threshold, answer=answer)
    risk = np.array([answer_risk(risks, fitted) for _, risks in unseen])
    return replace(fitted, settle_under=round(float(np.quantile(risk[unfaithful & is_qa], 1 - SENT_ON)), 4))


def _logistic(rows: Array, labels: Any, **options: Any) -> Linear:
    model = LogisticRegression(max_iter=2000, **options).fit(rows, labels)
    return Linear(np.append(model.coef_[0], model.intercept_).astype(np.float32))


def _claim_rows(example: Example) -> tuple[Array, Array, Array]:
    return np.stack([claim_state(reading) for reading in example.readings]), example.labels, example.weights


def _token_rows(example: Example) -> tuple[Array, Array, Array]:
    answer = example.row.turn.answer
    labels, weights = [], []
    for candidate, reading, weight in zip(
        example.examination.candidates, example.readings, example.weights, strict=True
    ):
        statement = candidate.statement
        wrong, position = [False] * len(statement.lead.split()), statement.start
        for word in statement.text.split():
            word = word.strip(".,:") or word
            found = answer.find(word, position, statement.end)
            wrong.append(found >= 0 and example.row.touches(found, found + len(word)))
            position = max(position, found)
        labels.append(np.array(wrong)[reading.word_of_token])
        weights.append(np.full(len(reading.states), weight))
    return np.vstack([reading.states for reading in example.readings]), np.hstack(labels), np.hstack(weights)


def _moments(parts: Iterable[tuple[Array, Array, Array]]) -> Array:
    """The weighted products of [states, 1, label] with itself: all that a ridge regression needs."""
    states, labels, weights = map(np.concatenate, zip(*parts, strict=True))
    rows = np.column_stack([states, np.ones_like(labels), labels])[weights > 0].astype(np.float32)
    rows *= np.sqrt(weights[weights > 0, None], dtype=np.float32)
    moments: Array = (rows.T @ rows).astype(float)
    return moments


def _ridge(moments: list[Array], penalty: float) -> Linear:
    total = np.sum(moments, 0)
    penalties = np.append(np.full(len(total) - 2, penalty), 0)
    return Linear(np.linalg.solve(total[:-1, :-1] + np.diag(penalties), total[:-1, -1]).astype(np.float32))


def _table(rows: list[tuple[Example, list[Features]]], names: list[str]) -> Array:
    """Features, then label and weight, for each claim that counts."""
    table = np.array(
        [
            [*(claim[name] for name in names), label, weight]
            for example, features in rows
            for claim, label, weight in zip(
                with_neighbours(features), example.labels, example.weights, strict=True
            )
        ]
    )
    counted: Array = table[table[:, -1] > 0]
    return counted


def _fit_forest(tables: list[Array], names: list[str]) -> Forest:
    table = np.vstack(tables)
    directions = [1 if RAISES.match(name) else -1 if LOWERS.match(name) else 0 for name in names]
    claims = lightgbm.Dataset(table[:, :-2], table[:, -2], weight=table[:, -1])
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
