"""Writes the network as two ONNX graphs: one reads a post, the other advances a batch of replies.

They are built node by node because the decoder takes a beam's rows and state, which training never
does, and because ONNX's LSTM has no recurrent projection.
"""

from typing import Any

import numpy as np
import torch
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from sayback.training.soc2seq.network import Network

_OPSET, _IR_VERSION = 18, 8
_INTEGER_INPUTS = ("words", "rows")


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, op: str, *inputs: str | Tensor | list[int], outputs: int = 1, **options: Any) -> list[str]:
        """Add a node, whose inputs are names or constants, and return the names of its outputs."""
        names = [f"{op}{len(self._nodes)}_{at}" for at in range(outputs)]
        self._nodes.append(helper.make_node(op, [self._name(given) for given in inputs], names, **options))
        return names

    def __call__(self, op: str, *inputs: str | Tensor | list[int], **options: Any) -> str:
        return self.node(op, *inputs, **options)[0]

    def finish(self, inputs: list[str], outputs: dict[str, str]) -> bytes:
        self._nodes += [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        given, made = (
            [helper.make_tensor_value_info(name, _type_of(name), None) for name in names]
            for names in (inputs, outputs)
        )
        graph = helper.make_graph(self._nodes, "soc2seq", given, made, self._constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()
        )

    def _name(self, value: str | Tensor | list[int]) -> str:
        if isinstance(value, str):
            return value
        array = value.detach().cpu().numpy() if isinstance(value, Tensor) else np.array(value, np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


def export_graphs(network: Network) -> dict[str, bytes]:
    encoder, context = _encoder(network)
    return {"encoder": encoder, "decoder": _decoder(network, context)}


def _encoder(network: Network) -> tuple[bytes, list[str]]:
    """Also works out, once for each post, all that stays the same while its replies are decoded."""
    graph = _Graph()
    inputs = graph("Gather", network.words, "words")
    if network.poster:
        inputs = _join(graph, inputs, graph("MatMul", "poster", network.poster.weight.T))
    memory, state = _lstm(graph, network.encoder, inputs, None)
    if network.encoder.proj_size:
        state = graph("MatMul", state, _handover(network))
    context = {}
    if network.keys:
        context["memory"] = graph("Squeeze", memory, [1])
        context["keys"] = graph("Transpose", graph("MatMul", context["memory"], network.keys.weight.T))
    if network.replier:
        context["persona"] = graph("MatMul", "replier", network.replier.weight.T)
    if network.style:
        context["style"] = graph("MatMul", "replier", network.style.weight.T)
    return graph.finish(["words", "poster", "replier"], {"next_state": state, **context}), list(context)


def _decoder(network: Network, context: list[str]) -> bytes:
    graph = _Graph()
    words = network.words[: len(network.word_bias)]
    inputs = graph("Gather", words, "words")
    if network.replier:
        inputs = _join(graph, inputs, "persona")
    hidden, state = _lstm(graph, network.decoder, inputs, graph("Gather", "state", "rows", axis=1))
    if network.keys:
        attended = graph("MatMul", graph("Softmax", graph("MatMul", hidden, "keys")), "memory")
        hidden = graph("Concat", hidden, attended, axis=-1)
    meaning = graph(
        "Tanh", graph("Add", graph("MatMul", hidden, network.output.weight.T), network.output.bias)
    )
    if network.style:
        meaning = graph("Add", meaning, "style")
    log_probs = graph("LogSoftmax", graph("Add", graph("MatMul", meaning, words.T), network.word_bias))
    return graph.finish(["words", "rows", "state", *context], {"log_probs": log_probs, "next_state": state})


def _join(graph: _Graph, words: str, persona: str) -> str:
    shape = graph("Concat", graph("Shape", words, end=2), [1], axis=0)
    return graph("Concat", words, graph("Expand", persona, shape), axis=-1)


def _lstm(graph: _Graph, lstm: nn.LSTM, inputs: str, state: str | None) -> tuple[str, str]:
    """Inputs are (step, hypothesis, width). A state stacks each layer's output and cell."""
    halves = 2 * lstm.num_layers
    before = graph.node("Split", state, outputs=halves, num_outputs=halves) if state else []
    after: list[str] = []
    for layer, (feed, recur, feed_bias, recur_bias, *projection) in enumerate(_layers(lstm)):
        # Projecting the state and then multiplying it is one multiplication, so the state stays whole.
        recur_whole = recur @ projection[0] if projection else recur
        weights = _gates(feed), _gates(recur_whole), torch.cat([_gates(feed_bias), _gates(recur_bias)], 1)
        start = before[2 * layer : 2 * layer + 2]
        outputs, *end = graph.node(
            "LSTM", inputs, *weights, "", *start, outputs=3, hidden_size=lstm.hidden_size
        )
        after += end
        inputs = graph("Squeeze", outputs, [1])
        if projection:
            inputs = graph("MatMul", inputs, projection[0].T)
    return inputs, graph("Concat", *after, axis=0)


def _handover(network: Network) -> Tensor:
    """Restates the encoder's whole state so that the decoder's projection gives what the encoder's gave."""
    matrices = []
    for (*_, first), (*_, second) in zip(_layers(network.encoder), _layers(network.decoder), strict=True):
        matrices += [(second.pinverse() @ first).T, torch.eye(first.shape[1], device=first.device)]
    return torch.stack(matrices)


def _layers(lstm: nn.LSTM) -> list[list[Tensor]]:
    names = ["weight_ih", "weight_hh", "bias_ih", "bias_hh", *(["weight_hr"] if lstm.proj_size else [])]
    return [[getattr(lstm, f"{name}_l{layer}") for name in names] for layer in range(lstm.num_layers)]


def _gates(weights: Tensor) -> Tensor:
    """From PyTorch's order of gates to ONNX's."""
    let_in, forget, cell, let_out = weights.chunk(4)
    return torch.cat([let_in, let_out, forget, cell])[None]


def _type_of(name: str) -> int:
    return int(TensorProto.INT64 if name in _INTEGER_INPUTS else TensorProto.FLOAT)
