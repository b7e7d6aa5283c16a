"""Cuts a Piper voice in two at its vocoder, so that a clause can be rendered a few frames at a time."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from backchat.errors import BackchatError

if TYPE_CHECKING:
    import onnx

VERSION = 3
# More channels than any voice has, and six seconds of frames before the noise repeats.
_NOISE_SHAPE = 1, 256, 509


def convert(voice_onnx: Path, target_folder: Path) -> None:
    """Writes `encoder.onnx` (phonemes to `latent`, `durations` and any `speaker`) and `decoder.onnx`."""
    import onnx
    import onnxruntime
    from onnx.utils import Extractor

    model = onnx.load(voice_onnx)
    graph = model.graph
    by_weight = {node.input[1]: node for node in graph.node if node.op_type == "Conv"}
    durations = [node.output[0] for node in graph.node if node.op_type == "Ceil"]
    if "dec.conv_pre.weight" not in by_weight or len(durations) != 1:
        raise BackchatError(f"{voice_onnx} is not a Piper voice")
    names = {by_weight["dec.conv_pre.weight"].input[0]: "latent"}
    if "dec.cond.weight" in by_weight:
        names[by_weight["dec.cond.weight"].input[0]] = "speaker"
    handed_over = list(names.values())
    names[durations[0]] = "durations"
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    graph.value_info.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 3)
        for name in names.values()
    )
    _freeze_noise(graph)
    extractor = Extractor(model)
    halves = {
        "encoder": extractor.extract_model([i.name for i in graph.input], [*handed_over, "durations"]),
        "decoder": extractor.extract_model(handed_over, [graph.output[0].name]),
    }
    _as_one_row(halves["decoder"].graph)
    for name, half in halves.items():
        # Folding the export's thousands of constants now saves doing it at every start. This level of
        # optimisation suits any processor.
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(target_folder / f"{name}.onnx")
        onnxruntime.InferenceSession(half.SerializeToString(), options, providers=["CPUExecutionProvider"])
    shutil.copyfile(f"{voice_onnx}.json", target_folder / "voice.json")


def _as_one_row(graph: "onnx.GraphProto") -> None:
    """Gives every tensor a height of one: onnxruntime's fastest convolutions are for pictures only."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type in ("Conv", "ConvTranspose"):
            weights[node.input[1]].dims.insert(2, 1)
            for attribute in node.attribute:
                if attribute.name == "pads":
                    attribute.ints[:] = [0, attribute.ints[0], 0, attribute.ints[1]]
                elif attribute.ints:
                    attribute.ints.insert(0, int(attribute.name != "output_padding"))
    graph.ClearField("value_info")
    for tensor in (*graph.input, *graph.output):
        tensor.type.tensor_type.ClearField("shape")


def _freeze_noise(graph: "onnx.GraphProto") -> None:
    """Replaces the voice's random noise with one fixed sample of it.

    A clause is planned again as its words arrive, and each plan should keep the rhythm of the last.
    """
    import numpy as np
    from onnx.helper import make_node
    from onnx.numpy_helper import from_array

    noise = np.random.default_rng(0).standard_normal(_NOISE_SHAPE, np.float32)
    constants = {"noise": noise, "period": noise.shape[2], "origin": [0, 0, 0], "0": 0, "1": 1, "2": 2}
    graph.initializer.extend(from_array(np.array(value), f"fixed{key}") for key, value in constants.items())
    nodes = []
    for node in graph.node:
        if node.op_type != "RandomNormalLike":
            nodes.append(node)
            continue
        shape, frames, times, columns, drawn = (f"{node.output[0]}_{step}" for step in range(5))
        nodes += [
            make_node("Shape", node.input, [shape]),
            make_node("Gather", [shape, "fixed2"], [frames]),
            make_node("Range", ["fixed0", frames, "fixed1"], [times]),
            make_node("Mod", [times, "fixedperiod"], [columns]),
            make_node("Gather", ["fixednoise", columns], [drawn], axis=2),
            make_node("Slice", [drawn, "fixedorigin", shape], node.output),
        ]
    graph.ClearField("node")
    graph.node.extend(nodes)
