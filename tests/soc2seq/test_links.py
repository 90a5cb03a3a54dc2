import random
from itertools import combinations

from sayback.events import Interaction
from sayback.soc2seq.evaluation.links import link_prediction


def links(kind, pairs):
    return [Interaction(kind=kind, user=str(a), target=str(b)) for a, b in pairs]


def test_links_inside_communities_are_foretold_and_those_between_them_are_not():
    inside = [pair for start in range(0, 80, 10) for pair in combinations(range(start, start + 10), 2)]
    inside = [pair[:: random.Random(n).choice([1, -1])] for n, pair in enumerate(inside)]
    random.Random(0).shuffle(inside)
    past = links("comment", inside[60:])
    future = links("comment", inside[:60]) + links("chat_request", [(n, n + 40) for n in range(40)])
    comments, chats = link_prediction(past, future)
    assert (comments.kind, comments.links, chats.kind, chats.links) == ("comment", 60, "chat_request", 40)
    assert min(comments.node2vec_auc, comments.common_neighbours_auc) > 0.9
    assert max(chats.node2vec_auc, chats.common_neighbours_auc) < 0.65
    assert link_prediction(past, future[::-1]) == [comments, chats]


def test_only_new_links_between_known_people_count():
    past = links("like", ["ab", "bc", "de"])
    [score] = link_prediction(past, links("like", ["ab", "ba", "aa", "az", "ac", "ac"]))
    assert (score.links, score.common_neighbours_auc) == (1, 1.0)


def test_nothing_to_score():
    assert link_prediction([], []) == []
    assert link_prediction(links("comment", ["ab"]), []) == []
    # Everyone is linked, so there is no non-link to compare with.
    assert link_prediction(links("comment", ["ab", "bc"]), links("comment", ["ac"])) == []
