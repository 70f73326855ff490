"""The judge's model in PyTorch, for fitting. It computes what `Encoder` does, with the parts that are fitted apart."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from groundwatch_monitor.judges.local.model.deberta import LAYERS_PER_STAGE, position_rows
from groundwatch_monitor.judges.local.model.marks import Mark
from groundwatch_monitor.judges.local.model.parameters import Floats

RANK = 16
_TUNED = (
    "attention.self.query_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)
_LABELS = ("entailment", "neutral", "contradiction")


class LogOdds(NamedTuple):
    claim: Tensor
    unsupported: Tensor
    contradicted: Tensor
    #: For each token of each claim, in order.
    tokens: Tensor


class Network:
    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        with safe_open(folder / "model.safetensors", "pt") as file:
            names = [name for name in file.keys() if "word_embeddings" not in name]  # noqa: SIM118
            self._published = {name: file.get_tensor(name).float() for name in names}
        self._layers = [
            f"deberta.encoder.layer.{number}" for number in range(self._config["num_hidden_layers"])
        ]
        self.fitted: dict[str, Tensor] = {}
        positions = self._normalise(
            self._published["deberta.encoder.rel_embeddings.weight"], "deberta.encoder.LayerNorm"
        )
        self._positions = {
            name: self._by_head(self._dense(positions, name))
            for layer in self._layers
            for name in (f"{layer}.attention.self.query_proj", f"{layer}.attention.self.key_proj")
        }
        self.fitted = {name: tensor.requires_grad_() for name, tensor in self._starting_point().items()}

    def resume(self, arrays: dict[str, Floats]) -> None:
        self.fitted = {name: torch.tensor(arrays[name], requires_grad=True) for name in self.fitted}

    def arrays(self) -> dict[str, Floats]:
        fitted = {name: tensor.detach().numpy().copy() for name, tensor in self.fitted.items()}
        return fitted | {"published_classifier": self._published["classifier.weight"].numpy()}

    def __call__(self, ids: Tensor, embeddings: Tensor, marks: Tensor) -> LogOdds:
        fitted = self.fitted
        mask = torch.where(ids == self._config["pad_token_id"], -1e4, 0)[:, None, None]
        own = marks[..., Mark.CLAIM] > 0
        read = own.clone()
        read[:, 0] = True
        state = self._normalise(embeddings, "deberta.embeddings.LayerNorm")
        for number, layer in enumerate(self._layers):
            if number == LAYERS_PER_STAGE:
                state = state + marks @ fitted["marks"]
            if number == 2 * LAYERS_PER_STAGE:
                middle = state[own]
            attended = self._attention(state, mask, f"{layer}.attention.self")
            if layer == self._layers[-1]:  # nothing reads the other tokens' last states
                state, attended = state[read], attended[read]
            state = self._residual(attended, state, f"{layer}.attention.output")
            state = self._residual(
                functional.gelu(self._dense(state, f"{layer}.intermediate.dense")), state, f"{layer}.output"
            )
        pooled = functional.gelu(self._dense(state[~own[read]], "pooler.dense"))
        entailment, neutral, contradiction = functional.linear(
            pooled, fitted["classifier"], fitted["classifier_bias"]
        ).T
        states, counts = torch.cat([middle, state[own[read]]], 1), own.sum(1).tolist()
        objections = states @ fitted["token"] + marks[own] @ fitted["token_marks"]
        strongest = torch.stack([part.logsumexp(0) for part in objections.split(counts)])
        doubts = torch.stack(
            [torch.logaddexp(neutral, contradiction) - entailment, strongest, torch.ones(len(ids))]
        )
        claim = (
            torch.stack([part.mean(0) for part in states.split(counts)]) @ fitted["claim"]
            + fitted["claim_bias"]
        )
        return LogOdds(claim, fitted["blend"] @ doubts, contradiction - neutral, objections)

    def _starting_point(self) -> dict[str, Tensor]:
        width = self._config["hidden_size"]
        order = [self._config["label2id"][label] for label in _LABELS]
        start = {
            "marks": torch.zeros(len(Mark), width),
            "classifier": self._published["classifier.weight"][order],
            "classifier_bias": self._published["classifier.bias"][order],
            "token": torch.zeros(2 * width),
            "token_marks": torch.zeros(len(Mark)),
            "claim": torch.zeros(2 * width),
            "claim_bias": torch.zeros(1),
            "blend": torch.tensor([0.3, 0.5, -0.8]),
        }
        start["token_marks"][[Mark.CLAIM, Mark.NEW_WORD, Mark.FIGURE_NEW, Mark.FIGURE_OTHER_UNIT]] = (
            torch.tensor([-3.0, 1, 2, 2])
        )
        for name in (f"{layer}.{part}" for layer in self._layers[LAYERS_PER_STAGE:] for part in _TUNED):
            outputs, inputs = self._published[f"{name}.weight"].shape
            start[f"{name}.down"] = torch.randn(RANK, inputs) / math.sqrt(inputs)
            start[f"{name}.up"] = torch.zeros(outputs, RANK)
        return start

    def _attention(self, state: Tensor, mask: Tensor, name: str) -> Tensor:
        query, key, value = (
            self._by_head(self._dense(state, f"{name}.{part}_proj")) for part in ("query", "key", "value")
        )
        rows = torch.from_numpy(position_rows(state.shape[1], self._config))
        to_position = _by_distance(query, self._positions[f"{name}.key_proj"][:, rows.flip(0)])
        from_position = _by_distance(key, self._positions[f"{name}.query_proj"][:, rows])
        scores = query @ key.mT + to_position + from_position.mT
        weights = torch.add(mask, scores, alpha=1 / math.sqrt(3 * query.shape[-1])).softmax(-1)
        return (weights @ value).transpose(1, 2).flatten(2)

    def _by_head(self, state: Tensor) -> Tensor:
        return state.unflatten(-1, (self._config["num_attention_heads"], -1)).transpose(-2, -3).contiguous()

    def _residual(self, update: Tensor, state: Tensor, name: str) -> Tensor:
        return self._normalise(self._dense(update, f"{name}.dense") + state, f"{name}.LayerNorm")

    def _dense(self, state: Tensor, name: str) -> Tensor:
        rows = state.flatten(0, -2)
        result = functional.linear(rows, self._published[f"{name}.weight"], self._published[f"{name}.bias"])
        if f"{name}.up" in self.fitted:
            result.addmm_(rows @ self.fitted[f"{name}.down"].T, self.fitted[f"{name}.up"].T)
        return result.unflatten(0, state.shape[:-1])

    def _normalise(self, state: Tensor, name: str) -> Tensor:
        scale, shift = self._published[f"{name}.weight"], self._published[f"{name}.bias"]
        return functional.layer_norm(state, scale.shape, scale, shift, self._config["layer_norm_eps"])


def _by_distance(content: Tensor, positions: Tensor) -> Tensor:
    """Entry (i, j) is token i against position `j - i + length - 1`. Reshaping shifts the rows without a copy."""
    length = content.shape[2]
    flat = (content @ positions.mT).flatten(2)[..., length - 1 : -1]
    return flat.unflatten(2, (length, 2 * length - 2))[..., :length]
