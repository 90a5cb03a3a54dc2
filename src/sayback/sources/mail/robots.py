"""Recognises mail that no person wrote."""

import re

from sayback.sources.mail.headers import Headers
from sayback.text.mail.phrases import pattern

_DAEMON = re.compile(r"(?:mailer-?daemon|mail-daemon)(?:@|$)")
_NO_REPLY = re.compile(
    r"(?:[^@]*[._+-])?(?:no[._-]?reply|do[._-]?not[._-]?reply|ne-?pas-?repondre)(?:[._+-][^@]*)?@"
    r"|(?:notifications?|newsletters?|calendar-notification)@"
)
_AWAY = r"(?:\[[^\]]{1,40}\] )?%automatic_reply% ?[:：]"
# A person may write this too, but not as the subject of a reply.
_OUT_OF_OFFICE = re.compile(r"out of (?:the )?office\b", re.IGNORECASE)
_BOUNCED = re.compile(
    r"undeliver|delivery (?:status|fail|has fail)|returned mail|failure notice", re.IGNORECASE
)
_DIGEST = re.compile(r"\S+ Digest, Vol \d+, Issue \d+")
_AUTOMATIC = {"x-autoreply", "x-autorespond", "x-autoresponder", "x-autoreply-from", "x-vacation"}
_BULK = {"list-unsubscribe", "x-campaign", "x-campaignid", "x-campaign-id", "x-mc-user"}
_DISCUSSION = {"x-beenthere", "x-mailman-version", "mailing-list", "x-mailing-list"}


def automatic_kind(headers: Headers, sender: str, subject: str) -> str | None:
    """The reason to give for skipping it, if a program sent it."""
    # Someone who is known by name has the address that they share after it.
    address = sender.rpartition("<")[2]
    names, submitted = headers.names, headers.word("auto-submitted")
    precedence = headers.word("precedence") or headers.word("x-precedence")
    is_reply = "in-reply-to" in names or "references" in names
    if (
        headers.word("content-type") == "multipart/report"
        or "x-failed-recipients" in names
        or _DAEMON.match(sender or headers.raw("from").lower().rpartition("<")[2].strip(">"))
        or (sender.startswith("postmaster@") and _BOUNCED.search(subject))
    ):
        return "bounce or receipt"
    if (
        submitted == "auto-replied"
        or precedence in ("auto_reply", "auto-reply")
        or any(headers.word(name) not in ("no", "false") for name in names & _AUTOMATIC)
        or pattern(_AWAY).match(subject)
        or (is_reply and _OUT_OF_OFFICE.match(subject))
    ):
        return "automatic reply"
    if submitted not in ("", "no") or headers.raw("return-path") == "<>" or _NO_REPLY.match(address):
        return "automatic notice"
    if headers.word("content-type") == "multipart/digest" or _DIGEST.fullmatch(subject):
        return "mailing list digest"
    # Discussion lists mark their mail as bulk too, but one can post to them.
    if "list-post" in names:
        is_discussion = headers.word("list-post") != "no"
    else:
        is_discussion = precedence == "list" or bool(names & _DISCUSSION) or (is_reply and "list-id" in names)
    is_bulk = precedence in ("bulk", "junk") or bool(names & _BULK)
    return "newsletter" if is_bulk and not is_discussion else None
