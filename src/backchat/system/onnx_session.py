"""onnxruntime sessions that keep to the core budget."""

from pathlib import Path

import onnxruntime


def open_session(
    path: Path, threads: int, keep_memory: bool = False, optimise: bool = True
) -> onnxruntime.InferenceSession:
    """`keep_memory` keeps as much memory as the largest call has needed, which avoids page faults."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # shapes differ on every call
    options.enable_cpu_mem_arena = keep_memory
    # The next engine needs the cores the moment this one returns.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
