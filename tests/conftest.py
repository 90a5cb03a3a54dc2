import shutil

import pytest
from chats import SAMPLE
from hypothesis import settings

from sayback import Sayback

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def encoder():
    from sayback.text.pretrained import load_encoder

    return load_encoder()


@pytest.fixture
def sayback(tmp_path):
    with Sayback(tmp_path / "home") as library:
        yield library


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    with Sayback(tmp_path_factory.mktemp("trained")) as library:
        library.import_(SAMPLE)
        library.train()
    return library.home


@pytest.fixture
def trained(trained_once, tmp_path):
    """A copy of a home trained on the sample community."""
    with Sayback(shutil.copytree(trained_once, tmp_path / "trained")) as library:
        yield library
