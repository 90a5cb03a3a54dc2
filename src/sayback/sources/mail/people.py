"""Who wrote a mail, who could read it, and whose mailbox it lies in."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from sayback.sources.export import Owner
from sayback.sources.mail.headers import Address, Headers

_LIST_ADDRESS = re.compile(r"mailto:([^\s<>?]{1,64}@[^\s<>?]{1,255})")
_VIA_LIST = re.compile(r"['\"]? \(?via .*")
# An address that many people share, as an archive has cut it short or taken it out.
_MASKED = re.compile(r"\.\.\.|…|\*\*|^x+@x+\b|^[^@/]*$")
_MAIL_SYSTEM = re.compile(r"\b(?:mail|mailer|daemon|delivery|postmaster)\b", re.IGNORECASE)
# Sent also holds the odd mail by somebody else, filed there with its thread.
_SHARE_OF_SENT = 0.1
_CORRESPONDENTS = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class People:
    sender: Address | None
    # Those whom every reader saw it addressed to.
    to: tuple[str, ...]
    # Blind copies and the list that passed it on.
    unseen: tuple[str, ...]
    # The mailbox that this copy went to.
    delivered_to: str | None

    @classmethod
    def of(cls, headers: Headers) -> Self:
        lists = [found.lower() for found in _LIST_ADDRESS.findall(headers.raw("list-post"))]
        lists += headers.addresses("x-beenthere")
        sender = _writer(headers, lists)
        delivered = next(iter(headers.addresses("delivered-to", "x-original-to", "envelope-to")), None)
        return cls(
            sender=sender,
            to=tuple(each for each in headers.addresses("to", "cc") if not sender or each != sender.address),
            unseen=(*headers.addresses("bcc"), *lists),
            delivered_to=None if delivered in lists else delivered,
        )

    @property
    def author(self) -> str | None:
        return (self.sender.address or None) if self.sender else None

    @property
    def readers(self) -> tuple[str, ...]:
        """A list counts as one reader. Who is on it is unknown, so none of them is taken to have read it."""
        return tuple(sorted(filter(None, {self.author, self.delivered_to, *self.to, *self.unseen})))


@dataclass(slots=True)
class Ownership:
    """Gathers the evidence. Joining a stranger's address to the owner's would leak, so it takes a lot."""

    _sent: Counter[str] = field(default_factory=Counter)
    _delivered: Counter[str] = field(default_factory=Counter)
    _everywhere: set[str] | None = None
    _correspondents: set[str] = field(default_factory=set)
    _wrote: set[str] = field(default_factory=set)

    def see(self, people: People, *, is_sent: bool) -> None:
        if is_sent and people.author:
            self._sent[people.author] += 1
        elif people.delivered_to:
            self._delivered[people.delivered_to] += 1
        readers = set(people.readers)
        self._everywhere = readers if self._everywhere is None else self._everywhere & readers
        self._wrote |= self._everywhere & {people.author}
        if len(self._correspondents) <= _CORRESPONDENTS:
            self._correspondents |= readers

    def owners(self) -> Iterator[Owner]:
        found: dict[str, str] = {}
        sent, delivered = self._sent.total(), self._delivered.total()
        for place, (address, count) in enumerate(self._sent.most_common()):
            if not place or address in self._delivered or count >= max(_SHARE_OF_SENT * sent, 3):
                found[address] = "the mail in Sent is from this address"
        for address, count in self._delivered.items():
            if 2 * count > delivered:
                found.setdefault(address, "the mail was delivered to this address")
        everywhere = self._everywhere or set()
        if not found and len(everywhere) == 1 and len(self._correspondents) > _CORRESPONDENTS:
            found = dict.fromkeys(everywhere & self._wrote, "every mail is from or to this address")
        return (Owner(address, evidence) for address, evidence in found.items())


def _writer(headers: Headers, lists: list[str]) -> Address | None:
    """To pass checks on the sender's domain, a list may put its own address there: "Mara via Crew"."""
    sender = headers.sender() or headers.sender("sender")
    if sender is None:
        return None
    name = _VIA_LIST.sub("", sender.name)
    is_relayed = name != sender.name
    if is_relayed or sender.address in lists:
        shared = [sender.address, *lists, *headers.addresses("to")]
        for header in ("x-original-from", "x-original-sender", "x-mailfrom", "reply-to"):
            original = headers.sender(header)
            if original and "@" in original.address and original.address not in shared:
                return Address(original.address, original.name or name)
    # A converter of Outlook's files puts MAILER-DAEMON for any sender whose address it lacks.
    if name and (is_relayed or _MASKED.search(sender.address)) and not _is_mail_system(sender):
        return Address(f"{name.lower()} <{sender.address}>" if sender.address else name.lower(), name)
    return sender


def _is_mail_system(sender: Address) -> bool:
    return sender.address in ("", "mailer-daemon") and _MAIL_SYSTEM.search(sender.name) is not None
