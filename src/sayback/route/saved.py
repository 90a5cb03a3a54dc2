"""Routing's part of a bundle."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from sayback.arrays import load_part, save_part
from sayback.privacy import Privacy
from sayback.route import PART
from sayback.route.directory import Directory
from sayback.route.lexicon import Embed, Lexicon
from sayback.route.memory import Memory
from sayback.route.nudge import Cases
from sayback.route.router import Router
from sayback.route.space import Space
from sayback.route.tuning import Tuning
from sayback.route.window import Window
from sayback.text.encoder import DIMENSIONS

_TEXT_COLUMNS = ("ids", "authors")


def blank_memory(privacy: Privacy, embed: Embed) -> Memory:
    lexicon = Lexicon([], np.zeros(0, np.int32), np.zeros((0, DIMENSIONS)), embed)
    return Memory(Directory(privacy), lexicon, Space.plain(), embed)


def save_router(router: Router, folder: Path) -> None:
    memory, tuning, lexicon = router.memory, router.tuning, router.memory.lexicon
    columns = Window.joined(list(memory.windows.values())).columns() if memory.windows else {}
    texts = {name: columns.pop(name).tolist() for name in _TEXT_COLUMNS if columns}
    if columns:
        columns["vectors"] = columns["vectors"].astype(np.float16)
    arrays = {
        **{f"window.{name}": column for name, column in columns.items()},
        **asdict(memory.space),
        "placed": lexicon.placed,
        "word_vectors": lexicon.vectors.astype(np.float16),
        "log_chances": tuning.cases.log_chances,
        "homes": tuning.cases.homes,
    }
    facts = {
        **texts,
        "sizes": {channel: len(window) for channel, window in memory.windows.items()},
        "directory": memory.directory.to_json(),
        "words": lexicon.words,
        "embeds_words": lexicon.embed is not None,
        "empty_words": sorted(memory.empty_words),
        "tuning": {name: getattr(tuning, name) for name in ("quick", "slow", "size", "generic")},
        "case_channels": tuning.cases.channels,
    }
    save_part(folder, PART, arrays, facts)


def load_router(folder: Path, privacy: Privacy, embed: Embed) -> Router:
    arrays, facts = load_part(folder, PART)
    memory = Memory(
        Directory.from_json(facts["directory"], privacy),
        Lexicon(
            facts["words"], arrays["placed"], arrays["word_vectors"], embed if facts["embeds_words"] else None
        ),
        Space(arrays["centre"], arrays["basis"], arrays["whitening"]),
        embed,
        empty_words=frozenset(facts["empty_words"]),
    )
    if sizes := facts["sizes"]:
        columns = {
            name.removeprefix("window."): a for name, a in arrays.items() if name.startswith("window.")
        }
        columns |= {name: np.array(facts[name], object) for name in _TEXT_COLUMNS}
        columns["vectors"] = columns["vectors"].astype(np.float32)
        windows = Window(**columns).split(np.cumsum([0, *sizes.values()]).tolist())
        memory.windows = dict(zip(sizes, windows, strict=True))
    cases = Cases(facts["case_channels"], arrays["log_chances"], arrays["homes"])
    return Router(memory, Tuning(**facts["tuning"], cases=cases))
