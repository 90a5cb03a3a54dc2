"""Replies and completions."""

from collections.abc import Sequence

from sayback.complete.answer import Completions, Scene
from sayback.errors import SaybackError
from sayback.library.face.opened import OpenHome
from sayback.message import Location, Turn
from sayback.reply.answer import Suggestions

# A few more than completion shows its models: one of them may have asked for a password.
_TURNS_READ = 8


class Asking(OpenHome):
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
