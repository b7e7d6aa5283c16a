"""A Hugging Face BERT or RoBERTa checkpoint, with a head that scores a text or marks an answer in it."""

import json
import shutil
from pathlib import Path

VERSION = 1


def convert(checkpoint_folder: Path, target_folder: Path) -> None:
    import numpy as np
    import onnx
    from safetensors.numpy import load_file

    from backchat.models.convert.bert_graph import encoder

    config = json.loads((checkpoint_folder / "config.json").read_text())
    family = config["model_type"]
    stored = load_file(checkpoint_folder / "model.safetensors")
    weights = {name.removeprefix(f"{family}."): tensor.astype(np.float32) for name, tensor in stored.items()}
    onnx.save(encoder(weights, config), target_folder / "encoder.onnx")
    shutil.copyfile(checkpoint_folder / "tokenizer.json", target_folder / "tokenizer.json")
    # RoBERTa counts its positions from just after the padding token.
    first_position = config["pad_token_id"] + 1 if family == "roberta" else 0
    np.save(target_folder / "words.npy", weights["embeddings.word_embeddings.weight"].astype(np.float16))
    np.save(
        target_folder / "positions.npy", weights["embeddings.position_embeddings.weight"][first_position:]
    )
    np.save(target_folder / "segments.npy", weights["embeddings.token_type_embeddings.weight"])
