"""Completion's language model, which it can do without."""

import logging

from sayback.errors import SaybackError
from sayback.models.language_model import LanguageModel
from sayback.models.pretrained import load_language_model
from sayback.progress import SILENT, Progress

logger = logging.getLogger("sayback")


class OptionalModel:
    """The language model, if it can be had. A failure is reported once, and not tried again."""

    def __init__(self, progress: Progress, *, keep: bool = True) -> None:
        self._progress, self._keep = progress, keep
        self._model: LanguageModel | None = None
        self._has_failed = False

    def get(self, *, lite: bool) -> LanguageModel | None:
        if not (lite or self._model or self._has_failed):
            try:
                self._model = load_language_model(self._progress, keep=self._keep)
            except SaybackError as error:
                self._has_failed = True
                say = logger.warning if self._progress is SILENT else self._progress.note
                say(f"Completion runs as lite, without its language model. {error}")
        return None if lite else self._model
