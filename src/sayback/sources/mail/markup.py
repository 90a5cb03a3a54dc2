"""Turns an HTML mail into the plain text that its program would have sent."""

import re
from collections.abc import Mapping
from enum import Enum, auto

from lxml import etree

_HEAD = 2**14
_DECLARED_CHARSET = (
    "concat(//meta/@charset, substring-after(//meta[not(//meta/@charset)]"
    "[contains(translate(@http-equiv, 'TYPE', 'type'), 'type')]/@content, '='))"
)
_UNSEEN = {"head", "script", "style", "title", "template", "xml"}
_PARAGRAPHS = {"p", "blockquote", "ul", "ol", "table", "pre", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
_LINES = {"div", "li", "tr", "dt", "dd", "section", "article", "header", "footer", "address", "center"}
_HIDDEN = re.compile(r"display:\s*none|mso-hide:\s*all", re.IGNORECASE)
# Gmail also leaves real text in a div of class gmail_quote, so that counts only on a blockquote.
_SIGNATURE = re.compile(
    r"\b(?:gmail_signature|moz-signature|(?:x_)*Signature|ms-outlook-mobile-signature|composer_signature"
    r"|protonmail_signature_block|ymail_android_signature)\b"
)
_QUOTATION = re.compile(
    r"\b(?:yahoo_quoted|protonmail_quote|zmail_extra|OLK_SRC_BODY_SECTION|ntes-mailmaster-quote)\b"
)
_HISTORY = re.compile(r"\b(?:x_)*(?:divRplyFwdMsg|mail-editor-reference-message-container)\b")
_INDENT_ONLY = re.compile(r"border:\s*none", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n\f]+")


class _Role(Enum):
    TEXT = auto()
    UNSEEN = auto()
    QUOTED = auto()
    ATTRIBUTION = auto()
    SIGNATURE = auto()
    VERBATIM = auto()


_SET_APART = (_Role.QUOTED, _Role.ATTRIBUTION, _Role.SIGNATURE)


def text_of_html(html: str) -> str:
    """Quotations are marked with ">", so that one set of rules reads both kinds of mail."""
    if not html.strip():
        return ""
    writer = _Writer()
    parser = etree.HTMLParser(target=writer, encoding="utf-8", huge_tree=True, no_network=True)  # type: ignore[arg-type]
    parser.feed(html.encode("utf-8", "replace"))
    return str(parser.close())


def declared_charset(html: bytes) -> str:
    """What its meta tag names."""
    root = etree.fromstring(html[:_HEAD] + b"<p>", etree.HTMLParser(encoding="iso-8859-1", no_network=True))
    label = "" if root is None else str(root.xpath(_DECLARED_CHARSET))
    # A tag that could be read byte by byte is not in UTF-16, whatever it says.
    return "" if label.lower().startswith(("utf-16", "unicode")) else label


class _Writer:
    """Hears of each tag and text in turn, so that no depth of nesting can overflow a stack."""

    def __init__(self) -> None:
        self._open: list[_Role] = []
        self._within = dict.fromkeys(_Role, 0)
        self._lines: list[tuple[_Role, str]] = []
        self._line: list[str] = []
        self._is_over = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        names = f"{attributes.get('class', '')} {attributes.get('id', '')}"
        role = _role(tag, names, attributes.get("style", ""))
        if role == _Role.QUOTED:
            self._drop_attribution()
        if tag == "br":
            self._end_line(even_if_empty=True)
        elif role in _SET_APART:
            self._end_line()
        self._break_at(tag)
        self._is_over |= bool(_HISTORY.search(names)) and not self._within[_Role.QUOTED]
        self._open.append(role)
        self._within[role] += 1
        self.data("- " if tag == "li" else " " if tag in ("td", "th") else "")

    def end(self, tag: str) -> None:
        role = self._open.pop()
        if role in _SET_APART:
            self._end_line()
        self._break_at(tag)
        self._within[role] -= 1

    def data(self, text: str) -> None:
        if self._is_over or self._within[_Role.UNSEEN]:
            return
        first, *rest = text.split("\n") if self._within[_Role.VERBATIM] else [text]
        self._line.append(first)
        for line in rest:
            self._end_line(even_if_empty=True)
            self._line.append(line)

    def close(self) -> str:
        self._end_line()
        # People type into the signature's box by mistake, and then it is all that they wrote.
        has_text = any(role == _Role.TEXT and line.strip("- \xa0") for role, line in self._lines)
        kept = [(role, line) for role, line in self._lines if role != _Role.SIGNATURE or not has_text]
        return "\n".join(f"> {line}" if role == _Role.QUOTED else line for role, line in kept)

    def _drop_attribution(self) -> None:
        """Only above a quotation: Gmail gives the same class to the headers of a forwarded mail."""
        while self._lines and self._lines[-1][0] == _Role.ATTRIBUTION:
            self._lines.pop()

    def _break_at(self, tag: str) -> None:
        if tag in _LINES or tag in _PARAGRAPHS:
            self._end_line()
        if tag in _PARAGRAPHS and self._lines and self._lines[-1][1]:
            self._end_line(even_if_empty=True)

    def _end_line(self, *, even_if_empty: bool = False) -> None:
        line = "".join(self._line)
        self._line.clear()
        if not self._within[_Role.VERBATIM]:
            line = _SPACES.sub(" ", line).strip(" ")
        if line == "-":  # A list's bullet waits for its text.
            self._line.append("- ")
        elif line or even_if_empty:
            role = next((each for each in _SET_APART if self._within[each]), _Role.TEXT)
            self._lines.append((role, line))


def _role(tag: str, names: str, style: str) -> _Role:
    if tag in _UNSEEN or _HIDDEN.search(style):
        return _Role.UNSEEN
    if (tag == "blockquote" and ("quote" in names or not _INDENT_ONLY.search(style))) or _QUOTATION.search(
        names
    ):
        return _Role.QUOTED
    if "gmail_attr" in names:
        return _Role.ATTRIBUTION
    if _SIGNATURE.search(names):
        return _Role.SIGNATURE
    return _Role.VERBATIM if tag == "pre" else _Role.TEXT
