import numpy as np
import torch

from sayback.reply.scene import FIELDS
from sayback.training.network import FeedForward, Inputs


def test_the_exported_network_computes_what_was_trained():
    draw = np.random.default_rng(0)
    bags = [[draw.integers(5, size=draw.integers(4)).tolist() for _ in FIELDS] for _ in range(30)]
    vectors, numbers = draw.random((30, 6), np.float32), draw.random((30, 3)).tolist()
    network = FeedForward(Inputs.of(bags, vectors, numbers), (8, 4, 2), dropout=0.5, vector_scale=3).eval()
    torch.nn.init.normal_(network.embeddings)
    rows = [17, 3, 29]
    exported = [network.export()(bags[row], vectors[row], numbers[row]) for row in rows]
    np.testing.assert_allclose(exported, network(torch.tensor(rows)).detach(), atol=1e-5)
