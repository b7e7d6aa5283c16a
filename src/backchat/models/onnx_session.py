"""onnxruntime sessions that keep to the core budget."""

from pathlib import Path

import onnxruntime


def open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Shapes differ on every call, so a plan or an arena would only hold on to the largest.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    # The next engine needs the cores the moment this one returns.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
