import json

import numpy as np
from safetensors.numpy import save_file
from scipy.special import erf

from sayback.arrays import softmax
from sayback.models.bert_graph import bert_graph
from sayback.models.encoder import open_graph

WIDTH, HEADS, LAYERS = 32, 4, 2


def random_weights():
    rng = np.random.default_rng(0)
    shapes = {
        "embeddings.word_embeddings": (50, WIDTH),
        "embeddings.position_embeddings": (16, WIDTH),
        "embeddings.token_type_embeddings": (2, WIDTH),
        "embeddings.LayerNorm": (WIDTH,),
    }
    for layer in range(LAYERS):
        parts = {f"attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")} | {
            "attention.output.dense": (WIDTH, WIDTH),
            "attention.output.LayerNorm": (WIDTH,),
            "intermediate.dense": (64, WIDTH),
            "output.dense": (WIDTH, 64),
            "output.LayerNorm": (WIDTH,),
        }
        shapes |= {f"encoder.layer.{layer}.{part}": shape for part, shape in parts.items()}
    weights = {f"{name}.weight": rng.normal(len(shape) == 1, 0.2, shape) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": rng.normal(0, 0.2, shape[0]) for name, shape in shapes.items()}
    return {name: array.astype(np.float32) for name, array in weights.items()}


def plain_bert(weights, ids):
    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, place, kind = (
        weights[f"embeddings.{t}_embeddings.weight"] for t in ("word", "position", "token_type")
    )
    x = norm(word[ids] + place[: len(ids)] + kind[0], "embeddings")
    for name in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
        parts = (np.hsplit(dense(x, f"{name}.attention.self.{p}"), HEADS) for p in ("query", "key", "value"))
        heads = [softmax(q @ k.T / np.sqrt(WIDTH / HEADS)) @ v for q, k, v in zip(*parts, strict=True)]
        x = norm(x + dense(np.hstack(heads), f"{name}.attention.output.dense"), f"{name}.attention.output")
        wide = dense(x, f"{name}.intermediate.dense")
        x = norm(x + dense(wide * (1 + erf(wide / np.sqrt(2))) / 2, f"{name}.output.dense"), f"{name}.output")
    return x


def test_the_graph_computes_bert(tmp_path):
    weights = random_weights()
    save_file(weights, tmp_path / "model.safetensors")
    config = {
        "hidden_size": WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
        "layer_norm_eps": 1e-12,
    }
    (tmp_path / "config.json").write_text(json.dumps(config), encoding="utf-8")
    session = open_graph(bert_graph(tmp_path / "model.safetensors", tmp_path / "config.json"))
    for ids in ([7], [3, 49, 0, 12, 12, 30]):
        (states,) = session.run(None, {"input_ids": np.array([ids], np.int64)})[0]
        assert np.abs(states - plain_bert(weights, ids)).mean() < 0.04
