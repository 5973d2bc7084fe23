"""SigLIP's two towers, written as ONNX graphs straight from the published weights."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from onnx import TensorProto, helper, numpy_helper

Precision = Literal["int8", "uint8", "float32"]
Tensors = Callable[[str], np.ndarray]
LAYERS, HEADS, WIDTH, PATCHES, TOKENS = 12, 12, 768, 196, 64
RUNTIME_OPS = "com.microsoft"


class _Graph:
    def __init__(self, tensor: Tensors, precision: Precision) -> None:
        self.tensor = tensor
        self.precision = precision
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(kind, names, [f"node{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def norm(self, x: str, gain: np.ndarray, *bias: np.ndarray) -> str:
        return self.op("LayerNormalization", x, gain, *bias, epsilon=1e-6)

    def exact_linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self.op("Add", self.op("MatMul", x, weight.T), bias)

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        if self.precision == "float32":
            return self.exact_linear(x, weight, bias)
        scale = np.abs(weight).max(axis=1) / 127
        zero = np.full(len(weight), 128 if self.precision == "uint8" else 0, self.precision)
        levels = (np.round(weight.T / scale) + zero).astype(self.precision)
        return self.op("DynamicQuantizeMatMul", x, levels, scale, zero, bias, domain=RUNTIME_OPS)

    def normed_linear(self, x: str, norm: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """The norm's gain goes into the weights, which leaves activations that quantise well."""
        gain, shift = self.pair(norm)
        return self.linear(self.norm(x, np.ones_like(gain)), weight * gain, bias + weight @ shift)

    def block(self, x: str, name: str) -> str:
        projections = [self.pair(f"{name}.self_attn.{part}_proj") for part in "qkv"]
        joined = self.normed_linear(x, f"{name}.layer_norm1", *map(np.concatenate, zip(*projections, strict=True)))
        parts = [f"{joined}{part}" for part in "qkv"]
        self.nodes.append(helper.make_node("Split", [joined], parts, axis=-1, num_outputs=3))
        attended = self.op("MultiHeadAttention", *parts, num_heads=HEADS, domain=RUNTIME_OPS)
        x = self.op("Add", x, self.linear(attended, *self.pair(f"{name}.self_attn.out_proj")))

        hidden = self.normed_linear(x, f"{name}.layer_norm2", *self.pair(f"{name}.mlp.fc1"))
        hidden = self.op("FastGelu", hidden, domain=RUNTIME_OPS)
        # A few tokens are huge here and would take up the whole 8-bit range, so each token gets its own scale.
        size = self.op("Add", self.op("ReduceMax", hidden, np.array([-1])), np.ones(1, np.float32))
        weight, bias = self.pair(f"{name}.mlp.fc2")
        output = self.linear(self.op("Div", hidden, size), weight, np.zeros_like(bias))
        return self.op("Add", x, self.op("Add", self.op("Mul", output, size), bias))

    def encoder(self, x: str, tower: str) -> str:
        x = self.op("Add", x, self.tensor(f"{tower}.embeddings.position_embedding.weight"))
        for layer in range(LAYERS):
            x = self.block(x, f"{tower}.encoder.layers.{layer}")
        return x

    def serialise(self, input_type: int, input_shape: list[int], output: str) -> bytes:
        inputs = [helper.make_tensor_value_info("input", input_type, input_shape)]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "siglip", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME_OPS, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


def vision_tower(tensor: Tensors, precision: Precision) -> bytes:
    """(1, PATCHES, 768) pixels in -1..1 to one embedding."""
    graph = _Graph(tensor, precision)
    weight, bias = graph.pair("vision_model.embeddings.patch_embedding")
    x = graph.encoder(graph.exact_linear("input", weight.reshape(WIDTH, -1), bias), "vision_model")

    head = "vision_model.head"
    weights, biases = (np.split(tensor(f"{head}.attention.in_proj_{part}"), 3) for part in ("weight", "bias"))
    query = tensor(f"{head}.probe") @ weights[0].T + biases[0]
    key, value = (graph.normed_linear(x, "vision_model.post_layernorm", weights[i], biases[i]) for i in (1, 2))
    x = graph.op("MultiHeadAttention", query, key, value, num_heads=HEADS, domain=RUNTIME_OPS)
    x = graph.linear(x, *graph.pair(f"{head}.attention.out_proj"))
    hidden = graph.normed_linear(x, f"{head}.layernorm", *graph.pair(f"{head}.mlp.fc1"))
    hidden = graph.linear(graph.op("FastGelu", hidden, domain=RUNTIME_OPS), *graph.pair(f"{head}.mlp.fc2"))
    return graph.serialise(TensorProto.FLOAT, [1, PATCHES, WIDTH], graph.op("Add", x, hidden))


def text_tower(tensor: Tensors) -> bytes:
    """(1, TOKENS) token ids to one embedding."""
    graph = _Graph(tensor, "float32")
    x = graph.encoder(graph.op("Gather", tensor("text_model.embeddings.token_embedding.weight"), "input"), "text_model")
    last = graph.op("Gather", x, np.array([TOKENS - 1]), axis=1)
    output = graph.normed_linear(last, "text_model.final_layer_norm", *graph.pair("text_model.head"))
    return graph.serialise(TensorProto.INT64, [1, TOKENS], output)
