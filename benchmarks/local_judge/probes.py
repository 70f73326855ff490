"""Fits the read-outs of the model's hidden states."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from groundwatch_monitor.judges.local.parameters import Array, Linear, Network

UNITS = 48
EPOCHS = 2
BATCH = 256
DROPOUT = 0.3
LEARNING_RATE = 1e-3
WEIGHT_DECAY = 1.0
# Nineteen tokens in twenty are fine, so an epoch draws this share of those, and weights them up.
CLEAN_SHARE = 0.35


def fit_logistic(rows: Array, labels: Any, weights: Any = None, strength: float = 1.0) -> Linear:
    """`strength` is that of the penalty on standardised columns."""
    centre, spread = rows.mean(0), np.where(rows.std(0) > 1e-6, rows.std(0), 1)
    model = LogisticRegression(C=1 / strength, max_iter=2000).fit((rows - centre) / spread, labels, weights)
    slopes = model.coef_[0] / spread
    return Linear(np.append(slopes, model.intercept_[0] - slopes @ centre).astype(np.float32))


def fit_ridge(rows: Array, labels: Array, weights: Array, penalty: float) -> Linear:
    scaled = np.column_stack([rows, np.ones_like(labels), labels]) * np.sqrt(
        weights[:, None], dtype=np.float32
    )
    moments = (scaled.T @ scaled).astype(float)
    penalties = np.diag(np.append(np.full(rows.shape[1], penalty), 0))
    return Linear(np.linalg.solve(moments[:-1, :-1] + penalties, moments[:-1, -1]).astype(np.float32))


def fit_network(rows: Array, labels: Array, weights: Array, seed: int) -> Network:
    """AdamW with dropout, which scikit-learn's network lacks and this much noise in the labels needs."""
    chance = np.random.default_rng(seed)
    counted = np.flatnonzero(weights)
    sample = rows[counted[::20]].astype(np.float32)
    centre, spread = sample.mean(0), sample.std(0) + 1e-3
    weights = np.where(labels, weights, weights / CLEAN_SHARE).astype(np.float32)
    batches = []
    for _ in range(EPOCHS):
        drawn = counted[labels[counted] | (chance.random(len(counted)) < CLEAN_SHARE)]
        batches += np.array_split(chance.permutation(drawn), len(drawn) // BATCH + 1)
    hidden = (chance.uniform(-1, 1, (UNITS, rows.shape[1])) / rows.shape[1] ** 0.5).astype(np.float32)
    output = (chance.uniform(-1, 1, UNITS) / UNITS**0.5).astype(np.float32)
    shifts, intercept = np.zeros(UNITS, np.float32), np.array([-2.7], np.float32)
    tensors = [hidden, output, shifts, intercept]
    means, squares = ([np.zeros_like(tensor) for tensor in tensors] for _ in range(2))
    for step, batch in enumerate(batches, 1):
        inputs = (rows[batch].astype(np.float32) - centre) / spread
        units = inputs @ hidden.T + shifts
        gate = ((units > 0) & (chance.random(units.shape) > DROPOUT)) / np.float32(1 - DROPOUT)
        units *= gate
        error = (expit(units @ output + intercept) - labels[batch]) * weights[batch] / BATCH
        back = np.outer(error, output) * gate
        gradients = (back.T @ inputs, error @ units, back.sum(0), error.sum(keepdims=True))
        rate = LEARNING_RATE * (1 - (step - 1) / len(batches))
        for tensor, gradient, mean, square in zip(tensors, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            tensor -= rate / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        hidden *= 1 - rate * WEIGHT_DECAY
        output *= 1 - rate * WEIGHT_DECAY
    hidden /= spread
    return Network(
        np.column_stack([hidden, shifts - hidden @ centre]).astype(np.float16),
        Linear(np.append(output, intercept)),
    )


def mean_network(networks: list[Network]) -> Network:
    """One wide network whose output is the mean of theirs."""
    outputs = np.stack([network.output.weights for network in networks]) / len(networks)
    output = Linear(np.append(outputs[:, :-1], outputs[:, -1].sum()))
    return Network(np.vstack([network.hidden for network in networks]), output)
