"""Labelled answers as rows to fit on, made with the product's own claims, evidence and features."""

import random
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.local_judge.labelled import Labelled, chatter_cases, falsified, public_set, support_cases
from benchmarks.local_judge.probes import fit_logistic
from groundwatch_monitor.judges.local.conflicts import Features
from groundwatch_monitor.judges.local.examination import Candidate, examine, read_claims
from groundwatch_monitor.judges.local.model.reader import Reader, Reading
from groundwatch_monitor.judges.local.overlap import overlap_features
from groundwatch_monitor.judges.local.parameters import Array, Linear
from groundwatch_monitor.judges.local.risk import entailment_features, token_states
from groundwatch_monitor.judges.local.text.claims import split_claims

MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
FOLDS = 5

_MAYBE_CHATTER = re.compile(
    r"passage|\bI\b|\bme\b|answer|summary|question|information|consult|note that|sorry to", re.I
)


@dataclass(frozen=True)
class Example:
    """A labelled claim, with everything about it that does not depend on the fit."""

    row: Labelled
    features: Features
    unsupported: bool
    weight: float
    #: These three are None for a claim that the model need not read.
    reading: Reading | None
    tokens: Array | None
    token_labels: Array | None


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
    for dataset in ("fitting", "ragtruth-train"):
        found = [
            claim.text for row in rows if row.dataset == dataset for claim in split_claims(row.turn.answer)
        ]
        texts = sorted({text for text in found if not _MAYBE_CHATTER.search(text) and len(text) > 5})
        claims += random.Random(0).sample(texts, min(len(texts), 900))
    labels = np.arange(len(chatter) + len(claims)) < len(chatter)
    return fit_logistic(np.stack(reader.embed(chatter + claims)), labels, 1 + labels, strength=30)


def prepare(rows: list[Labelled], reader: Reader, chatter: Linear) -> list[list[Example]]:
    """The claims of each answer that has any."""
    examinations = examine([row.turn for row in rows], reader, chatter)
    usable = [
        (row, found)
        for row, found in zip(rows, examinations, strict=True)
        if found.candidates and found.evidence.sentences
    ]
    readings = iter(read_claims([candidate for _, found in usable for candidate in found.candidates], reader))
    return [
        [
            _example(row, candidate, overlap, next(readings))
            for candidate, overlap in zip(found.candidates, overlap_features(found), strict=True)
        ]
        for row, found in usable
    ]


def _example(row: Labelled, candidate: Candidate, overlap: Features, readings: dict[str, Reading]) -> Example:
    unsupported = row.touches(candidate.statement.start, candidate.statement.end)
    if not readings:
        return Example(row, overlap, unsupported, 0, None, None, None)
    whole = readings["whole"]
    return Example(
        row,
        overlap | entailment_features(candidate, readings),
        unsupported,
        0 if candidate.statement.reply else _weight(row, unsupported),
        whole,
        token_states(candidate, whole),
        _marked_words(row, candidate)[whole.word_of_token],
    )


def _weight(row: Labelled, unsupported: bool) -> float:
    if row.dataset == "falsified":  # its other claims are already there, in the original
        return 0.1 * unsupported
    if row.dataset == "fitting":  # most of these cases are wrong, and most real answers are not
        return 0.4 if unsupported else 1.0 if row.faithful else 0.1
    return 1.0


def _marked_words(row: Labelled, candidate: Candidate) -> Array:
    """For each word of the hypothesis, whether it is in an unfaithful span of the answer."""
    statement = candidate.statement
    marked, position = [False] * len(statement.lead.split()), statement.start
    for word in statement.text.split():
        word = word.strip(".,:") or word
        found = row.turn.answer.find(word, position, statement.end)
        marked.append(found >= 0 and row.touches(found, found + len(word)))
        position = max(position, found)
    return np.array(marked)
