"""Whisper as two ONNX graphs that work on a stretch of a stream, given what is remembered of the rest.

Every attention layer takes `keys_N` and `values_N` of shape (heads, positions, head size) from outside and
returns those of its own positions as `new_keys_N` and `new_values_N`. So the encoder can do only the last
seconds of a turn, and the decoder can check a whole draft in one step.
"""

from collections.abc import Mapping

import numpy as np
import onnx

from backchat.models.convert.graph import ORT, Graph, Weights


class _Graph(Graph):
    """One side of the model."""

    def self_attention(self, x: str, layer: str, index: int, bias: str) -> str:
        normed = self.norm(x, f"{layer}.self_attn_layer_norm")
        known = []
        for name in ("keys", "values"):
            own = self.heads(normed, f"{layer}.self_attn.{name[0]}_proj")
            self.output(f"new_{name}_{index}", own)
            known.append(self.op("Concat", self.input(f"{name}_{index}", 3), own, axis=1))
        queries = self.heads(normed, f"{layer}.self_attn.q_proj")
        return self.op("Add", x, self.attend(f"{layer}.self_attn", queries, known[0], known[1], bias))

    def feed_forward(self, x: str, layer: str) -> str:
        inner = self.op("Gelu", self.linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        return self.op("Add", x, self.linear(inner, f"{layer}.fc2"))


class _EncoderGraph(_Graph):
    def linear(self, x: str, layer: str) -> str:
        """A linear layer with one scale for each output: twice as fast for the encoder's many rows."""
        weight, bias = self.parameters(layer)
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-9) / 127
        # Unsigned, because the signed kernel saturates on processors without VNNI.
        quantised = (np.rint(weight.T / scales) + 128).astype(np.uint8)
        zero = np.full(len(scales), 128, np.uint8)
        if not layer.endswith("fc2"):
            return self.op("DynamicQuantizeMatMul", x, quantised, scales, zero, bias, domain=ORT)
        # A few frames here are hundreds of times larger than the rest, so each gets its own scale.
        peak = self.op("Max", self.op("ReduceMax", x, np.array([1])), np.ones(1, np.float32))
        product = self.op(
            "DynamicQuantizeMatMul", self.op("Div", x, peak), quantised, scales, zero, domain=ORT
        )
        return self.op("Add", self.op("Mul", product, peak), bias)


def encoder(weights: Weights, config: Mapping[str, int]) -> onnx.ModelProto:
    """From `mel` and `positions` to what the decoder attends to: `sound_keys_N` and `sound_values_N`."""
    graph = _EncoderGraph(weights, config["encoder_attention_heads"])
    x = graph.input("mel", 3)
    for layer, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
        x = graph.op("Gelu", graph.op("Conv", x, *graph.parameters(layer), strides=[stride]))
    x = graph.op("Transpose", graph.op("Squeeze", x, np.array([0])))
    x = graph.op("Add", x, graph.input("positions", 2))
    bias = graph.input("bias", 1)
    for index in range(config["encoder_layers"]):
        layer = f"encoder.layers.{index}"
        x = graph.feed_forward(graph.self_attention(x, layer, index, bias), layer)
    x = graph.norm(x, "encoder.layer_norm")
    for index in range(config["decoder_layers"]):
        for name in ("keys", "values"):
            layer = f"decoder.layers.{index}.encoder_attn.{name[0]}_proj"
            graph.output(f"sound_{name}_{index}", graph.heads(x, layer))
    return graph.model()


def decoder(weights: Weights, config: Mapping[str, int]) -> onnx.ModelProto:
    """From `embedded` tokens to the `logits` after each, and each token's `sound_queries_N`."""
    graph = _Graph(weights, config["decoder_attention_heads"])
    x, bias, sound_bias = graph.input("embedded", 2), graph.input("bias", 2), graph.input("sound_bias", 1)
    for index in range(config["decoder_layers"]):
        layer = f"decoder.layers.{index}"
        x = graph.self_attention(x, layer, index, bias)
        keys, values = graph.input(f"sound_keys_{index}", 3), graph.input(f"sound_values_{index}", 3)
        normed = graph.norm(x, f"{layer}.encoder_attn_layer_norm")
        queries = graph.heads(normed, f"{layer}.encoder_attn.q_proj")
        graph.output(f"sound_queries_{index}", queries)
        x = graph.op("Add", x, graph.attend(f"{layer}.encoder_attn", queries, keys, values, sound_bias))
        x = graph.feed_forward(x, layer)
    graph.output("logits", graph.linear(graph.norm(x, "decoder.layer_norm"), "decoder.embed_tokens"))
    return graph.model()
