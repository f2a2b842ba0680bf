"""Fixtures for all the Python tests."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import Server
from support.users import User

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def program():
    """The program under test: $BATCHITE_PROGRAM, or the one that `./dev build` leaves."""
    path = Path(os.environ.get("BATCHITE_PROGRAM", ROOT / "build/bin/batchite")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} does not exist: run ./dev build", pytrace=False)
    return path


@pytest.fixture(scope="session")
def shared():
    """The folder of specifications and recordings beside the repository."""
    path = ROOT.parent / "shared"
    if not path.is_dir():
        pytest.skip(f"needs the specifications and recordings in {path}")
    return path


@pytest.fixture
def serve(program, tmp_path_factory):
    """`serve(*flags, config=None)` starts a `support.Server` that lasts until the test ends."""
    with ExitStack() as servers:

        def start(*flags, config=None):
            server = Server(program, tmp_path_factory.mktemp("serve"), flags, config)
            servers.callback(server.stop)
            return server

        yield start


@pytest.fixture
def user_in(program):
    """`user_in(setting)` gives a `support.users.User` that lasts until the test ends."""
    with ExitStack() as users:
        yield lambda setting: users.enter_context(User(setting, program))
