"""Emulators that run command lines for real."""

import pytest

from processes.real import RealBatch
from support.users import skip_unless_allowed


@pytest.fixture
def start(serve):
    return lambda **options: RealBatch(serve(config=options))


@pytest.fixture(params=["machine", "confined", "host"])
def kind(request):
    """Each kind of node."""
    skip_unless_allowed(request.param)
    return request.param
