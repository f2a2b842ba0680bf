"""Emulators that run command lines for real."""

import pytest

from processes.real import RealBatch


@pytest.fixture
def start(serve):
    return lambda **options: RealBatch(serve(config=options))
