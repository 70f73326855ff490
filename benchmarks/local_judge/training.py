"""Fits the network to examples."""

import os
import random
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from benchmarks.local_judge.examples import Example
from benchmarks.local_judge.network import Network
from groundwatch_monitor.judges.local.model.marks import Mark, padded
from groundwatch_monitor.judges.local.model.vocabulary import Vocabulary

# A step takes this many batches, each of sequences of one length and of about this many tokens.
BATCHES_PER_STEP = 4
BATCH_TOKENS = 520
WARM_UP = 0.04
RATES = {"marks": 6e-3, "token_marks": 2e-2, "blend": 3e-3, "claim": 1e-3, "token": 5e-4, "classifier": 1e-4}
USUAL_RATE = 7e-4
# Each family of marks is hidden now and then, so that the model reads the text too, and so that it can be ablated.
MARK_FAMILIES = {
    "words": slice(Mark.IN_OTHER_PART, Mark.FIGURE_STATED),
    "figures": slice(Mark.FIGURE_STATED, None),
}
MARK_DROPOUT = 0.06

Batch = list[Example]


class Stage(NamedTuple):
    #: Multiplies the learning rates.
    pace: float
    #: The share of its batches that it gets through.
    length: float


# The first ends before its rates have fallen to nothing, and the second carries on from there.
FIRST_STAGE, SECOND_STAGE = Stage(1, 0.84), Stage(0.45, 1)


def train(network: Network, examples: list[Example], vocabulary: Vocabulary, stage: Stage) -> Iterator[None]:
    """Yields now and then, for the caller to save what has been learned."""
    chance = random.Random(0)
    batches = list(_batches(examples, chance))
    steps = [batches[first : first + BATCHES_PER_STEP] for first in range(0, len(batches), BATCHES_PER_STEP)]
    tensors = list(network.fitted.values())
    groups = [
        {"params": [tensor], "lr": stage.pace * RATES.get(name, USUAL_RATE)}
        for name, tensor in network.fitted.items()
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * len(steps)), 1, 1.5 * (1 - step / len(steps)))
    )

    def gradients(inputs: tuple[Batch, int]) -> tuple[Tensor, tuple[Tensor, ...]]:
        losses = _losses(network, inputs[0], vocabulary, random.Random(inputs[1]))
        return losses.detach(), torch.autograd.grad(losses.sum(), tensors, materialize_grads=True)

    # One batch to a core is faster than all cores on one batch.
    torch.set_num_threads(1)
    steps_taken = steps[: round(stage.length * len(steps))]
    started, recent = time.monotonic(), []
    with ThreadPoolExecutor(os.cpu_count(), initializer=torch.set_num_threads, initargs=(1,)) as pool:
        for number, step in enumerate(steps_taken, 1):
            losses, parts = zip(
                *pool.map(gradients, [(batch, chance.getrandbits(32)) for batch in step]), strict=True
            )
            for tensor, *pieces in zip(tensors, *parts, strict=True):
                tensor.grad = sum(pieces) / 16
            torch.nn.utils.clip_grad_norm_(tensors, 2.0)
            optimiser.step()
            schedule.step()
            recent.append(sum(losses))
            if number % 25 == 0 or number == len(steps_taken):
                means = ", ".join(f"{loss:.2f}" for loss in torch.stack(recent).mean(0))
                minutes = (time.monotonic() - started) / 60
                print(
                    f"Step {number} of {len(steps_taken)}, {minutes:.1f} min, losses {means}", file=sys.stderr
                )
                recent.clear()
                yield


def _batches(examples: list[Example], chance: random.Random) -> Iterator[Batch]:
    batches: list[Batch] = []
    for alone in (True, False):
        batches.append([])
        kind = [example for example in examples if (example.is_claim is not None) == alone]
        for example in sorted(kind, key=lambda example: len(example.tokens) + 4 * chance.random()):
            if (len(batches[-1]) + 0.5) * len(example.tokens) > (BATCH_TOKENS / 2 if alone else BATCH_TOKENS):
                batches.append([])
            batches[-1].append(example)
    chance.shuffle(batches)
    yield from filter(None, batches)


def _losses(network: Network, batch: Batch, vocabulary: Vocabulary, chance: random.Random) -> Tensor:
    """The batch's sums of four losses: claim or not, unsupported or not, contradicted or not, and by token."""
    ids, marks = padded([example.tokens for example in batch], max(len(example.tokens) for example in batch))
    for row in marks:
        for family in MARK_FAMILIES.values():
            if chance.random() < MARK_DROPOUT:
                row[:, family] = 0
    odds = network(*map(torch.from_numpy, (ids, vocabulary.rows(ids), marks)))
    by_example = odds.tokens.split((marks[..., Mark.CLAIM] > 0).sum(1).tolist())
    losses = torch.zeros(4)
    for row, example in enumerate(batch):
        if example.is_claim is not None:
            losses[0] += 0.5 * cross_entropy(odds.claim[row], torch.tensor(float(example.is_claim)))
            continue
        losses[1] += cross_entropy(
            odds.unsupported[row] + example.excess, torch.tensor(float(example.unsupported or 0))
        )
        if example.unsupported:
            losses[2] += 0.2 * cross_entropy(
                odds.contradicted[row], torch.tensor(float(example.contradicted))
            )
        if example.faulty_tokens is not None:
            by_token = cross_entropy(
                by_example[row], torch.from_numpy(example.faulty_tokens), reduction="sum"
            )
            losses[3] += 0.2 * by_token / np.sqrt(len(example.faulty_tokens))
    return losses
