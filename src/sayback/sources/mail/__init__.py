"""Mail: mbox files, Maildirs and .eml files."""

import re
from collections.abc import Sequence

from sayback.errors import SaybackError
from sayback.sources.export import ReadOptions
from sayback.sources.files import File
from sayback.sources.mail.boxes import Box, box_of
from sayback.sources.mail.mailbox import Mailbox

__all__ = ["DESCRIPTION", "ORDER", "recognise"]

ORDER = 40
DESCRIPTION = "mail (mbox, Maildir, .eml)"

_OUTLOOK_STORE = b"!BDN"
_OUTLOOK_MESSAGE = b"\xd0\xcf\x11\xe0"
# The indexes and notes that mail programs keep beside their mail, and a Maildir's unfinished deliveries.
_SIDE_FILE = re.compile(
    r"(?:^|/)(?:dovecot[^/]*|courierimap[^/]*|maildirfolder|maildirsize|subscriptions|[^/]+\.msf|Info\.plist"
    r"|table_of_contents|msgFilterRules\.dat|popstate\.dat|archive_browser\.html|tmp/\d+\.[^/]+)$"
)
_CONVERT = {
    ".pst": "Convert it to mbox with libpst (`readpst -r -o mail FILE`) and import the folder",
    ".msg": "Save the mail as .eml (Outlook on the web does, and so does `msgconvert FILE`) and import that",
    ".olm": "Drag the folders from Outlook for Mac to the Finder, which saves them as mbox, and import those",
}


def recognise(files: Sequence[File], options: ReadOptions) -> Mailbox | None:
    boxes: list[Box] = []
    refusal = None
    for file in files:
        head = file.head(2**14)
        if box := box_of(file, head):
            boxes.append(box)
        elif kind := _outlook_kind(file, head):
            refusal = refusal or SaybackError(
                f"{file.label} is in Outlook's own format ({kind}), which Sayback cannot read. "
                f"{_CONVERT[kind]}. Or add the account to Thunderbird and import its mbox files."
            )
    if refusal and not boxes:
        raise refusal
    side_files = [file for file in files if _SIDE_FILE.search(str(file.path))]
    return Mailbox(boxes, side_files, options) if boxes else None


def _outlook_kind(file: File, head: bytes) -> str | None:
    suffix = file.path.suffix.lower()
    if head.startswith(_OUTLOOK_STORE) or suffix in (".pst", ".ost"):
        return ".pst"
    if suffix == ".msg" and head.startswith(_OUTLOOK_MESSAGE):
        return suffix
    return ".olm" if suffix == ".olm" or "com.microsoft.__Messages" in file.path.parts else None
