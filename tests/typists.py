"""Short ways to teach a completer and to type into it."""

from chats import said

from sayback import Turn
from sayback.community.pairs import exchanges
from sayback.complete.answer import CompletionRequest
from sayback.complete.completer import Completer
from sayback.engine.component import Resources
from sayback.engine.reading import replay


def taught(messages, tuning=None):
    completer = Completer.load(Resources(), None)
    completer.tuning = tuning or completer.tuning
    teach_more(completer, messages)
    return completer


def teach_more(completer, messages):
    for _ in replay(completer, exchanges(messages)):
        pass


def ask(completer, text, user="ana", channel="general", to=(), screen=(), **more):
    turns = tuple(each if isinstance(each, Turn) else Turn(author="ben", text=each) for each in screen)
    return completer.complete(
        text, CompletionRequest(user=user, channel=channel, to=tuple(to), turns=turns), **more
    )


def texts(answer):
    return [word.text for word in answer.words]


def often(author, text, times=8, **more):
    return [said(author, text, **more) for _ in range(times)]


def to(author, other, text, times=8):
    return often(author, text, times, channel=f"{author}+{other}", to=[other])
