"""Replies and completions."""

from collections.abc import Sequence

from sayback.arrays import has_part
from sayback.complete.answer import Completions, Scene
from sayback.errors import SaybackError
from sayback.library.allocator import release_freed_memory
from sayback.library.face.opened import OpenHome
from sayback.message import Location, Turn
from sayback.reply.answer import Suggestions
from sayback.route import PART as ROUTING
from sayback.social.pairs import CONTEXT_TURNS
from sayback.text.bare_secrets import FAR

# More than the models are shown, as an earlier one may have asked for a password.
_TURNS_READ = CONTEXT_TURNS + FAR


class Asking(OpenHome):
    def warm_up(self, *, completion: bool = True, routing: bool = True) -> None:
        """Load completion and routing too, which otherwise wait for their first use."""
        self.refresh()
        if completion:
            self.complete("")
        serving = self._follower.serving
        # Models from before routing existed would have it read the whole log, while other answers wait.
        if routing and serving and (serving.bundle is None or has_part(serving.bundle.folder, ROUTING)):
            with self._follower.routing() as router:
                router.warm_up()
        release_freed_memory()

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
        self._follower.read_ahead(turns)
        with self._follower.current() as replier:
            lens = self._follower.latest_lens
            turns, user = lens.turns(turns), lens.user(user)
            recipients = lens.people([to] if isinstance(to, str) else to)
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
        settings = self.settings
        model = self._language_model.get(lite=settings.lite)
        with self._follower.completing() as completer:
            lens = self._follower.latest_lens
            turns = [Turn(text=messages)] if isinstance(messages, str) else lens.turns(messages)
            scene = Scene(
                present=frozenset(turn.author for turn in turns if turn.author),
                user=lens.user(user),
                channel=channel,
                to=lens.people([to] if isinstance(to, str) else to),
                turns=tuple(turns[-_TURNS_READ:]),
            )
            completer.use(model)
            return completer.complete(text, scene, profanity=settings.profanity)
