"""What a request for completion asks, and what it gets."""

from dataclasses import dataclass, field

from sayback.message import Turn


@dataclass(frozen=True, slots=True, kw_only=True)
class CompletionRequest:
    """Who is typing, to whom, and under which messages."""

    user: str | None = None
    channel: str | None = None
    to: tuple[str, ...] = ()
    turns: tuple[Turn, ...] = ()
    # The authors of any turns before those. They will read what is written too.
    present: frozenset[str] = frozenset()

    def __hash__(self) -> int:  # A turn may be a whole message, which has no hash.
        return hash((self.user, self.channel, self.to, *(turn.text for turn in self.turns)))


@dataclass(frozen=True, slots=True)
class Word:
    """`score` is the chance that this is the word being typed."""

    text: str
    score: float


@dataclass(frozen=True, slots=True)
class Completions:
    """Up to three whole words, best first, and the characters to append for a likely phrase."""

    words: list[Word] = field(default_factory=list)
    phrase: str | None = None
    # Whether the counts answered alone, by choice or because the language model could not be had.
    lite: bool = False
    # The end of the text that taking one of the words replaces.
    typed: str = ""


@dataclass(frozen=True, slots=True)
class LearnedWord:
    text: str
    uses: int
    conversations: int
