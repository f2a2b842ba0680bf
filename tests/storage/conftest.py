"""One Azurite for all of these tests, and a web server for each."""

import os
import socket
import uuid

import pytest
from azure.storage.blob import BlobServiceClient

from storage.parts import AZURITE_FOLDER
from storage.web import Web
from support import Server
from wire.batch import Batch

WITH_AZURITE = f"{AZURITE_FOLDER}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def azurite_installed(monkeypatch):
    monkeypatch.setenv("PATH", WITH_AZURITE)


@pytest.fixture(scope="session")
def connection_string(program, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", WITH_AZURITE)
        owner = Server(program, tmp_path_factory.mktemp("azurite"), ["--azurite"])
    yield owner.env["AZURE_STORAGE_CONNECTION_STRING"]
    owner.stop()


@pytest.fixture
def container(connection_string):
    with BlobServiceClient.from_connection_string(connection_string) as service:
        yield service.create_container(uuid.uuid4().hex)


@pytest.fixture
def linked(serve, connection_string):
    """An account whose auto-storage is that Azurite."""
    return Batch(serve("--storage", connection_string))


@pytest.fixture
def batch(serve):
    """An account with no storage, whose clock stands still."""
    return Batch(serve("--clock", "manual"))


@pytest.fixture
def web():
    with Web() as server:
        yield server
        server.shutdown()


@pytest.fixture
def dead_url():
    """A port that is held, but not listened on."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"
