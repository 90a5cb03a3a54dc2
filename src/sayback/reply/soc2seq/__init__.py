"""Answering with a trained Soc2Seq model: scoring, trie search and free generation."""

from sayback.reply.soc2seq.lexicon import Persona
from sayback.reply.soc2seq.model import Soc2Seq
from sayback.reply.soc2seq.search import Reading
from sayback.reply.soc2seq.trie import Trie

__all__ = ["Persona", "Reading", "Soc2Seq", "Trie"]
