"""Sayback learns how people write and suggests their next reply.

```python
from sayback import Sayback

with Sayback("my-home") as sayback:
    print(sayback.suggest("can you review my PR today?", user="maria").suggestions)
```
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sayback.errors import SaybackError as SaybackError
from sayback.progress import Progress as Progress

if TYPE_CHECKING:
    from sayback.complete.answer import Completions as Completions
    from sayback.complete.answer import LearnedWord as LearnedWord
    from sayback.complete.answer import Word as Word
    from sayback.evaluate.report import CompletionReport as CompletionReport
    from sayback.evaluate.report import ContactTable as ContactTable
    from sayback.evaluate.report import EvalOptions as EvalOptions
    from sayback.evaluate.report import Report as Report
    from sayback.evaluate.report import Section as Section
    from sayback.events import Channel as Channel
    from sayback.events import Feedback as Feedback
    from sayback.events import Interaction as Interaction
    from sayback.events import Person as Person
    from sayback.events import Review as Review
    from sayback.events import Shown as Shown
    from sayback.library.importing import ImportReport as ImportReport
    from sayback.library.reviewing import IntentSummary as IntentSummary
    from sayback.library.sayback import Sayback as Sayback
    from sayback.library.settings import Settings as Settings
    from sayback.library.taps import TapRates as TapRates
    from sayback.message import Message as Message
    from sayback.message import Turn as Turn
    from sayback.reply.answer import Suggestion as Suggestion
    from sayback.reply.answer import Suggestions as Suggestions
    from sayback.store import Changes as Changes
    from sayback.training.options import TrainOptions as TrainOptions

# Imported on first use, so that `sayback --help` need not load NumPy.
_MODULES = {
    "complete.answer": ("Completions", "LearnedWord", "Word"),
    "evaluate.report": ("CompletionReport", "ContactTable", "EvalOptions", "Report", "Section"),
    "events": ("Channel", "Feedback", "Interaction", "Person", "Review", "Shown"),
    "library.importing": ("ImportReport",),
    "library.reviewing": ("IntentSummary",),
    "library.sayback": ("Sayback",),
    "library.settings": ("Settings",),
    "library.taps": ("TapRates",),
    "message": ("Message", "Turn"),
    "reply.answer": ("Suggestion", "Suggestions"),
    "store": ("Changes",),
    "training.options": ("TrainOptions",),
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = ["Progress", "SaybackError"]
    __all__ += list(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'sayback' has no attribute {name!r}")
        return getattr(import_module(f"sayback.{_MODULE_OF[name]}"), name)
