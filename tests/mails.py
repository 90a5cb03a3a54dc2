"""Builds mails and mailboxes. The people and their words are invented."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

START = datetime(2023, 5, 8, 10, 0, tzinfo=UTC)
INES, OMAR, LIN = "ines@bakery.test", "omar@mill.test", "lin@farm.test"
FROM_LINE = b"From someone@bakery.test Mon May  8 10:00:00 2023\n"


def mail(number=1, body="Is the flour in?", *, after=(), **headers):
    """`after` numbers its ancestors. A header such as `Message_ID=None` is left out."""
    ids = [f"<{each}@bakery.test>" for each in after]
    fields = {
        "From": f"Ines Okoro <{INES}>",
        "To": OMAR,
        "Subject": "Re: Flour" if after else "Flour",
        "Date": format_datetime(START + timedelta(minutes=number)),
        "Message_ID": f"<{number}@bakery.test>",
        "In_Reply_To": ids[-1] if ids else None,
        "References": " ".join(ids) or None,
    } | headers
    lines = [
        f"{name.replace('_', '-')}: ".encode() + _bytes(v) for name, v in fields.items() if v is not None
    ]
    return b"\n".join([*lines, b"", _bytes(body), b""])


def multipart(kind, *parts, boundary="cut"):
    """Keyword arguments for `mail`. Each part is its headers, a blank line and its content."""
    body = b"".join(b"--%s\n%s\n" % (boundary.encode(), _bytes(part)) for part in parts)
    return {
        "Content_Type": f'multipart/{kind}; boundary="{boundary}"',
        "body": body + b"--%s--" % boundary.encode(),
    }


def mbox(*mails):
    return b"".join(FROM_LINE + each + b"\n" for each in mails)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def _bytes(value):
    return value if isinstance(value, bytes) else value.encode()
