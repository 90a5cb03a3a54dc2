"""Tables 3 to 5 of Billah et al. (2016): does it help to leave out the least similar contacts?

Of each contact's messages the newest fifth is the test, as in the paper. The newest fifth of the rest
chooses what to leave out, and then joins the training text.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sayback.arrays import Ints
from sayback.community.community import Community
from sayback.community.history import History
from sayback.community.pairs import Exchange
from sayback.complete.answer import CompletionRequest
from sayback.complete.completer import Completer
from sayback.complete.draft import Draft
from sayback.complete.evaluation.bigram import Bigram, pairs_in
from sayback.complete.evaluation.scoring import EVEN_SHARE, scored_tokens
from sayback.complete.state import CompletionState
from sayback.complete.vocabulary import EDGE_ID
from sayback.engine.component import Training
from sayback.engine.options import TrainOptions
from sayback.engine.training import fitted
from sayback.engine.vectors import Vectors
from sayback.errors import SaybackError
from sayback.evaluate.report import ContactRow, ContactTable
from sayback.progress import SILENT, Progress
from sayback.text.spellings import key_of

_PEOPLE = 3
_RARE = 1
_FEWEST_MESSAGES = 3

Contacts = dict[str, list[Exchange]]


def evaluate_contacts(
    history: History,
    *,
    user: str | None = None,
    exclude: int = 3,
    fewest: int = 50,
    seed: int = 0,
    progress: Progress = SILENT,
) -> list[ContactTable]:
    """For one person, or else the three with most contacts. A contact needs `fewest` messages."""
    people = _contacts_by_person(history, user, max(fewest, _FEWEST_MESSAGES))
    ranked = sorted((each for each in people if len(people[each]) > 1), key=lambda each: -len(people[each]))
    if not ranked:
        who = f"{user!r} has not" if user else "Nobody has"
        raise SaybackError(
            f"{who} written {fewest} messages to each of two contacts. "
            "Import more history, or ask for fewer messages with --fewest."
        )
    return [_table(history, each, people[each], exclude, seed, progress) for each in ranked[:_PEOPLE]]


def _contacts_by_person(history: History, user: str | None, fewest: int) -> dict[str, Contacts]:
    state = CompletionState(Community.of(history))
    found: dict[str, Contacts] = defaultdict(lambda: defaultdict(list))
    for exchange in history.exchanges:
        message = exchange.message
        if message.author and user in (None, message.author) and message.learn and scored_tokens(exchange):
            contact = state.contact(message.author, message.channel, message.to)
            found[message.author][contact].append(exchange)
    return {
        person: {contact: sent for contact, sent in contacts.items() if len(sent) >= fewest}
        for person, contacts in found.items()
    }


def _table(
    history: History, user: str, contacts: Contacts, exclude: int, seed: int, progress: Progress
) -> ContactTable:
    channels = {each.message.channel for sent in contacts.values() for each in sent}
    history = replace(history, messages=[each for each in history.messages if each.channel in channels])
    older = {contact: sent[: _four_fifths(sent)] for contact, sent in contacts.items()}
    uses = Counter(key_of(each) for sent in older.values() for one in sent for each in scored_tokens(one))
    # One vocabulary for every model. Words used only once stand for those never seen.
    numbers = {word: at for at, word in enumerate((word for word in uses if uses[word] > 1), _RARE + 1)}
    size = len(numbers) + 2

    def pairs(sent: list[Exchange]) -> Ints:
        return pairs_in(
            ([numbers.get(key_of(each), _RARE) for each in scored_tokens(one)] for one in sent), size
        )

    def model(texts: dict[str, Ints], without: Iterable[str]) -> Bigram:
        return Bigram(np.concatenate([texts[each] for each in texts.keys() - set(without)]), size)

    oldest = {contact: pairs(sent[: _four_fifths(sent)]) for contact, sent in older.items()}
    known = {contact: pairs(sent) for contact, sent in older.items()}
    alone = {contact: Bigram(each, size) for contact, each in oldest.items()}
    product = _Product(history, older, numbers, seed, progress)
    unbound = _Product(_made_public(history), older, numbers, seed, progress)
    rows = []
    for contact, sent in progress.track(contacts.items(), "Scoring contacts"):
        newest = sent[len(older[contact]) :]
        validation, test = known[contact][len(oldest[contact]) :], pairs(newest)
        others = (each for each in contacts if each != contact)
        worst = sorted(others, key=lambda each: -alone[each].perplexity(validation))
        chosen = min(range(len(worst) + 1), key=lambda n: model(oldest, worst[:n]).perplexity(validation))
        row = ContactRow(
            contact=contact,
            messages=len(sent),
            tokens=len(test),
            excluded=worst[:exclude],
            with_exclusion=model(known, worst[:exclude]).perplexity(test),
            general=model(known, ()).perplexity(test),
            alone=model(known, worst).perplexity(test),
            chosen=chosen,
            with_chosen=model(known, worst[:chosen]).perplexity(test),
            product=product.perplexity(newest),
            product_unbound=unbound.perplexity(newest),
        )
        rows.append(row)
    return ContactTable(user, size, sorted(rows, key=lambda row: -row.messages))


class _Product:
    """Sayback's counts, given the same text as the bigrams: no community, screen or live learning."""

    def __init__(
        self, history: History, older: Contacts, numbers: dict[str, int], seed: int, progress: Progress
    ) -> None:
        keys = {each.message.key for sent in older.values() for each in sent}
        past = replace(history, messages=[each for each in history.messages if each.key in keys])
        completer = fitted(
            Completer, past, Training(vectors=Vectors(), options=TrainOptions(seed=seed), progress=progress)
        )
        self._state, self._tuning = completer.state, completer.tuning
        # Who takes part where is not learned from text.
        completer.resources.community.see_all(history.messages)
        self._numbers = numbers
        ids = self._state.corpus.vocabulary.ids
        self._known = np.array([EDGE_ID, *(ids[word] for word in numbers if word in ids)])

    def perplexity(self, sent: list[Exchange]) -> float:
        chances = []
        for exchange in sent:
            message, spellings = exchange.message, scored_tokens(exchange)
            request = CompletionRequest(user=message.author, channel=message.channel, to=message.to)
            draft = Draft(request, self._state, self._tuning)
            words = [EDGE_ID, *draft.screen.number(spellings), EDGE_ID]
            for at, is_known in enumerate([*(key_of(each) in self._numbers for each in spellings), True], 1):
                counted = draft.counted(words[:at])
                chances.append(counted[words[at]] if is_known else max(1 - counted[self._known].sum(), 0))
        smoothed = (1 - EVEN_SHARE) * np.array(chances) + EVEN_SHARE / (len(self._numbers) + 2)
        return float(np.exp(-np.log(smoothed).mean()))


def _made_public(history: History) -> History:
    """The paper's models draw on what was said to any contact, which the privacy rule forbids."""
    messages = [replace(each, public=True, audience=None) for each in history.messages]
    return History(messages=messages, reviews=history.reviews)


def _four_fifths(sent: list[Exchange]) -> int:
    return len(sent) * 4 // 5
