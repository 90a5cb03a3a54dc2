import numpy as np
import pytest

from sayback.arrays import unit
from sayback.models.pretrained import MULTILINGUAL, load_encoder
from sayback.reply.fitting.intents import PHASE_SIZE, SAFE_SCORE, Label, label_replies
from sayback.reply.fitting.reply_graph import features
from sayback.reply.starter.bank import load_bank
from sayback.text.canonical import canonical

INTENTS = load_bank().intents
POLARITIES = {name: intent.polarity for name, intent in INTENTS.items()}
SEEDS = {canonical(wording): name for name, intent in INTENTS.items() for wording in intent.wordings}

PARAPHRASES = [
    ("ok cool thanks man", "thanks"),
    ("hello everyone", "hello"),
    ("yeah that makes sense", "that makes sense"),
    ("i have no idea", "no idea"),
    ("thanks for the information", "thanks for the info"),
]
FALSE_FRIENDS = [
    ("no problem at all", "no"),
    ("i am not too sure", "i agree"),
    ("no thanks man", "thanks"),
    ("did that work", "that worked"),
    ("you can do that", "yes i can do it"),
    ("good afternoon to you", "good morning"),
    ("i will go with the third one", "the first one"),
    ("hand", "need a hand"),
    ("🦀", "🎉"),
]
NEW = ["what version", "which version", "merged", "ok merged", "yes the tests pass", "the tests fail", "🐍"]


def label(encoder, texts, **options):
    forms = list(dict.fromkeys([*SEEDS, *texts]))
    counts = [9 if form == "what version" else 1 for form in forms]
    labels = label_replies(forms, encoder.encode_all(forms), SEEDS, POLARITIES, counts=counts, **options)
    return dict(zip(forms, labels, strict=True))


@pytest.fixture(scope="module")
def labels(encoder):
    return label(encoder, [form for form, _ in PARAPHRASES + FALSE_FRIENDS] + NEW)


def test_seeds_keep_their_intents(labels):
    assert all(labels[form] == Label(name, POLARITIES[name], 1.0) for form, name in SEEDS.items())


@pytest.mark.parametrize(("form", "wording"), PARAPHRASES)
def test_a_paraphrase_joins_its_intent(labels, form, wording):
    assert labels[form].intent == SEEDS[wording]
    assert SAFE_SCORE <= labels[form].score <= 1


@pytest.mark.parametrize(("form", "wording"), FALSE_FRIENDS)
def test_a_false_friend_does_not(labels, form, wording):
    assert labels[form].intent != SEEDS[wording]


def test_new_intents_are_named_after_their_commonest_form(labels):
    assert labels["what version"] == Label("what version", "neutral", 1.0)
    assert labels["which version"].intent == "what version"
    assert labels["ok merged"].intent == labels["merged"].intent
    assert labels["yes the tests pass"] == Label("yes the tests pass", "positive", 1.0)
    assert labels["the tests fail"].intent == "the tests fail"
    assert labels["🐍"].intent != labels["🦀"].intent


def test_other_languages_join_the_same_intents():
    pairs = {
        "gracias": "thanks",
        "спасибо": "thanks",
        "buenas noches": "good night",
        "хорошая идея": "good idea",
    }
    labels = label(load_encoder(MULTILINGUAL), [*pairs, "no gracias"])
    assert {form: labels[form].intent for form in pairs} == {
        form: SEEDS[same] for form, same in pairs.items()
    }
    assert labels["no gracias"].intent != SEEDS["thanks"]


@pytest.mark.parametrize("neighbours", [False, True])
def test_phases_find_every_cluster_with_no_seeds(neighbours):
    rng = np.random.default_rng(0)
    topics = np.repeat(np.arange(2 * PHASE_SIZE), 3)
    vectors = unit(rng.normal(size=(2 * PHASE_SIZE, 384))[topics] + rng.normal(0, 0.1, (len(topics), 384)))
    forms = [f"topic{topic} wording{at}" for at, topic in enumerate(topics)]
    options = {"counts": [1] * len(forms), "seed": 1, "neighbours": neighbours}

    labels = label_replies(forms, vectors, {}, {}, **options)

    assert [found.intent.split()[0] for found in labels] == [form.split()[0] for form in forms]
    assert len({found.intent for found in labels}) == 2 * PHASE_SIZE
    assert labels == label_replies(forms, vectors, {}, {}, **options)


def test_a_form_that_spells_an_intent_does_not_join_it(encoder):
    forms = ["no way", "decline"]
    labels = label_replies(
        forms, encoder.encode_all(forms), {"no way": "decline"}, {"decline": "negative"}, counts=[1, 1]
    )
    assert [found.intent for found in labels] == ["decline", "decline (learned)"]


@pytest.mark.parametrize("forms", [[], [""], ["hello"], ["👍", "?"]])
def test_tiny_sets_are_labelled(encoder, forms):
    labels = label_replies(forms, encoder.encode_all(forms), {}, {}, counts=[0] * len(forms))
    assert [found.intent for found in labels] == forms


def test_features_are_n_grams_and_skip_grams():
    assert {" ".join(feature) for feature in features("see you soon")} == {
        *("see", "you", "soon", "see you", "you soon", "see soon", "see you soon")
    }


def test_a_yes_before_a_known_reply_keeps_its_intent(encoder):
    found = label(encoder, ["yep will take a look"])
    assert found["yep will take a look"].intent == "will-look"
