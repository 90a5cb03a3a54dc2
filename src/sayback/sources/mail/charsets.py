"""What a mail's charset label means in practice."""

import re
from functools import lru_cache

import webencodings

# These use only ASCII bytes, or nearly, and so would pass for UTF-8.
_LOOKS_LIKE_ASCII = re.compile(r"iso-?2022-?(?:jp(?:-[123])?|kr)|utf-?(?:7|16|32)(?:-?[bl]e)?|hz-gb-2312")
_CODE_PAGE = re.compile(r"(?:cp|ibm|ms|windows)-?(\d{3,4})")
# UTF-7 can spell one, and it could not be stored.
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_WIDER = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext", "iso8859-8": "cp1255"}


def decode(content: bytes, label: str = "", *, is_html: bool = False) -> str:
    from bs4.dammit import UnicodeDammit  # Slow to load, and needed only for mail.

    text = UnicodeDammit(content, list(_meanings(label)), is_html=is_html).unicode_markup or ""
    return _HALF_CHARACTER.sub("\ufffd", text)


@lru_cache(maxsize=256)
def _meanings(label: str) -> tuple[str, ...]:
    """As in browsers, a label stands for the widest charset that goes by it. UTF-8 goes by any label."""
    label = label.strip("\"' ").lower().replace("_", "-") if label.isascii() else ""
    if _LOOKS_LIKE_ASCII.fullmatch(label):
        return _WIDER.get(label, label), "utf-8", "cp1252"
    known = webencodings.lookup(label) or webencodings.lookup(label.replace("-", "_", 2))
    page = _CODE_PAGE.fullmatch(label)
    name = known.codec_info.name if known else f"cp{page[1]}" if page else "utf-8"
    return "utf-8", _WIDER.get(name, name), "cp1252"
