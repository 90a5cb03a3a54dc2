"""The LSTM encoder-decoder with attention, told who is writing and where."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sayback.soc2seq.lexicon import END, Lexicon
from sayback.soc2seq.training.config import TrainingConfig
from sayback.soc2seq.training.examples import PADDING


class Personas(nn.Module):
    """The vectors of people and places. What a variant leaves out has width 0.

    A person is their node2vec vector plus an offset. The offset moves from one that all people share
    to their own as `trust` in it grows, so that a handful of replies cannot be learned by heart.
    """

    graph: Tensor
    trust: Tensor

    def __init__(self, config: TrainingConfig, graph: Tensor, place_counts: list[int]) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("graph", graph.clone(), persistent=False)
        self.register_buffer("trust", torch.zeros(len(graph), 1), persistent=False)
        self.shared = nn.Parameter(torch.zeros(graph.shape[1]))
        self.own = nn.Parameter(torch.zeros_like(graph))
        width = config.place_size if config.variant.place else 0
        self.places = nn.ParameterList(torch.zeros(count + 1, width) for count in place_counts)
        self.width = graph.shape[1] + len(place_counts) * width
        for weights in self.parameters():
            weights.requires_grad_(weights.numel() > 0)

    def count_replies(self, counts: Tensor) -> None:
        if self.config.variant.person != "frozen":
            self.trust[1:, 0] = counts[1:] / (counts[1:] + self.config.shrinkage).clamp(min=1)

    def people(self, rows: Tensor) -> Tensor:
        own = functional.embedding(rows, self.own)
        return self.graph[rows] + self.shared.lerp(own, self.trust[rows])

    def forward(self, people: Tensor, places: Tensor) -> Tensor:
        if self.training:
            rate = self.config.persona_dropout
            people = people * (torch.rand(people.shape, device=people.device) >= rate)
            # Losing a level loses the finer ones too, as happens when a place is new.
            places = places * (torch.rand(places.shape, device=places.device) >= rate).cumprod(-1)
        levels = [functional.embedding(places[..., at], table) for at, table in enumerate(self.places)]
        return torch.cat([self.people(people), *levels], -1)


class Seq2Seq(nn.Module):
    """One table of word vectors serves both LSTMs' inputs and the output layer."""

    def __init__(self, config: TrainingConfig, lexicon: Lexicon, graph: Tensor) -> None:
        super().__init__()
        self.config = config
        self.personas = Personas(config, graph, [len(level) for level in lexicon.places])
        width, state = self.personas.width, config.projection_size or config.hidden_size
        self.words = nn.Parameter(torch.randn(len(lexicon.words), config.word_size) * 0.1)
        self.word_bias = nn.Parameter(torch.zeros(lexicon.reply_words))
        self.poster = _linear(width if config.variant.both_sides else 0, config.persona_size)
        self.replier = _linear(width, config.persona_size)
        self.style = _linear(width if config.persona_output else 0, config.word_size)
        self.encoder = _lstm(config, config.persona_size if self.poster else 0)
        self.decoder = _lstm(config, config.persona_size if self.replier else 0)
        self.keys = _linear(state if config.variant.attention else 0, state)
        self.output = nn.Linear(2 * state if self.keys else state, config.word_size)
        if config.uniform_start:
            for weights in self.parameters():
                nn.init.uniform_(weights, -config.uniform_start, config.uniform_start)

    @torch.no_grad()
    def start_from_word_counts(self, replies: Tensor) -> None:
        """Spares a short run the steps that it would spend on learning which words are common."""
        if not self.config.uniform_start:
            counts = replies[replies != PADDING].bincount(minlength=len(self.word_bias)) + 1
            self.word_bias.copy_((counts / counts.sum()).log())

    def forward(self, posts: Tensor, replies: Tensor, people: Tensor, places: Tensor) -> Tensor:
        """The negative log likelihood of each token of the replies."""
        poster, replier = self.personas(people, places).unbind(1)
        written = functional.pad(replies[:, :-1].clamp(min=0), (1, 0), value=END)
        vectors = self._drop(functional.embedding(torch.cat([posts, written], 1), self.words))
        post, reply = vectors.tensor_split([posts.shape[1]], 1)
        memory, state = self.encoder(_join(post, poster, self.poster))
        hidden, _ = self.decoder(_join(reply, replier, self.replier), state)
        if self.keys:
            attended = (hidden @ self.keys(memory).mT).softmax(-1) @ memory
            hidden = torch.cat([hidden, attended], -1)
        meaning = self._drop(self.output(hidden).tanh())
        if self.style:
            meaning = meaning + self.style(replier)[:, None]
        real = replies != PADDING
        logits = functional.linear(meaning[real], self.words[: len(self.word_bias)], self.word_bias)
        return functional.cross_entropy(logits, replies[real], reduction="none")

    def _drop(self, values: Tensor) -> Tensor:
        return functional.dropout(values, self.config.dropout, self.training)


def _linear(inputs: int, outputs: int) -> nn.Linear | None:
    return nn.Linear(inputs, outputs, bias=False) if inputs else None


def _lstm(config: TrainingConfig, persona_size: int) -> nn.LSTM:
    return nn.LSTM(
        config.word_size + persona_size,
        config.hidden_size,
        config.layers,
        batch_first=True,
        dropout=config.dropout if config.layers > 1 else 0.0,
        proj_size=config.projection_size,
    )


def _join(words: Tensor, persona: Tensor, narrow: nn.Linear | None) -> Tensor:
    if narrow is None:
        return words
    return torch.cat([words, narrow(persona)[:, None].expand(-1, words.shape[1], -1)], -1)
