"""Builds the ONNX graph of a transformer from its weights, a step at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[np.float32]]

_BLOCK = 128  # weights that share one scale
ORT = "com.microsoft"


class Graph:
    """Tensors are their names."""

    def __init__(self, weights: Weights, heads: int) -> None:
        self._weights = weights
        self._heads = heads
        self._proto = onnx.GraphProto(name="transformer")

    def input(self, name: str, rank: int) -> str:
        self._proto.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * rank))
        return name

    def output(self, name: str, tensor: str) -> None:
        self._proto.node.append(helper.make_node("Identity", [tensor], [name]))
        self._proto.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def op(self, kind: str, *operands: str | NDArray[Any], **attributes: Any) -> str:
        result = f"t{len(self._proto.node)}"
        names = []
        for index, operand in enumerate(operands):
            if not isinstance(operand, str):
                self._proto.initializer.append(numpy_helper.from_array(operand, f"{result}_{index}"))
            names.append(operand if isinstance(operand, str) else f"{result}_{index}")
        self._proto.node.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def model(self) -> onnx.ModelProto:
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(ORT, 1)]
        return helper.make_model(self._proto, opset_imports=opsets, ir_version=10)

    def parameters(self, layer: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        weight = self._weights[f"{layer}.weight"]
        return weight, self._weights.get(f"{layer}.bias", np.zeros(len(weight), np.float32))

    def norm(self, x: str, layer: str) -> str:
        return self.op("LayerNormalization", x, *self.parameters(layer))

    def linear(self, x: str, layer: str) -> str:
        """Eight bits in small blocks: each row's result is the same whichever rows are beside it."""
        weight, bias = self.parameters(layer)
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-9) / 127
        quantised = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        size = {"N": weight.shape[0], "K": weight.shape[1], "bits": 8, "block_size": _BLOCK}
        product = self.op("MatMulNBits", x, quantised, scales.ravel(), domain=ORT, accuracy_level=4, **size)
        return self.op("Add", product, bias) if bias.any() else product

    def heads(self, x: str, layer: str) -> str:
        split = self.op("Reshape", self.linear(x, layer), np.array([0, self._heads, -1]))
        return self.op("Transpose", split, perm=[1, 0, 2])

    def attend(self, layer: str, queries: str, keys: str, values: str, bias: str | None) -> str:
        scale = (len(self.parameters(f"{layer}.q_proj")[0]) / self._heads) ** -0.5
        scores = self.op("FusedMatMul", queries, keys, domain=ORT, transB=1, alpha=scale)
        if bias:
            scores = self.op("Add", scores, bias)
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), values)
        merged = self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), np.array([0, -1]))
        return self.linear(merged, f"{layer}.out_proj")
