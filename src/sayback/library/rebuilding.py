"""What is left to do after an erasure: new models, and no trace of the old text in any file of the home."""

import logging
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import fields, replace
from pathlib import Path

from sayback import soc2seq
from sayback.bundle import Bundles, position_of
from sayback.errors import SaybackError
from sayback.files import sweep
from sayback.library import reports
from sayback.library.home import Home
from sayback.progress import Progress
from sayback.store import Store
from sayback.training.options import TrainOptions

logger = logging.getLogger("sayback")


def are_models_outdated(store: Store, bundles: Bundles) -> bool:
    position = bundles.current_position()
    return position is not None and position < max(store.last_erasure(), store.last_regrouping())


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
    erased, trained = store.last_erasure(), bundles.current_position()
    if trained is not None:
        erased = min(erased, trained)
    if not are_files_unclean(store, bundles, erased):
        return
    with progress.step("Clearing erased text from the files"):
        with bundles.locked(progress):
            bundles.discard_before(erased)
            _clear_vectors(home.vectors, was_trimmed=trained is not None)
        reports.clear(home.reports)
        sweep(home.folder)
        for unpacked in list(
            home.folder.glob("models-*/sayback-backup.json")
        ):  # By a restore that was killed.
            shutil.rmtree(unpacked.parent)
        store.purge(erased)


def _clear_vectors(path: Path, *, was_trimmed: bool) -> None:
    """Training has dropped the vectors that it did not use. Keeping the rest makes the next one quick."""
    if was_trimmed and path.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("VACUUM")
            return
    path.unlink(missing_ok=True)
