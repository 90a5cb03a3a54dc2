"""Finds a chat's name, which is only in the name of its file, zip or folder."""

import re
import unicodedata

from sayback.sources.dates import without_marks
from sayback.sources.files import File
from sayback.sources.overlap import without_copy_number

_EXTENSIONS = re.compile(r"(?:\.(?:txt|zip|gz|bz2|xz|zst))+$", re.IGNORECASE)
_APP = "(?:WhatsApp|واتساب)"
_WITH = "-|–|with|mit|con|com|avec|met|med|amb|cu|dengan|với|с|з|z|s|με|مع|עם|با"
_TITLES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:\S+ ){{0,4}}?\S*{_APP}\S*(?: \S+){{0,2}}? (?:{_WITH}) (.+)",
        rf"(.+) (?:ile|के साथ) {_APP} \S+",
        rf"(.+?) ?(?:との|님과의) ?{_APP} ?\S+",
        rf"[与與] ?(.+?) ?的 ?{_APP} ?\S+",
    )
]


def title_of(file: File) -> str | None:
    for name in (file.path.name, file.path.parent.name or file.root):
        stem = without_copy_number(_EXTENSIONS.sub("", without_marks(name)[:300]))
        # Some uploads and mail programs put underscores for spaces.
        stem = " ".join((stem if " " in stem else stem.replace("_", " ")).split())
        if found := next(filter(None, (title.fullmatch(stem) for title in _TITLES)), None):
            return found[1]
    return None


def name_key(name: str) -> str:
    """Equal for a person's name and the file name made from it, which may lack emoji and punctuation."""
    letters = "".join(each for each in name if unicodedata.category(each)[0] in "LN")
    return letters.casefold() or name
