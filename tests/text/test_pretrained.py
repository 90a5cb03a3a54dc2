import os
import shutil
import subprocess
import sys

import pytest

from sayback.errors import SaybackError
from sayback.progress import Progress
from sayback.text.pretrained import ENCODERS, ENGLISH, MULTILINGUAL, find_files, load_encoder

LOAD = """
import sys
from sayback.progress import Progress
from sayback.text.pretrained import load_encoder

progress = Progress()
progress.note = print
load_encoder(progress=progress).encode("hello")
print("hub imported:", "huggingface_hub" in sys.modules)
"""


def load_offline(**variables):
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", **{key: str(v) for key, v in variables.items()}}
    command = [sys.executable, "-c", LOAD]
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False)


def test_an_encoder_is_loaded_once(encoder):
    assert load_encoder(ENGLISH, Progress()) is encoder


def test_an_unknown_name_lists_the_known():
    with pytest.raises(SaybackError, match=r"'klingon'.*english, multilingual"):
        load_encoder("klingon")


def test_a_cached_model_needs_no_hub(encoder):
    assert load_offline().stdout.strip() == "hub imported: False"


def test_a_supplied_folder_needs_no_hub(tmp_path):
    model = ENCODERS[ENGLISH]
    for file, source in zip(model.megabytes, find_files(model, list(model.megabytes)), strict=True):
        (tmp_path / model.name / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, tmp_path / model.name / file)
    run = load_offline(SAYBACK_MODELS=tmp_path, HF_HUB_CACHE=tmp_path / "empty")
    assert run.stdout.strip() == "hub imported: False"


def test_a_download_is_announced_and_its_failure_explained(tmp_path):
    run = load_offline(SAYBACK_MODELS=tmp_path, HF_HUB_CACHE=tmp_path)
    assert "Xenova/all-MiniLM-L6-v2 (24 MB)" in run.stdout
    error = run.stderr.splitlines()[-1]
    assert "SaybackError" in error
    assert "SAYBACK_MODELS" in error
    assert str(tmp_path) in error


def test_a_damaged_model_is_named(tmp_path):
    graph = tmp_path / ENCODERS[ENGLISH].name / "onnx" / "model_quantized.onnx"
    graph.parent.mkdir(parents=True)
    graph.write_bytes(b"cut short")
    (graph.parent.parent / "tokenizer.json").write_bytes(b"{}")
    error = load_offline(SAYBACK_MODELS=tmp_path).stderr.splitlines()[-1]
    assert "SaybackError" in error
    assert str(graph) in error


def test_the_multilingual_encoder_matches_translations():
    english = ["Can you review my code?", "The train is late again", "Happy birthday!", "I am hungry"]
    translated = ["¿Puedes revisar mi código?", "Поезд снова опаздывает", "生日快乐！", "Ich habe Hunger"]
    encoder = load_encoder(MULTILINGUAL)
    cosines = encoder.encode_all(english) @ encoder.encode_all(translated).T
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert cosines.diagonal().min() > 0.85
