"""BERT as an ONNX graph for one text at a time, from its `embedded` tokens to its head's `logits`."""

from collections.abc import Mapping

import numpy as np
import onnx

from backchat.models.convert.graph import ORT, Graph, Weights

# The names that `Graph` knows attention's layers by.
_RENAMED = {
    "self.query": "q_proj",
    "self.key": "k_proj",
    "self.value": "v_proj",
    "attention.output.dense": "attention.out_proj",
}


class _Graph(Graph):
    def linear(self, x: str, layer: str) -> str:
        """Seven bits, with which the fast signed kernel cannot saturate on processors without VNNI."""
        weight, bias = self.parameters(layer)
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-9) / 63
        quantised = np.rint(weight.T / scales).astype(np.int8)
        zero = np.zeros(len(scales), np.int8)
        if not layer.endswith("output.dense"):
            return self.op("DynamicQuantizeMatMul", x, quantised, scales, zero, bias, domain=ORT)
        # A few tokens here are far larger than the rest, so each gets its own scale.
        peak = self.op("Max", self.op("ReduceMax", x, np.array([1])), np.ones(1, np.float32))
        scaled = self.op("Div", x, peak)
        product = self.op("DynamicQuantizeMatMul", scaled, quantised, scales, zero, domain=ORT)
        return self.op("Add", self.op("Mul", product, peak), bias)

    def exact_linear(self, x: str, layer: str) -> str:
        return self.op("Gemm", x, *self.parameters(layer), transB=1)

    def block(self, x: str, wanted: str, layer: str) -> str:
        """The new states of the `wanted` rows of `x`."""
        attention = f"{layer}.attention"
        queries = self.heads(wanted, f"{attention}.q_proj")
        keys, values = (self.heads(x, f"{attention}.{name}_proj") for name in "kv")
        attended = self.attend(attention, queries, keys, values, None)
        x = self.norm(self.op("Add", wanted, attended), f"{attention}.output.LayerNorm")
        inner = self.op("Gelu", self.linear(x, f"{layer}.intermediate.dense"))
        outer = self.linear(inner, f"{layer}.output.dense")
        return self.norm(self.op("Add", x, outer), f"{layer}.output.LayerNorm")


def encoder(weights: Weights, config: Mapping[str, int]) -> onnx.ModelProto:
    """A classifier gives one row of logits. A reader gives each token's, for an answer's start and end."""
    graph = _Graph(
        {_renamed(name): tensor for name, tensor in weights.items()}, config["num_attention_heads"]
    )
    layers = [f"encoder.layer.{index}" for index in range(config["num_hidden_layers"])]
    x = graph.norm(graph.input("embedded", 2), "embeddings.LayerNorm")
    for layer in layers[:-1]:
        x = graph.block(x, x, layer)
    if "qa_outputs.weight" in weights:
        logits = graph.exact_linear(graph.block(x, x, layers[-1]), "qa_outputs")
    else:
        first = graph.block(x, graph.op("Gather", x, np.array([0])), layers[-1])
        logits = graph.exact_linear(graph.op("Tanh", graph.exact_linear(first, "pooler.dense")), "classifier")
    graph.output("logits", logits)
    return graph.model()


def _renamed(name: str) -> str:
    for old, new in _RENAMED.items():
        name = name.replace(old, new)
    return name
