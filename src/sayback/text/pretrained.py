"""Finds pretrained models, downloading each once."""

from functools import cache
from pathlib import Path

from huggingface_hub import hf_hub_download

from sayback.progress import SILENT, Progress
from sayback.text.encoder import Encoder

ENGLISH = "english"
MULTILINGUAL = "multilingual"


@cache
def load_encoder(name: str = ENGLISH, progress: Progress = SILENT) -> Encoder:
    files = ("onnx/model_quantized.onnx", "tokenizer.json")
    return Encoder(name, *(Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", file)) for file in files))
