"""SmolLM2-135M-Instruct in CTranslate2, asked for three replies after a few real examples.

conda-forge's llama.cpp would flatter Sayback: it is built without AVX2.
"""

import re
from pathlib import Path
from statistics import median
from typing import Any

from ctranslate2 import GenerationStepResult, Generator
from tokenizers import Tokenizer

from benchmarks.processes import Json, answer_cases, cores, read_json, write_json

_INSTRUCTION = "Suggest three different short replies that B could send next, in B's own style."
_MOST_TOKENS = 40
_NUMBER = re.compile(r"^\s*\d\.\s*")


def train(job: Json) -> None:
    from benchmarks.contenders.smollm import convert

    write_json(
        Path(job["folder"], "prompt.json"), {name: job[name] for name in ("examples", "habits", "commonest")}
    )
    if not _model(job).exists():
        convert(_model(job))


def answer(job: Json) -> Json:
    known = read_json(Path(job["folder"], "prompt.json"))
    generator = Generator(str(_model(job)), intra_threads=cores())
    # The peer has an older release of tokenizers than the one whose types are checked.
    tokenizer: Any = Tokenizer.from_file(str(_model(job) / "tokenizer.json"))

    def asking(case: Json) -> str:
        habits = ", ".join(f'"{each}"' for each in known["habits"].get(case["user"]) or known["commonest"])
        chat = "\n".join(f"{speaker}: {text}" for speaker, text in case["script"])
        return f"<|im_start|>user\nB often says: {habits}\n{chat}<|im_end|>\n<|im_start|>assistant\n1."

    opening = f"<|im_start|>system\n{_INSTRUCTION}<|im_end|>\n"
    for example in known["examples"]:
        opening += asking(example) + " {}\n2. {}\n3. {}<|im_end|>\n".format(*example["replies"])
    cached, lengths = tokenizer.encode(opening).tokens, []

    def suggest(case: Json) -> list[str]:
        prompt, written = tokenizer.encode(asking(case)).tokens, []

        def has_three_lines(step: GenerationStepResult) -> bool:
            written.append(step.token_id)
            return bool(tokenizer.decode(written).count("\n") >= 3)

        generator.generate_batch(
            [prompt],
            static_prompt=cached,
            cache_static_prompt=True,
            include_prompt_in_result=False,
            max_length=_MOST_TOKENS,
            # Left alone, it often gives one reply three times.
            no_repeat_ngram_size=2,
            callback=has_three_lines,
        )
        lengths.append((len(prompt), len(written)))
        return [_NUMBER.sub("", line).strip() for line in tokenizer.decode(written).splitlines()[:3]]

    found = answer_cases(job, suggest)
    read, wrote = map(median, zip(*lengths, strict=True))
    return found | {
        "note": f"{len(cached)} tokens are cached; the median request reads {read:g} and writes {wrote:g}"
    }


def _model(job: Json) -> Path:
    return Path(job["environment"], "SmolLM2-135M-Instruct")
