import gc

import pytest


@pytest.fixture(autouse=True)
def _rare_collections():
    """As in the command: a sweep makes many small objects."""
    before = gc.get_threshold()
    gc.set_threshold(50_000)
    yield
    gc.set_threshold(*before)
