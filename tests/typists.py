"""Short ways to teach a completer and to type into it."""

from chats import said

from sayback import Turn
from sayback.complete.answer import Scene
from sayback.complete.completer import Completer
from sayback.complete.tuning import Tuning
from sayback.social.pairs import exchanges
from sayback.training.completion import Learner


def taught(messages, tuning=None):
    learner = Learner()
    for exchange in exchanges(messages):
        learner.learn(exchange)
    return Completer(learner.memory, tuning or Tuning(), is_sensitive=lambda text: False)


def ask(completer, text, user="ana", channel="general", to=(), screen=(), **more):
    turns = tuple(each if isinstance(each, Turn) else Turn(author="ben", text=each) for each in screen)
    return completer.complete(text, Scene(user=user, channel=channel, to=tuple(to), turns=turns), **more)


def texts(answer):
    return [word.text for word in answer.words]


def often(author, text, times=8, **more):
    return [said(author, text, **more) for _ in range(times)]


def to(author, other, text, times=8):
    return often(author, text, times, channel=f"{author}+{other}", to=[other])
