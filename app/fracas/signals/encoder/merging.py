"""Token merging (Bolya et al., ICLR 2023): alike parts of a picture go through the later layers as one."""

import numpy as np

from fracas.signals.encoder.builder import Builder

ZERO, ONE, TWO, END = (np.array([index]) for index in (0, 1, 2, 2**31))
FAR = np.array(1.0001, np.float32)  # above any cosine


def merge_tokens(graph: Builder, x: str, sizes: str, *, keys: str, attention: str, count: str) -> tuple[str, str]:
    """Adds the `count` even tokens that are missed least to their nearest odd ones. Returns tokens and sizes.

    `x` is (tokens, width) and `keys` (heads, tokens, head width). `sizes` is (tokens, 1), the patches that each token
    stands for, and so is `attention`, the share that it draws.
    """
    op = graph.op

    def halves(values: str) -> tuple[str, str]:
        return op("Slice", values, ZERO, END, ZERO, TWO), op("Slice", values, ONE, END, ZERO, TWO)

    even, odd = halves(op("LpNormalization", op("ReduceSum", keys, ZERO, keepdims=0)))
    distance = op("Sub", FAR, op("Gemm", even, odd, transB=1))
    # Unlike the paper, spare the tokens that draw attention, as Ward's clustering spares heavy clusters.
    even, odd = halves(op("Reciprocal", attention))
    loss = op("Div", distance, op("Add", even, op("Transpose", odd)))
    least = op("ReduceMin", loss, ONE, keepdims=0)
    _, order = graph.op_with_outputs(2, "TopK", least, op("Shape", least), largest=0)
    merged, kept = op("Slice", order, ZERO, count), op("Slice", order, count, END)
    partners = op("Gather", op("ArgMin", loss, axis=1), merged)

    def added(values: str) -> str:
        even, odd = halves(values)
        grown = op("ScatterND", odd, partners, op("Gather", even, merged), reduction="add")
        return op("Concat", op("Gather", even, kept), grown, axis=0)

    new_sizes = added(sizes)
    return op("Mul", added(op("Mul", x, sizes)), op("Reciprocal", new_sizes)), new_sizes
