"""What a mail's charset label means in practice."""

import re
from functools import lru_cache

import webencodings

# Mail may use these, though browsers do not or mean something else. The labels have no hyphens here.
_MAIL_ONLY = {
    **dict.fromkeys(["iso2022jp", "iso2022jp1", "iso2022jp2"], "iso2022_jp_ext"),
    "iso2022jp3": "iso2022_jp_3",
    "iso2022kr": "iso2022_kr",
    "hzgb2312": "hz",
    "utf7": "utf-7",
    "utf16": "utf-16",
    "utf32": "utf-32",
}
_CODE_PAGE = re.compile(r"(?:cp|ibm|ms)-?(437|85[0258]|86[26]|93[26]|949|950|125[0-8])")
_WIDER = {"gbk": "gb18030", "iso8859-8": "cp1255"}
# Programs write these by default, whichever of the two they send.
_SAYS_NOTHING = ("utf-8", "cp1252")
# UTF-7 can spell one, and it could not be stored.
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def decode(content: bytes, label: str = "") -> str:
    from ftfy import guess_bytes  # Slow to load, and needed only for mail.

    codec = _codec(label)
    # Without a line feed before it, ftfy would take a lone line for a UTF-16 or old Macintosh file.
    text = content.decode(codec, "replace") if codec else guess_bytes(b"\n" + content)[0][1:]
    return _HALF_CHARACTER.sub("\ufffd", text)


@lru_cache(maxsize=256)
def _codec(label: str) -> str | None:
    """As in browsers, a label stands for the widest charset that goes by it."""
    label = label.strip("\"' ").lower().replace("_", "-") if label.isascii() else ""
    if codec := _MAIL_ONLY.get(label.replace("-", "")):
        return codec
    known = webencodings.lookup(label) or webencodings.lookup(label.replace("-", "_", 2))
    if page := _CODE_PAGE.fullmatch(label):
        name = f"cp{page[1]}"
    elif known and known.name not in ("replacement", "x-user-defined"):
        name = known.codec_info.name
    else:
        return None
    return None if name in _SAYS_NOTHING else _WIDER.get(name, name)
