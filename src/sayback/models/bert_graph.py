"""Builds an 8-bit ONNX graph from a BERT checkpoint, for an encoder published only as safetensors."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper
from safetensors import safe_open

from sayback.models.graphs import GraphBuilder, quantised

_OPSET = 20
_IR_VERSION = 9


def bert_graph(checkpoint: Path, config: Path) -> bytes:
    """A graph from `input_ids` to the last layer's states. It takes one unpadded text at a time."""
    settings = json.loads(config.read_bytes())
    with safe_open(checkpoint, framework="numpy") as weights:
        bert = _Bert(weights, settings)
        states = bert.embed("input_ids")
        for layer in range(settings["num_hidden_layers"]):
            states = bert.layer(states, f"encoder.layer.{layer}")
    return bert.serialised(
        "bert",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, "tokens", settings["hidden_size"]])],
        opsets={"": _OPSET},
        ir_version=_IR_VERSION,
    )


class _Bert(GraphBuilder):
    def __init__(self, weights: Any, settings: dict[str, Any]) -> None:
        super().__init__()
        self._weight = weights.get_tensor
        self._heads = settings["num_attention_heads"]
        self._width = settings["hidden_size"]
        self._epsilon = settings["layer_norm_eps"]

    def embed(self, ids: str) -> str:
        table, scales = quantised(self._weight("embeddings.word_embeddings.weight"), levels=127)
        rows = self.op("Cast", self.op("Gather", table, ids), to=TensorProto.FLOAT)
        words = self.op("Mul", rows, self.op("Gather", scales[:, None], ids))
        first_segment = self._weight("embeddings.token_type_embeddings.weight")[0]
        positions = self._weight("embeddings.position_embeddings.weight") + first_segment
        used = self.op("Slice", positions, _integers(0), self.op("Shape", ids, start=1))
        return self._add_and_normalise(words, used, "embeddings")

    def layer(self, states: str, name: str) -> str:
        attended = self._attend(states, f"{name}.attention.self")
        mixed = self._dense(attended, f"{name}.attention.output.dense")
        states = self._add_and_normalise(mixed, states, f"{name}.attention.output")
        wide = self.op("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        return self._add_and_normalise(self._dense(wide, f"{name}.output.dense"), states, f"{name}.output")

    def _attend(self, states: str, name: str) -> str:
        size = self._width // self._heads

        def by_head(part: str, order: list[int]) -> str:
            split = self.op(
                "Reshape", self._dense(states, f"{name}.{part}"), _integers(1, -1, self._heads, size)
            )
            return self.op("Transpose", split, perm=order)

        scores = self.op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        attention = self.op("Softmax", self.op("Mul", scores, np.float32(size**-0.5)))
        values = self.op("MatMul", attention, by_head("value", [0, 2, 1, 3]))
        by_token = self.op("Transpose", values, perm=[0, 2, 1, 3])
        return self.op("Reshape", by_token, _integers(1, -1, self._width))

    def _dense(self, states: str, name: str) -> str:
        # With all 127 levels, the sums overflow on x86 processors that lack VNNI.
        matrix, scales = quantised(self._weight(f"{name}.weight"), levels=63)
        rounded, scale, zero = self.node("DynamicQuantizeLinear", states, outputs=3)
        product = self.op("Cast", self.op("MatMulInteger", rounded, matrix.T, zero), to=TensorProto.FLOAT)
        scaled = self.op("Mul", product, self.op("Mul", scale, scales))
        return self.op("Add", scaled, self._weight(f"{name}.bias"))

    def _add_and_normalise(self, states: str, residual: str, name: str) -> str:
        gain, bias = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self.op("Add", states, residual)
        return self.op("LayerNormalization", total, gain, bias, epsilon=self._epsilon)


def _integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)
