"""What is left to do after an erasure or a deletion: new models, and no trace of the old text in the home."""

import logging
import sqlite3
from contextlib import closing, suppress
from dataclasses import fields, replace
from pathlib import Path

from sayback import soc2seq
from sayback.bundle import Bundles, position_of
from sayback.errors import SaybackError
from sayback.library import leftovers, reports
from sayback.library.home import Home
from sayback.progress import Progress
from sayback.store import Store
from sayback.training.options import TrainOptions

logger = logging.getLogger("sayback")


def are_models_outdated(store: Store, bundles: Bundles, removed: int) -> bool:
    """Whether they hold what was removed up to that position, or know people by the wrong ids."""
    position = bundles.current_position()
    if bundles.is_old_format():
        # Those of another store are left alone: the database's URL may only have been forgotten.
        return (position or 0) <= store.position()
    return position is not None and position < max(removed, store.last_regrouping())


def is_due(store: Store, bundles: Bundles, removed: int) -> bool:
    return are_files_unclean(store, bundles, removed) or are_models_outdated(store, bundles, removed)


def are_files_unclean(store: Store, bundles: Bundles, erased: int) -> bool:
    """Whether they hold what was erased up to that position. An old bundle may have been copied back in."""
    return erased > store.last_purge() or any(position_of(name) < erased for name in bundles.names())


def last_options(bundles: Bundles) -> TrainOptions:
    known = {field.name for field in fields(TrainOptions)}
    for name in filter(None, [bundles.current_name(), *bundles.names()]):
        with suppress(SaybackError):
            saved = bundles.open(name, check=False).options
            options = TrainOptions(**{option: value for option, value in saved.items() if option in known})
            if not soc2seq.is_installed():  # An erasure's rebuild must not wait for the extra.
                options = options.without_extra()
            if options.word_vectors and not Path(options.word_vectors).is_file():
                # The home may have been copied elsewhere, and an erasure's rebuild must not wait for a file.
                logger.warning("%s is gone, so word vectors come from the encoder.", options.word_vectors)
                return replace(options, word_vectors=None)
            return options
    return TrainOptions()


def clear_files(home: Home, store: Store, bundles: Bundles, progress: Progress) -> None:
    """Call this under the training lock, after any training. Later erasures wait for the next one."""
    leftovers.clear(home.folder)
    erased, trained = store.last_removal(), bundles.current_position()
    if trained is not None:
        erased = min(erased, trained)
    if not are_files_unclean(store, bundles, erased):
        return
    with progress.step("Clearing erased and deleted text from the files"):
        with bundles.locked(progress):
            bundles.discard_before(erased)
            _clear_vectors(home.vectors, was_trimmed=trained is not None)
        reports.clear(home.reports, before=erased)
        store.purge(erased)


def _clear_vectors(path: Path, *, was_trimmed: bool) -> None:
    """Training has dropped the vectors that it did not use. Keeping the rest makes the next one quick."""
    if was_trimmed and path.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("VACUUM")
            return
    path.unlink(missing_ok=True)
