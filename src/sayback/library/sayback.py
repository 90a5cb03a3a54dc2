"""The public face: everything that can be done with one home."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sayback.bundle import Bundles
from sayback.complete.answer import Completions, LearnedWord, Scene
from sayback.complete.words import is_offerable, key_of, split
from sayback.errors import SaybackError
from sayback.events import Channel, Erasure, Feedback, Interaction, Person, Review
from sayback.library import reviewing
from sayback.library.completing import OptionalModel
from sayback.library.follower import Follower
from sayback.library.home import Home
from sayback.library.importing import ImportReport, import_exports
from sayback.library.reviewing import IntentSummary
from sayback.library.settings import Settings, change_settings, read_settings
from sayback.library.taps import TapRates, tap_rates
from sayback.message import Location, Message, Turn
from sayback.progress import SILENT, Progress
from sayback.reply.answer import Suggestions
from sayback.social.people import PeopleVectors, nearest
from sayback.sources.jsonl import to_json
from sayback.store import Changes, Store
from sayback.text.prepare import prepare
from sayback.training.options import TrainOptions

if TYPE_CHECKING:
    from sayback.evaluate.report import CompletionReport, ContactTable, EvalOptions, Report
    from sayback.evaluate.soc2seq import Soc2SeqReport

# A few more than completion shows its models: one of them may have asked for a password.
_TURNS_READ = 8


class Sayback:
    """Opens `home`, else the one that SAYBACK_HOME names, else the user's data folder.

    Safe to share between threads, and several processes may open one home. People and channels are
    given by id: `find_user` and `find_channel` look ids up by name.
    """

    def __init__(self, home: str | Path | None = None, *, progress: Progress = SILENT) -> None:
        self._home = Home(home)
        self._progress = progress
        self._store = Store(self._home.store)
        self._bundles = Bundles(self._home.models)
        self._follower = Follower(self._store, self._bundles, progress)
        self._language_model = OptionalModel(progress)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> Path:
        return self._home.folder

    @property
    def settings(self) -> Settings:
        return read_settings(self._home.settings)

    def configure(self, **changes: object) -> Settings:
        """Change settings, for every process that has this home open."""
        return change_settings(self._home.settings, changes)

    def import_(self, *paths: str | Path) -> ImportReport:
        """Add the messages of some exports, all or none. Importing twice adds nothing."""
        return import_exports(self._store, [Path(path).expanduser() for path in paths], self._progress)

    def add(self, records: Iterable[Message | Channel | Person | Interaction | Feedback]) -> Changes:
        """Store a few records durably. They shape the very next answer."""
        changes = self._store.add(records)
        if self._follower.is_loaded:
            self.refresh()
        return changes

    def messages(self) -> Iterator[Message]:
        """The stored messages, oldest first."""
        return self._store.messages()

    def export(self) -> Iterator[str]:
        """The stored messages as JSON Lines, which `import_` reads back."""
        return map(to_json, self.messages())

    def find_user(self, name: str) -> str | None:
        """The id of whoever has this id or name. A name that several share is an error."""
        return _only(name, self._store.find_people(name))

    def find_channel(self, name: str) -> str | None:
        return _only(name, self._store.find_channels(name))

    def name_of(self, user: str) -> str:
        with self._follower.current() as replier:
            return replier.memory.names.in_use(user)

    def train(self, options: TrainOptions | None = None) -> None:
        """Build every model, then switch to them. Under torchrun, the other processes help with the LSTM."""
        from sayback.library.building import build

        build(self._home, self._store, self._bundles, options or TrainOptions(), self._progress)

    def forget(
        self, *, user: str | None = None, channel: str | None = None, message: str | None = None
    ) -> int:
        """Erase a person, a channel or one message of a channel, for good. Returns the messages erased."""
        if bool(user) == bool(channel) or (message and not channel):
            raise SaybackError("Say what to forget: a user, a channel, or a channel and a message in it.")
        count = self._store.forget(Erasure(user=user, channel=channel, message=message))
        with self._bundles.locked(self._progress):
            was_trained = self._bundles.current_name() is not None
            # The old models go first: if the rebuild is cut short, they must not outlive it.
            self._bundles.clear()
            self._home.vectors.unlink(missing_ok=True)
        if was_trained:
            self.train()
        return count

    def refresh(self) -> None:
        """Load the newest models and read the log to its end, so that the next answer need not."""
        with self._follower.current():
            pass

    def warm_up(self) -> None:
        """Load completion too, which otherwise waits for its first use."""
        self.complete("")

    def suggest(
        self,
        messages: str | Sequence[Turn],
        *,
        user: str | None = None,
        channel: str | None = None,
        to: Sequence[str] = (),
        location: Location = (),
        always: bool = False,
    ) -> Suggestions:
        """Up to three replies that `user` might send to the last of `messages`. Asking stores nothing.

        They are left out when they are not worth showing, unless `always` asks for the best guess.
        """
        turns = [Turn(text=messages)] if isinstance(messages, str) else messages
        if not turns:
            raise SaybackError("There is nothing to reply to. Give at least one message.")
        settings = self.settings
        recipients = [to] if isinstance(to, str) else to
        with self._follower.current() as replier:
            question = replier.read(turns, user=user, channel=channel, to=recipients, location=location)
            return replier.suggest(
                question, always=always, caution=settings.caution, profanity=settings.profanity
            )

    def complete(
        self,
        text: str,
        *,
        user: str | None = None,
        channel: str | None = None,
        to: Sequence[str] = (),
        messages: str | Sequence[Turn] = (),
    ) -> Completions:
        """Up to three words for the one that `text` ends in, and perhaps a phrase. Asking stores nothing.

        After a space, they are for the next word. `messages` is the conversation on screen.
        """
        text = Turn(text=text).text  # A draft has the limits of any message.
        turns = (Turn(text=messages),) if isinstance(messages, str) else tuple(messages[-_TURNS_READ:])
        present = frozenset(() if isinstance(messages, str) else (t.author for t in messages if t.author))
        scene = Scene(
            present=present,
            user=user,
            channel=channel,
            to=(to,) if isinstance(to, str) else tuple(to),
            turns=turns,
        )
        settings = self.settings
        model = self._language_model.get(lite=settings.lite)
        with self._follower.completing() as completer:
            completer.use(model)
            return completer.complete(text, scene, profanity=settings.profanity)

    def words(self, user: str) -> list[LearnedWord]:
        """What completion has learned from a person, private words too, so it is for the operator alone."""
        with self._follower.completing() as completer:
            return completer.memory.words_of(user)

    def remove_words(self, *words: str, user: str | None = None) -> None:
        """Never again learn these from `user`, or offer them to `user`. None means everyone."""
        for word in words:
            if split(word) != [word] or not is_offerable(key_of(word)):
                raise SaybackError(f"{word!r} is not one word. Give it as `sayback words` lists it.")
        self._store.add([Review(action="remove_word", reply=word, user=user) for word in words])

    def replies(self) -> list[IntentSummary]:
        """The response set by intent. It holds private wordings, so it is for the operator alone."""
        with self._follower.current() as replier:
            return reviewing.summarise(replier)

    def review(self, *reviews: Review) -> None:
        """Record decisions about replies. They take effect at once and survive training."""
        with self._follower.current() as replier:
            for review in reviews:
                reviewing.check(review, replier.catalogue)
        self._store.add(reviews)

    def tap_rates(self) -> TapRates:
        return tap_rates(self._store.feedback())

    def people(self, user: str, *, count: int = 10) -> list[tuple[str, float]]:
        """Who is nearest to `user`, judged only by what is public and what they took part in."""
        with self._follower.current() as replier:
            memory, vectors = replier.memory, replier.models.people
            if vectors is None:
                raise SaybackError("There is no social graph yet. Run `sayback train` first.")
            if memory.privacy.is_guest(user):  # The public graph comes from channels closed to them.
                vectors = PeopleVectors([], vectors.table[:0])
            # Those who have been forgotten stay in lists of members, but have no name.
            known = {person for person in memory.privacy.known_to(user) if memory.names.knows(person)}
            known |= memory.neighbours.of(user).keys()
            return nearest(
                user,
                vectors,
                memory.neighbours,
                among=known.__contains__,
                count=count,
                is_public=memory.privacy.is_open,
            )

    def generate(
        self,
        text: str,
        *,
        user: str | None = None,
        location: Location = (),
        beam: int = 200,
        max_tokens: int = 20,
        count: int = 5,
    ) -> list[tuple[str, float]]:
        """Soc2Seq's own best replies, with their log chances.

        These are not held to the privacy rule: show them to nobody but the operator.
        """
        with self._follower.current() as replier:
            if (soc2seq := replier.models.soc2seq) is None:
                raise SaybackError(
                    "Soc2Seq is not trained here. Import more history and run `sayback train`."
                )
            persona = replier.memory.persona
            reading = soc2seq.read(prepare(text), persona(None), persona(user, location))
        return reading.generate(beam=beam, max_tokens=max_tokens, count=count)

    def evaluate(self, options: "EvalOptions | None" = None) -> "Report":
        """Train on the older part of the history and score on the rest. The models in use are untouched."""
        from sayback.evaluate.replies import evaluate_replies
        from sayback.evaluate.report import EvalOptions

        history = self._store.history(self._progress)
        return evaluate_replies(
            history,
            options or EvalOptions(),
            caution=self.settings.caution,
            cache=self._home.vectors,
            progress=self._progress,
        )

    def evaluate_completion(self, options: "EvalOptions | None" = None) -> "CompletionReport":
        """The same for completion."""
        from sayback.evaluate.completion import evaluate_completion
        from sayback.evaluate.report import EvalOptions

        return evaluate_completion(
            self._store.history(self._progress),
            options or EvalOptions(),
            model=self._language_model.get(lite=self.settings.lite),
            progress=self._progress,
        )

    def evaluate_contacts(
        self, *, user: str | None = None, exclude: int = 3, fewest: int = 50, seed: int = 0
    ) -> "list[ContactTable]":
        """Tables 3 to 5 of Billah et al., for `user` or else for the three people with most contacts."""
        from sayback.evaluate.contacts import evaluate_contacts

        history = self._store.history(self._progress)
        return evaluate_contacts(
            history, user=user, exclude=exclude, fewest=fewest, seed=seed, progress=self._progress
        )

    def evaluate_soc2seq(
        self,
        *,
        variants: Sequence[str] = (),
        preset: str = "default",
        steps: int | None = None,
        test_share: float = 0.1,
        seed: int = 0,
    ) -> "Soc2SeqReport":
        """The Soc2Seq paper's Tables 1 and 2 for this history: all eight variants, or those named."""
        from sayback.evaluate.soc2seq import VARIANTS, soc2seq_tables

        return soc2seq_tables(
            self._store.history(self._progress),
            variants=variants or tuple(VARIANTS),
            preset=preset,
            steps=steps,
            test_share=test_share,
            seed=seed,
            progress=self._progress,
        )


def _only(name: str, found: dict[str, str]) -> str | None:
    if len(found) > 1:
        candidates = ", ".join(f"{id_} ({label})" for id_, label in found.items())
        raise SaybackError(f"{name!r} could mean any of: {candidates}. Give the id.")
    return next(iter(found), None)
