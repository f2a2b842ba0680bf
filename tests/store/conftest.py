"""Emulators for the tests of data folders and snapshots."""

import pytest

from store.world import STILL
from wire.batch import Batch


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my data"


@pytest.fixture
def start(serve, folder):
    """`start(**options)` runs on `folder`, with a still clock and simulated tasks.

    An option that is None is left at its default.
    """

    def launch(**options):
        config = STILL | {"data": str(folder)} | options
        return Batch(serve(config={k: v for k, v in config.items() if v is not None}))

    return launch


@pytest.fixture
def restart(start):
    """`restart(batch, **options)` is `kill -9`, and then `start`."""

    def relaunch(batch, **options):
        batch.server.process.kill()
        batch.server.process.wait()
        return start(**options)

    return relaunch
