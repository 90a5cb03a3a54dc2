import os
import subprocess
import sys

from sayback.text.pretrained import ENCODERS, ENGLISH, find_files


def test_after_downloading_an_answer_adds_nothing_to_the_cache(tmp_path):
    model = ENCODERS[ENGLISH]
    *_, tokenizer = find_files(model, list(model.megabytes))
    (tmp_path / model.name).symlink_to(tokenizer.parent)
    cache = tmp_path / "cache"
    places = {"XDG_CACHE_HOME": cache, "SAYBACK_MODELS": tmp_path, "SAYBACK_HOME": tmp_path / "home"}
    variables = {**os.environ, "HF_HUB_OFFLINE": "1", **{name: str(path) for name, path in places.items()}}

    def cache_after(*arguments):
        subprocess.run([sys.executable, "-m", "sayback", *arguments], env=variables, check=True)
        return {file: file.stat().st_mtime_ns for file in (cache / "sayback").rglob("*")}

    prepared = cache_after("download", "--no-multilingual", "--no-language-model")
    assert prepared
    assert not (tmp_path / "home").exists()
    assert cache_after("suggest", "thanks for the help!") == prepared
