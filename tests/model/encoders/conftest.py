import pytest

from tests.model.encoders.tiny import save_encoder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"))
