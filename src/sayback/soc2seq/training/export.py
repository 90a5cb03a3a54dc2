"""Writes the network as two ONNX graphs: one reads a post, the other advances a batch of replies.

They are built node by node because the decoder takes a beam's rows and state, which training never
does, and because ONNX's LSTM has no recurrent projection.
"""

import torch
from numpy.typing import ArrayLike
from onnx import TensorProto, helper
from torch import Tensor, nn

from sayback.models.graphs import GraphBuilder
from sayback.soc2seq.training.network import Seq2Seq

_OPSET, _IR_VERSION = 18, 8
_INTEGER_INPUTS = ("words", "rows")


class _Graph(GraphBuilder):
    def constant(self, value: ArrayLike) -> str:
        return super().constant(value.detach().cpu().numpy() if isinstance(value, Tensor) else value)

    def finish(self, inputs: list[str], outputs: dict[str, str]) -> bytes:
        self.nodes += [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        given, made = (
            [helper.make_tensor_value_info(name, _type_of(name), None) for name in names]
            for names in (inputs, outputs)
        )
        return self.serialised("soc2seq", given, made, opsets={"": _OPSET}, ir_version=_IR_VERSION)


def export_graphs(network: Seq2Seq) -> dict[str, bytes]:
    encoder, context = _encoder(network)
    return {"encoder": encoder, "decoder": _decoder(network, context)}


def _encoder(network: Seq2Seq) -> tuple[bytes, list[str]]:
    """Also works out, once for each post, all that stays the same while its replies are decoded."""
    graph = _Graph()
    inputs = graph.op("Gather", network.words, "words")
    if network.poster:
        inputs = _join(graph, inputs, graph.op("MatMul", "poster", network.poster.weight.T))
    memory, state = _lstm(graph, network.encoder, inputs, None)
    if network.encoder.proj_size:
        state = graph.op("MatMul", state, _handover(network))
    context = {}
    if network.keys:
        context["memory"] = graph.op("Squeeze", memory, [1])
        context["keys"] = graph.op("Transpose", graph.op("MatMul", context["memory"], network.keys.weight.T))
    if network.replier:
        context["persona"] = graph.op("MatMul", "replier", network.replier.weight.T)
    if network.style:
        context["style"] = graph.op("MatMul", "replier", network.style.weight.T)
    return graph.finish(["words", "poster", "replier"], {"next_state": state, **context}), list(context)


def _decoder(network: Seq2Seq, context: list[str]) -> bytes:
    graph = _Graph()
    words = network.words[: len(network.word_bias)]
    inputs = graph.op("Gather", words, "words")
    if network.replier:
        inputs = _join(graph, inputs, "persona")
    hidden, state = _lstm(graph, network.decoder, inputs, graph.op("Gather", "state", "rows", axis=1))
    if network.keys:
        attended = graph.op("MatMul", graph.op("Softmax", graph.op("MatMul", hidden, "keys")), "memory")
        hidden = graph.op("Concat", hidden, attended, axis=-1)
    meaning = graph.op(
        "Tanh", graph.op("Add", graph.op("MatMul", hidden, network.output.weight.T), network.output.bias)
    )
    if network.style:
        meaning = graph.op("Add", meaning, "style")
    log_probs = graph.op(
        "LogSoftmax", graph.op("Add", graph.op("MatMul", meaning, words.T), network.word_bias)
    )
    return graph.finish(["words", "rows", "state", *context], {"log_probs": log_probs, "next_state": state})


def _join(graph: _Graph, words: str, persona: str) -> str:
    shape = graph.op("Concat", graph.op("Shape", words, end=2), [1], axis=0)
    return graph.op("Concat", words, graph.op("Expand", persona, shape), axis=-1)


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
        inputs = graph.op("Squeeze", outputs, [1])
        if projection:
            inputs = graph.op("MatMul", inputs, projection[0].T)
    return inputs, graph.op("Concat", *after, axis=0)


def _handover(network: Seq2Seq) -> Tensor:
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
