"""Emulators and raw connections for the tests of limits."""

from contextlib import ExitStack

import pytest

from support.raw import Wire


@pytest.fixture
def server(serve):
    """It asks for no credential, its clock stands still, and its tasks are simulated."""
    return serve(
        config={"auth": "none", "clock": "manual", "tasks": "simulated", "logLevel": "off"}
    )


@pytest.fixture
def connect():
    """`connect(server, first_bytes)` gives a `Wire` that is closed when the test ends."""
    with ExitStack() as wires:

        def open_wire(server, first_bytes=b"", narrow=False):
            wire = Wire(server, narrow)
            wires.callback(wire.close)
            wire.send(first_bytes)
            return wire

        yield open_wire
