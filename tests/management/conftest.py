import pytest

from management.wire import Arm


@pytest.fixture
def arm(serve):
    """A client for an emulator whose clock stands still."""
    return Arm(serve("--clock", "manual", "--tasks", "simulated"))
