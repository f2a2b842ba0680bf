"""Each kind of node, for root and for an ordinary user."""

import secrets
import shutil
from functools import partial
from pathlib import Path

import pytest

from nodes.account import ADMIN, INSTALLERS, MACHINE_OWNERS, Account
from support.users import ORDINARY, ROOT_USER


@pytest.fixture(params=MACHINE_OWNERS, ids=str)
def owner(request, user_in):
    """Each user who gets machine nodes."""
    return user_in(request.param)


@pytest.fixture
def machine(owner):
    """An account with one machine node."""
    return Account(owner, nodes="machine").open()


@pytest.fixture(params=INSTALLERS, ids=str)
def installer(request, user_in, name):
    """Each user whose nodes' systems can be changed.

    Tests then run `useradd` and `apt-get`, so first it makes sure that a change stays on its node.
    """
    user = user_in(request.param)
    Account(user, nodes="machine").open().sh(f"touch /etc/{name}", ADMIN)
    assert not Path("/etc", name).exists()
    return user


@pytest.fixture
def changeable(installer):
    """An account with one machine node, whose system `admin` can change."""
    return Account(installer, nodes="machine").open()


def _nodes_of(*kinds):
    cases = [(setting, kind) for kind in kinds for setting in (ROOT_USER, ORDINARY)]

    @pytest.fixture(params=cases, ids=lambda case: f"{case[0]}-{case[1]}")
    def start(request, user_in):
        setting, kind = request.param
        user = user_in(setting)
        return user, partial(Account, user, nodes=kind)

    return start


# A user, and what starts an account of theirs.
any_kind = _nodes_of("machine", "confined", "host")
protected = _nodes_of("machine", "confined")


@pytest.fixture
def name():
    """A name for tasks to use in system folders. The test fails if it reaches this machine's."""
    name = f"batchite-test-{secrets.token_hex(4)}"
    yield name
    folders = "/ /etc /opt /usr/local/bin /mnt /mnt/resource /run /tmp /var/tmp /dev /dev/shm"
    escaped = [path for folder in folders.split() if (path := Path(folder, name)).exists()]
    for path in escaped:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert not escaped
