"""What the builders of the pretrained models' ONNX graphs share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from sayback.arrays import Floats


class GraphBuilder:
    """Each method of a subclass adds nodes to the graph and returns the name of their result."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def _op(self, kind: str, *inputs: ArrayLike, **attributes: Any) -> str:
        """Each input is an earlier result's name, or a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = f"{kind}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant.{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def quantised(matrix: Floats, *, levels: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers, and the scale that restores each row. Overwrites the matrix, which may be huge."""
    scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-12) / levels
    matrix /= scales[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), scales
