"""Builds ONNX graphs node by node."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from sayback.arrays import Floats


class GraphBuilder:
    """Each method that adds to the graph returns the name of its result."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: ArrayLike, **attributes: Any) -> str:
        """Each input is an earlier result's name, or a constant."""
        return self.node(kind, *inputs, outputs=1, **attributes)[0]

    def node(self, kind: str, *inputs: ArrayLike, outputs: int, **attributes: Any) -> list[str]:
        """The same for an operator with several results."""
        given = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        results = [f"{kind}{len(self.nodes)}_{at}" for at in range(outputs)]
        self.nodes.append(helper.make_node(kind, given, results, **attributes))
        return results

    def constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def serialised(
        self,
        name: str,
        inputs: Sequence[ValueInfoProto],
        outputs: Sequence[ValueInfoProto],
        *,
        opsets: Mapping[str, int],
        ir_version: int,
    ) -> bytes:
        """`opsets` gives a version for each domain of operators. The standard domain has an empty name."""
        graph = helper.make_graph(self.nodes, name, inputs, outputs, self._constants)
        imports = [helper.make_opsetid(domain, version) for domain, version in opsets.items()]
        return bytes(
            helper.make_model(graph, opset_imports=imports, ir_version=ir_version).SerializeToString()
        )


def quantised(matrix: Floats, *, levels: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers, and the scale that restores each row. Overwrites the matrix, which may be huge."""
    scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-12) / levels
    matrix /= scales[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), scales
