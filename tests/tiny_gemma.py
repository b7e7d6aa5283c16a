"""Gemma 4 files with random weights, small enough to write in milliseconds.

The real llama.cpp loads and runs them, so they exercise native ears, vision and MTP. They talk gibberish, in
printable ASCII, and never stop by themselves: set `--llm-predict`. One token is one character.
"""

import string
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np

WIDTH = 64
FEED_WIDTH = ENCODER_WIDTH = 32
SLIDING_HEAD_WIDTH, FULL_HEAD_WIDTH = 32, 64
PER_LAYER_WIDTH = 8
CONTROL_TOKENS = (
    *("<pad>", "<eos>", "<bos>", "<|turn>", "<turn|>", "<|channel>", "<channel|>"),
    *("<|audio>", "<audio|>", "<|image>", "<image|>"),
)
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}"
    "<|turn>{{ 'model' if message.role == 'assistant' else message.role }}\n"
    "{{ message.content | trim }}<turn|>\n"
    "{% endfor %}{{ '<|turn>model\n' if add_generation_prompt else '' }}"
)
THINKING_TEMPLATE = CHAT_TEMPLATE.replace("model\n' if", "model\n<think>\n' if")  # as QwQ's and R1's end


@dataclass(frozen=True)
class TinyGemma:
    model: Path
    head: Path  # for MTP
    audio_projector: Path  # a conformer, as E2B and E4B have
    unified_projector: Path  # audio and vision, as 12B has


def write_tiny_gemma(folder, width=WIDTH, template=CHAT_TEMPLATE):
    folder.mkdir(parents=True, exist_ok=True)
    files = TinyGemma(
        *(folder / f"{name}.gguf" for name in ("gemma", "mtp", "mmproj-audio", "mmproj-unified"))
    )
    _write_language_model(files.model, width, template, is_head=False)
    _write_language_model(files.head, width, template, is_head=True)
    _write_conformer(files.audio_projector, width)
    _write_unified(files.unified_projector, width)
    return files


class _File(gguf.GGUFWriter):
    """Written when its `with` block ends."""

    def __enter__(self):
        self.random = np.random.default_rng(4)
        return self

    def __exit__(self, *_):
        self.write_header_to_file()
        self.write_kv_data_to_file()
        self.write_tensors_to_file()
        self.close()

    def noise(self, *shape):
        return self.random.normal(0, 0.05, shape).astype(np.float32)

    def matrices(self, prefix, names, *shape):
        for name in names.split():
            self.add_tensor(f"{prefix}{name}.weight", self.noise(*shape))

    def gains(self, prefix, names, size):
        for name in names.split():
            self.add_tensor(f"{prefix}{name}.weight", np.ones(size, np.float32))

    def encoder(self, medium, projector_type, layers, width):
        self.add_bool(f"clip.has_{medium}_encoder", True)
        self.add_string(f"clip.{medium}.projector_type", projector_type)
        self.add_float32(f"clip.{medium}.attention.layer_norm_epsilon", 1e-6)
        self.add_uint32(f"clip.{medium}.attention.head_count", 2)
        self.add_uint32(f"clip.{medium}.block_count", layers)
        self.add_uint32(f"clip.{medium}.embedding_length", ENCODER_WIDTH)
        self.add_uint32(f"clip.{medium}.feed_forward_length", FEED_WIDTH)
        self.add_uint32(f"clip.{medium}.projection_dim", width)


def _add_vocabulary(file, template):
    """Returns a scale for each token's embedding, so that greedy decoding picks only printable ones."""
    kinds = gguf.TokenType
    vocabulary = dict.fromkeys(CONTROL_TOKENS, kinds.CONTROL) | {"<unk>": kinds.UNKNOWN}
    vocabulary |= {f"<0x{byte:02X}>": kinds.BYTE for byte in range(256)}
    vocabulary |= dict.fromkeys("▁" + string.ascii_letters + string.digits + string.punctuation, kinds.NORMAL)
    tokens = list(vocabulary)
    file.add_tokenizer_model("llama")
    file.add_token_list(tokens)
    file.add_token_types(list(vocabulary.values()))
    file.add_token_scores([0.0] * len(tokens))
    file.add_eos_token_id(tokens.index("<eos>"))
    file.add_bos_token_id(tokens.index("<bos>"))
    file.add_unk_token_id(tokens.index("<unk>"))
    file.add_add_space_prefix(False)
    file.add_chat_template(template)
    return np.array([[1 if kind == kinds.NORMAL else 0.01] for kind in vocabulary.values()], np.float32)


def _write_language_model(path, trunk_width, template, is_head):
    """As in E2B, the trunk has per-layer embeddings, two sizes of head, and layers that share a cache."""
    width = trunk_width // 2 if is_head else trunk_width
    slides = [True, False] if is_head else [True, False, True, False]  # whether each layer has a window
    caching_layers = 0 if is_head else 2  # the rest read these layers' keys and values
    with _File(path, "gemma4-assistant" if is_head else "gemma4") as file:
        file.add_block_count(len(slides))
        file.add_context_length(8192)
        file.add_embedding_length(width)
        file.add_feed_forward_length(FEED_WIDTH)
        file.add_head_count(2)
        file.add_head_count_kv(1)
        file.add_layer_norm_rms_eps(1e-6)
        file.add_sliding_window(512)
        file.add_sliding_window_pattern(slides)
        for length in ("key_length", "value_length"):
            file.add_uint32(f"{file.arch}.attention.{length}", FULL_HEAD_WIDTH)
            file.add_uint32(f"{file.arch}.attention.{length}_swa", SLIDING_HEAD_WIDTH)
        file.add_uint32(f"{file.arch}.rope.dimension_count", FULL_HEAD_WIDTH)
        file.add_uint32(f"{file.arch}.rope.dimension_count_swa", SLIDING_HEAD_WIDTH)
        if is_head:
            file.add_embedding_length_out(trunk_width)
            file.add_nextn_predict_layers(2)
            file.matrices("nextn.", "pre_projection", width, 2 * trunk_width)
            file.matrices("nextn.", "post_projection", trunk_width, width)
        else:
            file.add_shared_kv_layers(len(slides) - caching_layers)
            file.add_embedding_length_per_layer_input(PER_LAYER_WIDTH)
            file.add_final_logit_softcapping(30.0)
        strength = _add_vocabulary(file, template)
        file.add_tensor("token_embd.weight", file.noise(len(strength), width) * strength)
        file.gains("", "output_norm", width)
        file.gains("", "rope_freqs", FULL_HEAD_WIDTH // 2)
        if not is_head:
            file.matrices("per_layer_", "token_embd", len(strength), PER_LAYER_WIDTH * len(slides))
            file.matrices("per_layer_", "model_proj", PER_LAYER_WIDTH * len(slides), width)
            file.gains("per_layer_", "proj_norm", PER_LAYER_WIDTH)
        for index, has_window in enumerate(slides):
            layer = f"blk.{index}."
            head_width = SLIDING_HEAD_WIDTH if has_window else FULL_HEAD_WIDTH
            file.gains(layer, "attn_norm post_attention_norm ffn_norm post_ffw_norm", width)
            file.gains(layer, "attn_q_norm", head_width)
            file.gains(layer, "layer_output_scale", 1)
            file.matrices(layer, "attn_q", 2 * head_width, width)
            file.matrices(layer, "attn_output", width, 2 * head_width)
            file.matrices(layer, "ffn_gate ffn_up", FEED_WIDTH, width)
            file.matrices(layer, "ffn_down", width, FEED_WIDTH)
            if index < caching_layers:
                file.matrices(layer, "attn_k attn_v", head_width, width)
                file.gains(layer, "attn_k_norm", head_width)
            if not is_head:
                file.matrices(layer, "inp_gate", PER_LAYER_WIDTH, width)
                file.matrices(layer, "proj", width, PER_LAYER_WIDTH)
                file.gains(layer, "post_norm", width)


def _write_conformer(path, width):
    inner, mel_bins, channels = ENCODER_WIDTH, 128, 4
    with _File(path, "clip") as file:
        file.encoder("audio", "gemma4a", 1, width)
        file.add_uint32("clip.audio.num_mel_bins", mel_bins)
        file.matrices("a.conv1d.", "0", channels, 1, 3, 3)
        file.matrices("a.conv1d.", "1", channels, channels, 3, 3)
        file.matrices("a.", "input_projection", inner, channels * mel_bins // 4)
        layer = "a.blk.0."
        file.gains(layer, "ffn_norm ffn_norm_1 conv_norm", inner)
        file.matrices(layer, "attn_q attn_k attn_v attn_k_rel attn_out conv_pw2", inner, inner)
        file.matrices(layer, "ffn_up ffn_up_1", FEED_WIDTH, inner)
        file.matrices(layer, "ffn_down ffn_down_1", inner, FEED_WIDTH)
        file.matrices(layer, "conv_pw1", 2 * inner, inner)
        file.matrices(layer, "conv_dw", inner, 5)
        file.matrices("mm.a.", "input_projection", width, inner)


def _write_unified(path, width):
    inner, token_samples, patch_values = ENCODER_WIDTH, 640, 48 * 48 * 3
    with _File(path, "clip") as file:
        file.encoder("audio", "gemma4ua", 0, width)
        file.add_uint32("clip.audio.num_mel_bins", token_samples)
        file.matrices("mm.a.", "input_projection", width, token_samples)

        file.encoder("vision", "gemma4uv", 0, width)
        file.add_vision_image_size(224)
        file.add_vision_patch_size(16)
        file.add_vision_image_mean([0.0, 0.0, 0.0])
        file.add_vision_image_std([1.0, 1.0, 1.0])
        file.matrices("v.", "patch_embd", inner, patch_values)
        file.matrices("v.", "position_embd", 2, 1120, inner)
        file.add_tensor("v.patch_embd.bias", file.noise(inner))
        for name, size in {"1": patch_values, "2": inner, "3": inner}.items():
            file.gains("v.patch_norm.", name, size)
            file.add_tensor(f"v.patch_norm.{name}.bias", file.noise(size))
        file.matrices("mm.", "input_projection", width, inner)
