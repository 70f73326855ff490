"""DeBERTa-v3's forward pass, built as OpenVINO graphs straight from a safetensors file."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from groundwatch_monitor.judges.local.model.parameters import Floats, Parameters
from groundwatch_monitor.judges.local.model.runtime import ops, ov
from groundwatch_monitor.judges.local.model.vocabulary import Integers

Node = Any

# The marks are added after the first stage, and the read-outs take the states after the other two.
LAYERS_PER_STAGE = 4


class Deberta:
    def __init__(
        self, folder: Path, parameters: Parameters, threads: int | None = None, bf16: bool = True
    ) -> None:
        self._config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        weights: Any = safe_open(folder / "model.safetensors", "np")
        self._file = weights
        self._parameters = parameters
        parameters.check_fitted_to(self._weight("classifier.weight"))
        self._width: int = self._config["hidden_size"]
        self._heads: int = self._config["num_attention_heads"]
        self._positions = self._normalise(
            self._weight("deberta.encoder.rel_embeddings.weight"), "deberta.encoder.LayerNorm"
        )
        core = ov.Core()
        bf16 = bf16 and "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        options = {
            # Always stated: on Arm the default is f16, whose range DeBERTa's activations can exceed.
            "INFERENCE_PRECISION_HINT": "bf16" if bf16 else "f32",
            "INFERENCE_NUM_THREADS": threads or 0,
            "ENABLE_CPU_PINNING": False,
            # Kernels are kept for each input shape; the default of 5,000 grows to gigabytes.
            "CPU_RUNTIME_CACHE_CAPACITY": 400,
        }
        self._stages = [
            core.compile_model(self._stage(first), "CPU", options).create_infer_request()
            for first in range(0, self._config["num_hidden_layers"], LAYERS_PER_STAGE)
        ]

    def states(self, ids: Integers, embeddings: Floats, marks: Floats) -> Floats:
        """For a padded batch: each token's states after the last two stages, end to end."""
        mask = np.where(ids == self._config["pad_token_id"], -1e4, 0).astype(np.float32)[:, None, None]
        fixed = [mask, *self._position_lookups(ids.shape[1])]
        lower, middle, upper = self._stages
        first = lower.infer([self._normalise(embeddings, "deberta.embeddings.LayerNorm"), *fixed])[0]
        second = middle.infer([first + marks @ self._parameters.arrays["marks"], *fixed])[0]
        return np.concatenate([second, upper.infer([second, *fixed])[0]], axis=-1)

    def _position_lookups(self, length: int) -> list[NDArray[np.int32]]:
        """The position embeddings in use, and where each pair of tokens finds its two scores against them."""
        rows = position_rows(length, self._config)
        query, key = np.indices((length, length)).reshape(2, -1)
        column = query - key + length - 1
        return [
            part.astype(np.int32) for part in (rows, query * len(rows) + column, key * len(rows) + column)
        ]

    def _stage(self, first: int) -> Any:
        hidden = ops.parameter([-1, -1, self._width], np.float32)
        mask = ops.parameter([-1, 1, 1, -1], np.float32)
        lookups = [ops.parameter([-1], np.int32) for _ in range(3)]
        state = hidden
        for layer in range(first, first + LAYERS_PER_STAGE):
            name = f"deberta.encoder.layer.{layer}"
            attended = self._attention(state, mask, lookups, f"{name}.attention.self")
            state = self._residual(attended, state, f"{name}.attention.output")
            expanded = ops.gelu(_dense(state, *self._tuned(f"{name}.intermediate.dense")), "erf")
            state = self._residual(expanded, state, f"{name}.output")
        return ov.Model([state], [hidden, mask, *lookups])

    def _attention(self, state: Node, mask: Node, lookups: list[Node], name: str) -> Node:
        rows, by_query, by_key = lookups
        size = self._width // self._heads
        # Three scores are summed (content to content, to position, and from position), hence the 3.
        scale = math.sqrt(3 * size)
        to_query = [part / scale for part in self._tuned(f"{name}.query_proj")]
        to_key, to_value = self._tuned(f"{name}.key_proj"), self._tuned(f"{name}.value_proj")
        # Positions are projected by the published weights, as they were in the fit.
        position_key = self.published(f"{name}.key_proj")
        position_query = [part / scale for part in self.published(f"{name}.query_proj")]
        swap = _integers(0, 2, 1, 3)
        query, key, value = (
            ops.transpose(ops.reshape(_dense(state, *affine), _integers(0, 0, self._heads, size), True), swap)
            for affine in (to_query, to_key, to_value)
        )
        scores = ops.matmul(query, key, False, True)
        shape = ops.shape_of(scores)
        for content, (weight, bias), lookup in (
            (query, position_key, by_query),
            (key, position_query, by_key),
        ):
            table = (self._positions @ weight.T + bias).reshape(1, -1, self._heads, size).swapaxes(1, 2)
            positions = ops.gather(ops.constant(np.ascontiguousarray(table)), rows, 2)
            against_all = ops.reshape(ops.matmul(content, positions, False, True), _integers(0, 0, -1), True)
            scores = ops.add(scores, ops.reshape(ops.gather(against_all, lookup, 2), shape, False))
        mixed = ops.matmul(ops.softmax(ops.add(scores, mask), 3), value, False, False)
        return ops.reshape(ops.transpose(mixed, swap), _integers(0, 0, self._width), True)

    def _residual(self, update: Node, state: Node, name: str) -> Node:
        total = ops.add(_dense(update, *self._tuned(f"{name}.dense")), state)
        normal = ops.mvn(total, _integers(-1), True, self._config["layer_norm_eps"], "inside_sqrt")
        scale, shift = self.published(f"{name}.LayerNorm")
        return ops.add(ops.multiply(normal, ops.constant(scale)), ops.constant(shift))

    def _normalise(self, rows: Floats, name: str) -> Floats:
        scale, shift = self.published(name)
        spread = np.sqrt(rows.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        normal: Floats = (rows - rows.mean(-1, keepdims=True)) / spread * scale + shift
        return normal

    def _tuned(self, name: str) -> list[Floats]:
        weight, bias = self.published(name)
        return [weight + self._parameters.difference(name), bias]

    def published(self, name: str) -> list[Floats]:
        return [self._weight(f"{name}.weight"), self._weight(f"{name}.bias")]

    def _weight(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(name), np.float32)


def position_rows(length: int, config: dict[str, Any]) -> Integers:
    """The row of the position embeddings for each distance from `1 - length` to `length - 1`."""
    buckets, farthest = config["position_buckets"], config["max_position_embeddings"] - 1
    exact = buckets // 2
    distance = np.arange(1 - length, length)
    size = np.maximum(np.abs(distance), exact)
    logarithmic = np.ceil(np.log(size / exact) / math.log(farthest / exact) * (exact - 1)) + exact
    bucket = np.where(np.abs(distance) <= exact, distance, np.sign(distance) * logarithmic)
    rows: Integers = np.clip(bucket + buckets, 0, 2 * buckets - 1).astype(np.int64)
    return rows


def _dense(state: Node, weight: Floats, bias: Floats) -> Node:
    return ops.add(ops.matmul(state, ops.constant(weight), False, True), ops.constant(bias))


def _integers(*values: int) -> Node:
    return ops.constant(np.array(values, np.int64))
