from chats import exchanged

from sayback.community.pairs import exchanges
from sayback.evaluate.quoting import is_quotable, quotation


def answering(question, answer):
    return list(exchanges(exchanged("ana", question, "ben", answer, times=1)))[-1]


def test_a_mention_is_quoted_unless_it_is_a_phone_number():
    named = answering("shall I?", "@Ana Ruiz go for it, or mail ben@example.org")
    assert is_quotable(named) and quotation(named.message) == "@Ana Ruiz go for it, or mail {secret}"
    assert not is_quotable(answering("shall I?", "@447700900123 go for it"))
    assert not is_quotable(answering("@447700900123 shall I?", "go for it"))
