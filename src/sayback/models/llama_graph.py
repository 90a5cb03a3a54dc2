"""Builds an 8-bit ONNX graph from a Llama checkpoint, for a language model published only as safetensors."""

import json
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper
from safetensors import deserialize

from sayback.arrays import Floats
from sayback.models.graphs import GraphBuilder, quantised

MAX_POSITIONS = 512
_RUNTIME = "com.microsoft"
# A few of the model's activations are huge, and in 8 bits would round the rest to zero. Rotating both
# factors of a product by a Hadamard matrix spreads them out, and leaves the product as it was.
_BLOCK = 32
_MIXING = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32) / 2**0.5] * 5)
_STEP, _ZERO = np.float32(1 / 127), np.uint8(128)


class _Rounded(NamedTuple):
    values: str
    scales: str


def llama_graph(checkpoint: Path, config: Path) -> bytes:
    """A graph from new `ids` and the keys and values of earlier ones to logits at the `wanted` offsets.

    Its other outputs are the keys and values with the new tokens added, in the order of its inputs.
    """
    settings = json.loads(config.read_bytes())
    tensors = deserialize(checkpoint.read_bytes())  # type: ignore[no-untyped-call]
    llama = _Llama(dict(tensors), settings)
    states = llama.embed("ids")
    layers = range(settings["num_hidden_layers"])
    for layer in layers:
        states = llama.layer(states, layer)
    logits = llama.predict(states, "wanted")

    def caches(tense: str) -> list[Any]:
        shape = [1, settings["num_key_value_heads"], tense, llama.head_size]
        names = (f"{tense}.{part}.{layer}" for layer in layers for part in ("keys", "values"))
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names]

    return llama.serialised(
        "llama",
        [
            helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "new"]),
            helper.make_tensor_value_info("wanted", TensorProto.INT64, ["wanted"]),
            helper.make_tensor_value_info("last", TensorProto.INT32, [1]),
            helper.make_tensor_value_info("length", TensorProto.INT32, []),
            *caches("past"),
        ],
        [helper.make_tensor_value_info(logits, TensorProto.FLOAT, None), *caches("present")],
        opsets={"": 20, _RUNTIME: 1},
        ir_version=9,
    )


class _Llama(GraphBuilder):
    def __init__(self, tensors: dict[str, Any], settings: dict[str, Any]) -> None:
        super().__init__()
        self.head_size = settings["hidden_size"] // settings["num_attention_heads"]
        self._tensors, self._settings = tensors, settings
        self._mixing = self.constant(_MIXING)
        rates = settings["rope_theta"] ** -(np.arange(0, self.head_size, 2) / self.head_size)
        angles = np.outer(np.arange(MAX_POSITIONS), rates)
        self._turns = [self.constant(turn(angles).astype(np.float32)) for turn in (np.cos, np.sin)]

    def embed(self, ids: str) -> str:
        table = self._weight("embed_tokens").astype(np.float16)
        return self.op("Cast", self.op("Gather", table, ids), to=TensorProto.FLOAT)

    def layer(self, states: str, layer: int) -> str:
        name = f"layers.{layer}"
        attended = self._attend(self._normalise(states, f"{name}.input_layernorm"), layer)
        states = self.op("Add", states, self._dense(self._round(attended), f"{name}.self_attn.o_proj"))
        normal = self._normalise(states, f"{name}.post_attention_layernorm")
        gate = self.op("QuickGelu", self._dense(normal, f"{name}.mlp.gate_proj"), alpha=1.0, domain=_RUNTIME)
        wide = self.op("Mul", gate, self._dense(normal, f"{name}.mlp.up_proj"))
        return self.op("Add", states, self._dense(self._round(wide), f"{name}.mlp.down_proj"))

    def predict(self, states: str, wanted: str) -> str:
        """The output layer shares its weights with the embeddings."""
        return self._dense(self._normalise(self.op("Gather", states, wanted, axis=1), "norm"), "embed_tokens")

    def _attend(self, states: _Rounded, layer: int) -> str:
        packed = self._dense(states, *(f"layers.{layer}.self_attn.{part}_proj" for part in "qkv"))
        past, present = (
            [f"{tense}.keys.{layer}", f"{tense}.values.{layer}"] for tense in ("past", "present")
        )
        node = helper.make_node(
            "GroupQueryAttention",
            [packed, "", "", *past, "last", "length", *self._turns],
            [f"attended.{layer}", *present],
            domain=_RUNTIME,
            num_heads=self._settings["num_attention_heads"],
            kv_num_heads=self._settings["num_key_value_heads"],
            do_rotary=1,
        )
        self.nodes.append(node)
        return f"attended.{layer}"

    def _dense(self, rounded: _Rounded, *names: str) -> str:
        matrix = np.concatenate([self._weight(name) for name in names])
        mixed = (matrix.reshape(-1, _BLOCK) @ _MIXING).reshape(matrix.shape)
        # With all 127 levels, the sums overflow on x86 processors that lack VNNI.
        weights, scales = quantised(mixed, levels=63)
        product = self.op(
            "MatMulIntegerToFloat", rounded.values, weights.T, _STEP, scales, _ZERO, domain=_RUNTIME
        )
        return self.op("Mul", product, rounded.scales)

    def _round(self, states: str) -> _Rounded:
        """Each token has its own scale, so that it reads the same alone as among others."""
        blocks = self.op("Reshape", states, np.array([1, -1, _BLOCK]))
        mixed = self.op("Reshape", self.op("MatMul", blocks, self._mixing), self.op("Shape", states))
        scales = self.op("ReduceMax", self.op("Abs", mixed), np.array([-1]))
        return _Rounded(self.op("QuantizeLinear", self.op("Div", mixed, scales), _STEP, _ZERO), scales)

    def _normalise(self, states: str, name: str) -> _Rounded:
        epsilon = self._settings["rms_norm_eps"]
        normal = self.op("SimplifiedLayerNormalization", states, self._weight(name), epsilon=epsilon)
        return self._round(normal)

    def _weight(self, name: str) -> Floats:
        """NumPy has no bfloat16, which is the upper half of a float32."""
        tensor = self._tensors[f"model.{name}.weight"]
        bits = np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16
        return bits.view(np.float32).reshape(tensor["shape"])
