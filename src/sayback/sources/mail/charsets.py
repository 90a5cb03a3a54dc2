"""Turns a mail's bytes into text."""

import re

import webencodings
from webencodings.labels import LABELS

_PUNCTUATION = re.compile(r"""[-_"' ]""")
# The codec for each label, which is written without punctuation. A label means what it does in a browser.
_CODECS = {
    _PUNCTUATION.sub("", label): encoding.codec_info.name
    for label in LABELS
    if (encoding := webencodings.lookup(label))
    and encoding.name not in ("replacement", "x-user-defined")
    and "ascii" not in label
} | {
    # Mail uses these too, which browsers lack or Python reads more narrowly.
    **dict.fromkeys(["gb2312", "gbk", "xgbk", "cp936", "ms936"], "gb18030"),
    **dict.fromkeys(["iso2022jp", "iso2022jp1", "iso2022jp2"], "iso2022_jp_ext"),
    **{
        f"{maker}{page}": f"cp{page}"
        for maker in ("cp", "ibm", "ms")
        for page in (437, 850, 852, 932, 949, 950)
    },
    **{f"utf{bits}": f"utf-{bits}" for bits in (7, 16, 32)},
    "iso2022jp3": "iso2022_jp_3",
    "iso2022kr": "iso2022_kr",
    "hzgb2312": "hz",
}


def is_known(label: str) -> bool:
    return _codec(label) is not None


def decode(content: bytes, label: str = "") -> str:
    from ftfy import fix_encoding, fixes, guess_bytes  # Slow to load, and needed only for mail.

    codec = _codec(label)
    text = content.decode(codec, "replace") if codec else guess_bytes(content)[0]
    return fix_encoding(fixes.fix_surrogates(text))


def _codec(label: str) -> str | None:
    return _CODECS.get(_PUNCTUATION.sub("", label.lower()))
