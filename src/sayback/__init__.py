"""Sayback learns how people write and suggests their next reply.

```python
from sayback import Sayback

with Sayback("my-home") as sayback:
    print(sayback.suggest("can you review my PR today?", user="maria").suggestions)
```
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sayback.errors import MissingHome as MissingHome
from sayback.errors import SaybackError as SaybackError
from sayback.progress import Progress as Progress

if TYPE_CHECKING:
    from sayback.complete.answer import Completions as Completions
    from sayback.complete.answer import LearnedWord as LearnedWord
    from sayback.complete.answer import Word as Word
    from sayback.evaluate.report import CompletionReport as CompletionReport
    from sayback.evaluate.report import ContactTable as ContactTable
    from sayback.evaluate.report import EvalOptions as EvalOptions
    from sayback.evaluate.report import Evaluation as Evaluation
    from sayback.evaluate.report import Report as Report
    from sayback.evaluate.report import RoutingReport as RoutingReport
    from sayback.evaluate.report import Section as Section
    from sayback.events import Alias as Alias
    from sayback.events import Channel as Channel
    from sayback.events import Feedback as Feedback
    from sayback.events import Interaction as Interaction
    from sayback.events import Person as Person
    from sayback.events import Placement as Placement
    from sayback.events import Review as Review
    from sayback.events import Shown as Shown
    from sayback.library.downloading import download_models as download_models
    from sayback.library.identity import Service as Service
    from sayback.library.importing import ExportSummary as ExportSummary
    from sayback.library.importing import ImportReport as ImportReport
    from sayback.library.jobs import Job as Job
    from sayback.library.reviewing import IntentSummary as IntentSummary
    from sayback.library.sayback import Sayback as Sayback
    from sayback.library.settings import Settings as Settings
    from sayback.library.status import Status as Status
    from sayback.library.status import Vitals as Vitals
    from sayback.library.taps import TapRates as TapRates
    from sayback.message import Message as Message
    from sayback.message import Turn as Turn
    from sayback.privacy import OUTSIDER as OUTSIDER
    from sayback.reply.answer import Suggestion as Suggestion
    from sayback.reply.answer import Suggestions as Suggestions
    from sayback.route.answer import ChannelSummary as ChannelSummary
    from sayback.route.answer import Destination as Destination
    from sayback.route.answer import Overlap as Overlap
    from sayback.route.answer import Routes as Routes
    from sayback.sources.archives import Stream as Stream
    from sayback.sources.export import ImportQuestion as ImportQuestion
    from sayback.sources.slack.live import SlackWorkspace as SlackWorkspace
    from sayback.store import Account as Account
    from sayback.store import Author as Author
    from sayback.store import Changes as Changes
    from sayback.store import Conversation as Conversation
    from sayback.store import Counts as Counts
    from sayback.store import DiskFull as DiskFull
    from sayback.store import Source as Source
    from sayback.store import Unavailable as Unavailable
    from sayback.training.options import TrainOptions as TrainOptions

# ONNX Runtime otherwise reports its use to Microsoft. This must be set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Imported on first use, so that `sayback --help` need not load NumPy.
_MODULES = {
    "complete.answer": ("Completions", "LearnedWord", "Word"),
    "evaluate.report": (
        "CompletionReport",
        "ContactTable",
        "EvalOptions",
        "Evaluation",
        "Report",
        "RoutingReport",
        "Section",
    ),
    "events": ("Alias", "Channel", "Feedback", "Interaction", "Person", "Placement", "Review", "Shown"),
    "library.downloading": ("download_models",),
    "library.identity": ("Service",),
    "library.importing": ("ExportSummary", "ImportReport"),
    "library.jobs": ("Job",),
    "library.reviewing": ("IntentSummary",),
    "library.sayback": ("Sayback",),
    "library.settings": ("Settings",),
    "library.status": ("Status", "Vitals"),
    "library.taps": ("TapRates",),
    "message": ("Message", "Turn"),
    "privacy": ("OUTSIDER",),
    "reply.answer": ("Suggestion", "Suggestions"),
    "route.answer": ("ChannelSummary", "Destination", "Overlap", "Routes"),
    "sources.archives": ("Stream",),
    "sources.export": ("ImportQuestion",),
    "sources.slack.live": ("SlackWorkspace",),
    "store": ("Account", "Author", "Changes", "Conversation", "Counts", "DiskFull", "Source", "Unavailable"),
    "training.options": ("TrainOptions",),
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = ["MissingHome", "Progress", "SaybackError"]
    __all__ += list(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'sayback' has no attribute {name!r}")
        return getattr(import_module(f"sayback.{_MODULE_OF[name]}"), name)
