"""Reads a word2vec or GloVe file."""

from pathlib import Path

import numpy as np

from sayback.community.history import History
from sayback.errors import SaybackError
from sayback.route.lexicon import COMMON_IN_FILE, WordVectors
from sayback.text.tokens import words

# These files list common words first.
_MOST_READ = 500_000


def read_word_vectors(path: Path, history: History) -> WordVectors:
    """The vectors of the file's commonest words and of those that the history uses, in lower case."""
    try:
        from gensim.models import KeyedVectors
        from gensim.utils import open as open_compressed
    except ImportError as error:
        raise SaybackError("Reading word vectors needs gensim. Install Sayback's extra `vectors`.") from error
    if not path.is_file():  # gensim would take it for a web address.
        raise SaybackError(f"{path} does not exist. Name a word2vec or GloVe file.")
    try:
        with open_compressed(str(path), "rb") as file:
            has_header = len(file.readline(1_000).split()) == 2
        table = KeyedVectors.load_word2vec_format(
            str(path), binary=".bin" in path.suffixes, no_header=not has_header, limit=_MOST_READ
        )
    except (ValueError, EOFError, OSError, TypeError, AssertionError) as error:
        raise SaybackError(
            f"{path} cannot be read as word vectors. Give GloVe or word2vec text in UTF-8, "
            "or binary word2vec named .bin."
        ) from error
    wanted = {word for message in history.messages for word in words(message.text)}
    rows: dict[str, int] = {}
    for row, word in enumerate(key.lstrip("\ufeff").lower() if key else "" for key in table.index_to_key):
        if word and (len(rows) < COMMON_IN_FILE or word in wanted):
            rows.setdefault(word, row)
    return WordVectors(list(rows), np.arange(len(rows)), table.vectors[list(rows.values())], None)
