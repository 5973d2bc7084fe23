"""SigLIP's two towers, written as ONNX graphs straight from the published weights."""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from fracas.signals.encoder.builder import RUNTIME_OPS, Builder
from fracas.signals.encoder.merging import merge_tokens
from fracas.signals.encoder.shape import HEADS, LAYERS, PATCHES, TOKENS, WIDTH

Tensors = Callable[[str], np.ndarray]


def quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(outputs, inputs) as signed 8-bit levels, and a scale for each output.

    Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, which overflow unless the two levels
    add up to at most 128. Large weights are seldom neighbours, so that bound costs far less than a whole bit.
    """
    together = weight[:, ::2] + weight[:, 1::2]
    scale = np.maximum(np.abs(weight).max(axis=1), np.abs(together).max(axis=1)) / 127  # rounding may add one
    return np.round(weight / scale[:, None]).astype(np.int8), scale


class _Transformer(Builder):
    """Tokens are (tokens, WIDTH)."""

    def __init__(self, tensor: Tensors, *, quantised: bool) -> None:
        super().__init__()
        self._tensor, self._quantised = tensor, quantised

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def exact_linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self.op("Add", self.op("MatMul", x, weight.T), bias)

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        if not self._quantised:
            return self.exact_linear(x, weight, bias)
        levels, scale = quantise(weight)
        return self.op("DynamicQuantizeMatMul", x, levels.T, scale, "", bias, domain=RUNTIME_OPS)

    def normed_linear(self, x: str, norm: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """The norm's gain goes into the weights, which leaves activations that quantise well."""
        gain, shift = self.pair(norm)
        normed = self.op("LayerNormalization", x, np.ones_like(gain), epsilon=1e-6)
        return self.linear(normed, weight * gain, bias + weight @ shift)

    def by_head(self, x: str | np.ndarray) -> str:
        """(heads, tokens, head width); several projections side by side give that many times the heads."""
        return self.op("Transpose", self.op("Reshape", x, np.array([0, -1, WIDTH // HEADS])), perm=[1, 0, 2])

    def attention(self, query: str, key: str, value: str, sizes: str | None) -> tuple[str, str]:
        """From values by head, the result and the (heads, queries, tokens) shares."""
        logits = self.op("FusedMatMul", query, key, transB=1, alpha=(WIDTH // HEADS) ** -0.5, domain=RUNTIME_OPS)
        if sizes:  # a merged token draws as much as the patches that it stands for
            logits = self.op("Add", logits, self.op("Log", self.op("Transpose", sizes)))
        shares = self.op("Softmax", logits)
        joined = self.op("Transpose", self.op("MatMul", shares, value), perm=[1, 0, 2])
        return self.op("Reshape", joined, np.array([-1, WIDTH])), shares

    def attend(self, x: str, name: str, sizes: str | None = None) -> tuple[str, str, str]:
        """The tokens after a layer's attention, their keys, and its shares."""
        projections = [self.pair(f"{name}.self_attn.{part}_proj") for part in "qkv"]
        joined = self.normed_linear(x, f"{name}.layer_norm1", *map(np.concatenate, zip(*projections, strict=True)))
        query, key, value = self.op_with_outputs(3, "Split", self.by_head(joined), num_outputs=3)
        attended, shares = self.attention(query, key, value, sizes)
        return self.op("Add", x, self.linear(attended, *self.pair(f"{name}.self_attn.out_proj"))), key, shares

    def feed_forward(self, x: str, name: str) -> str:
        hidden = self.normed_linear(x, f"{name}.layer_norm2", *self.pair(f"{name}.mlp.fc1"))
        hidden = self.op("FastGelu", hidden, domain=RUNTIME_OPS)
        # A few tokens are huge here and would take up the whole 8-bit range, so each token gets its own scale.
        size = self.op("Add", self.op("ReduceMax", hidden, np.array([-1])), np.ones(1, np.float32))
        weight, bias = self.pair(f"{name}.mlp.fc2")
        output = self.linear(self.op("Mul", hidden, self.op("Reciprocal", size)), weight, np.zeros_like(bias))
        return self.op("Add", x, self.op("Add", self.op("Mul", output, size), bias))


def vision_tower(tensor: Tensors, *, quantised: bool = True) -> bytes:
    """(PATCHES, 768) pixels in -1..1, and how many tokens each layer merges, to one embedding."""
    graph = _Transformer(tensor, quantised=quantised)
    weight, bias = graph.pair("vision_model.embeddings.patch_embedding")
    positions = tensor("vision_model.embeddings.position_embedding.weight")
    x = graph.exact_linear("patches", weight.reshape(WIDTH, -1), bias + positions)
    sizes = graph.op("Identity", np.ones((PATCHES, 1), np.float32))
    for layer in range(LAYERS):
        name = f"vision_model.encoder.layers.{layer}"
        x, keys, shares = graph.attend(x, name, sizes)
        drawn = graph.op("Unsqueeze", graph.op("ReduceMean", shares, np.array([0, 1]), keepdims=0), np.array([1]))
        x, sizes = merge_tokens(graph, x, sizes, keys=keys, attention=drawn, count="merges")
        x = graph.feed_forward(x, name)

    head = "vision_model.head"
    weights, biases = (np.split(tensor(f"{head}.attention.in_proj_{part}"), 3) for part in ("weight", "bias"))
    query = graph.by_head(tensor(f"{head}.probe")[0] @ weights[0].T + biases[0])
    key, value = (
        graph.by_head(graph.normed_linear(x, "vision_model.post_layernorm", weights[i], biases[i])) for i in (1, 2)
    )
    x = graph.linear(graph.attention(query, key, value, sizes)[0], *graph.pair(f"{head}.attention.out_proj"))
    hidden = graph.normed_linear(x, f"{head}.layernorm", *graph.pair(f"{head}.mlp.fc1"))
    hidden = graph.linear(graph.op("FastGelu", hidden, domain=RUNTIME_OPS), *graph.pair(f"{head}.mlp.fc2"))
    patches, merges = (TensorProto.FLOAT, [PATCHES, WIDTH]), (TensorProto.INT64, [1])
    return graph.serialise(graph.op("Add", x, hidden), patches=patches, merges=merges)


def text_tower(tensor: Tensors) -> bytes:
    """(TOKENS,) token ids to one embedding."""
    graph = _Transformer(tensor, quantised=False)
    x = graph.op("Gather", tensor("text_model.embeddings.token_embedding.weight"), "tokens")
    x = graph.op("Add", x, tensor("text_model.embeddings.position_embedding.weight"))
    for layer in range(LAYERS):
        name = f"text_model.encoder.layers.{layer}"
        x = graph.feed_forward(graph.attend(x, name)[0], name)
    last = graph.op("Gather", x, np.array([TOKENS - 1]))
    output = graph.normed_linear(last, "text_model.final_layer_norm", *graph.pair("text_model.head"))
    return graph.serialise(output, tokens=(TensorProto.INT64, [TOKENS]))
