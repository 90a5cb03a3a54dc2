"""What is left to do after an erasure or a deletion: new models, and no trace of the old text in the home."""

import logging
import sqlite3
from contextlib import closing, suppress
from dataclasses import fields, replace
from pathlib import Path

from sayback import soc2seq
from sayback.admin import leftovers
from sayback.admin.opened import OpenHome
from sayback.admin.report import files as reports
from sayback.engine.bundle import Bundles, position_of
from sayback.engine.options import TrainOptions
from sayback.errors import SaybackError

logger = logging.getLogger("sayback")


def are_models_outdated(opened: OpenHome, removed: int) -> bool:
    """Whether they hold what was removed up to that position, or know people by the wrong ids."""
    store, bundles = opened.store, opened.bundles
    position = bundles.current_position()
    if bundles.is_old_format():
        # Those of another store are left alone: the database's URL may only have been forgotten.
        return (position or 0) <= store.position()
    return position is not None and position < max(removed, store.last_regrouping())


def is_due(opened: OpenHome, removed: int) -> bool:
    return are_files_unclean(opened, removed) or are_models_outdated(opened, removed)


def are_files_unclean(opened: OpenHome, erased: int) -> bool:
    """Whether they hold what was erased up to that position. An old bundle may have been copied back in."""
    return erased > opened.store.last_purge() or any(position_of(n) < erased for n in opened.bundles.names())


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


def clear_files(opened: OpenHome) -> None:
    """Call this under the training lock, after any training. Later erasures wait for the next one."""
    home, store, bundles, progress = opened.home, opened.store, opened.bundles, opened.progress
    leftovers.clear(home.folder)
    erased, trained = store.last_removal(), bundles.current_position()
    if trained is not None:
        erased = min(erased, trained)
    if not are_files_unclean(opened, erased):
        return
    with progress.step("Clearing erased and deleted text from the files"):
        with bundles.locked(progress):
            bundles.discard_before(erased)
            _clear_vectors(home.vectors, was_trimmed=bundles.fitted_at(bundles.current_name()) >= erased)
        reports.clear(home.reports, before=erased)
        store.purge(erased)


def _clear_vectors(path: Path, *, was_trimmed: bool) -> None:
    """A training drops the vectors that it did not use. A compaction cannot tell which to drop, so all go."""
    if was_trimmed and path.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("VACUUM")
            return
    path.unlink(missing_ok=True)
