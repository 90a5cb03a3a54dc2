from importlib.resources import files

import pytest
from sources.exports import read

from sayback.message import Message


@pytest.fixture(scope="module")
def sample():
    return read(files("sayback.apps") / "sample" / "community.jsonl")


def test_every_line_is_a_message_whose_links_lead_somewhere(sample):
    assert {type(record) for record in sample} == {Message}
    keys = {message.key for message in sample}
    assert len(keys) == len(sample)
    assert {(message.channel, message.thread) for message in sample if message.thread} <= keys
    assert {person for message in sample for person in message.to} <= {message.author for message in sample}


@pytest.mark.parametrize(
    ("word", "channel"), [("Heron", "planning"), ("gremlin", "dm-lin-omar"), ("teapot", "dm-maria-tess")]
)
def test_private_conversations_have_words_of_their_own(sample, word, channel):
    assert {(message.channel, message.public) for message in sample if word in message.text} == {
        (channel, False)
    }
