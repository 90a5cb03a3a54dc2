"""Builds patterns from the lists in `data/mail.toml`."""

import re
from functools import cache

from sayback.text.wordlists import read_lists

# No line that a mail program adds is longer, and no pattern is run on one that is.
LONGEST_LINE = 400

# Also as list archives write it: "name at host.org".
ADDRESS = re.compile(
    r"[\w+-]@[\w-]{1,63}\.\w|[\w+-] at [\w-]{1,63}\.[a-z][\w-]|<[\w.+-]{1,64} <?at>? |\[hidden email\]"
)
RULE = re.compile(r"\s*(?:[-_=*~#+—─] ?){2,}\s*")


@cache
def pattern(template: str) -> re.Pattern[str]:
    """Each `%name%` stands for any entry of that list. Compiled on first use, to keep starting quick."""
    lists = read_lists("mail")
    return re.compile(
        re.sub(r"%(\w+)%", lambda name: f"(?:{'|'.join(lists[name[1]])})", template), re.IGNORECASE
    )
