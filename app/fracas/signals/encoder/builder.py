"""Writing an ONNX graph, one operator at a time."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

RUNTIME_OPS = "com.microsoft"


class Builder:
    """A value is a node's output, by name. An array in its place becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        return self.op_with_outputs(1, kind, *inputs, **attributes)[0]

    def op_with_outputs(self, count: int, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> list[str]:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
            names.append(value if isinstance(value, str) else self._constants[-1].name)
        outputs = [f"node{len(self._nodes)}.{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def serialise(self, output: str, **signature: tuple[int, list[int]]) -> bytes:
        """`signature` has each input's type and shape."""
        inputs = [helper.make_tensor_value_info(name, *form) for name, form in signature.items()]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "siglip", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME_OPS, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
