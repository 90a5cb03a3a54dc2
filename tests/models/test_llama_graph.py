import json

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn.functional import rms_norm, scaled_dot_product_attention, silu

from sayback.models.encoder import open_graph
from sayback.models.llama_graph import llama_graph

WIDTH, WIDE, HEADS, SHARED, SIZE, LAYERS = 64, 96, 4, 2, 16, 2
CONFIG = {
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_key_value_heads": SHARED,
    "num_hidden_layers": LAYERS,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100,
}


def random_weights():
    parts = {
        "input_layernorm": (WIDTH,),
        "post_attention_layernorm": (WIDTH,),
        **{f"self_attn.{part}_proj": (WIDTH, WIDTH) for part in "qo"},
        **{f"self_attn.{part}_proj": (SHARED * SIZE, WIDTH) for part in "kv"},
        **{f"mlp.{part}_proj": (WIDE, WIDTH) for part in ("gate", "up")},
        "mlp.down_proj": (WIDTH, WIDE),
    }
    shapes = {f"layers.{layer}.{part}": shape for layer in range(LAYERS) for part, shape in parts.items()}
    shapes |= {"embed_tokens": (50, WIDTH), "norm": (WIDTH,)}
    draw = torch.Generator().manual_seed(0)
    return {
        name: (0.15 * torch.randn(shape, generator=draw) + (len(shape) == 1)).bfloat16()
        for name, shape in shapes.items()
    }


def plain_llama(weights, ids):
    weights = {name: each.float() for name, each in weights.items()}
    angles = torch.outer(torch.arange(len(ids)), 100 ** -(torch.arange(0, SIZE, 2) / SIZE)).repeat(1, 2)

    def turned(x):
        first, second = x.chunk(2, dim=-1)
        return x * angles.cos() + torch.cat([-second, first], dim=-1) * angles.sin()

    x = weights["embed_tokens"][ids]
    for name in (f"layers.{layer}" for layer in range(LAYERS)):
        normal = rms_norm(x, [WIDTH], weights[f"{name}.input_layernorm"], 1e-5)
        q, k, v = (
            (normal @ weights[f"{name}.self_attn.{part}_proj"].T).view(len(ids), -1, SIZE).transpose(0, 1)
            for part in "qkv"
        )
        heads = scaled_dot_product_attention(turned(q), turned(k), v, is_causal=True, enable_gqa=True)
        x = x + heads.transpose(0, 1).flatten(1) @ weights[f"{name}.self_attn.o_proj"].T
        normal = rms_norm(x, [WIDTH], weights[f"{name}.post_attention_layernorm"], 1e-5)
        gate, up, down = (weights[f"{name}.mlp.{part}_proj"].T for part in ("gate", "up", "down"))
        x = x + (silu(normal @ gate) * (normal @ up)) @ down
    return (rms_norm(x, [WIDTH], weights["norm"], 1e-5) @ weights["embed_tokens"].T).numpy()


def test_the_graph_matches_a_plain_llama_when_fed_in_pieces(tmp_path):
    weights = random_weights()
    save_file({f"model.{name}.weight": each for name, each in weights.items()}, tmp_path / "model")
    (tmp_path / "config").write_text(json.dumps(CONFIG))
    session = open_graph(llama_graph(tmp_path / "model", tmp_path / "config"))
    names = [given.name for given in session.get_inputs()[4:]]
    ids = [3, 41, 7, 7, 19, 0, 28, 12]
    cache, found = [np.zeros((1, SHARED, 0, SIZE), np.float32)] * len(names), []
    for start, end in (0, 4), (4, 5), (5, 8):
        feed = {
            "ids": np.array([ids[start:end]]),
            "wanted": np.arange(end - start),
            "last": np.array([end - 1], np.int32),
            "length": np.array(end, np.int32),
        }
        logits, *cache = session.run(None, feed | dict(zip(names, cache, strict=True)))
        found += list(logits[0])
    expected = plain_llama(weights, ids)
    assert np.linalg.norm(found - expected) < 0.08 * np.linalg.norm(expected)
