"""Converts SmolLM2-135M-Instruct for CTranslate2, whose own converter would need PyTorch and Transformers."""

import shutil
from pathlib import Path

import numpy as np
from ctranslate2.specs import Activation, TransformerDecoderModelSpec
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import deserialize

from benchmarks.processes import read_json

_REPOSITORY, _REVISION = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"


def convert(target: Path) -> None:
    config_file, tokenizer, checkpoint = (
        Path(hf_hub_download(_REPOSITORY, name, revision=_REVISION))
        for name in ("config.json", "tokenizer.json", "model.safetensors")
    )
    config, vocabulary = read_json(config_file), read_json(tokenizer)["model"]["vocab"]
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        num_heads_kv=config["num_key_value_heads"],
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=config["rope_theta"],
    )
    _set_weights(spec, checkpoint)
    pieces = sorted(vocabulary, key=vocabulary.get)
    spec.register_vocabulary(pieces)
    spec.config.bos_token, spec.config.eos_token = (
        pieces[config["bos_token_id"]],
        pieces[config["eos_token_id"]],
    )
    spec.config.unk_token, spec.config.layer_norm_epsilon = pieces[0], config["rms_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    (draft := target.with_suffix(".part")).mkdir(exist_ok=True)
    spec.save(str(draft))
    shutil.copyfile(tokenizer, draft / tokenizer.name)
    draft.replace(target)


def _set_weights(spec: TransformerDecoderModelSpec, checkpoint: Path) -> None:
    tensors = dict(deserialize(checkpoint.read_bytes()))  # type: ignore[no-untyped-call]

    def weight(name: str) -> NDArray[np.float32]:
        """A bfloat16 is the upper half of a float32."""
        tensor = tensors[f"model.{name}.weight"]
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        return bits.view(np.float32).reshape(tensor["shape"])

    decoder = spec.decoder
    decoder.scale_embeddings = False
    decoder.embeddings.weight = decoder.projection.weight = weight("embed_tokens")
    decoder.layer_norm.gamma = weight("norm")
    for number, layer in enumerate(decoder.layer):
        attention, feed, at = layer.self_attention, layer.ffn, f"layers.{number}"
        attention.layer_norm.gamma = weight(f"{at}.input_layernorm")
        attention.linear[0].weight = np.concatenate([weight(f"{at}.self_attn.{each}_proj") for each in "qkv"])
        attention.linear[1].weight = weight(f"{at}.self_attn.o_proj")
        feed.layer_norm.gamma = weight(f"{at}.post_attention_layernorm")
        feed.linear_0.weight = weight(f"{at}.mlp.gate_proj")
        feed.linear_0_noact.weight = weight(f"{at}.mlp.up_proj")
        feed.linear_1.weight = weight(f"{at}.mlp.down_proj")
