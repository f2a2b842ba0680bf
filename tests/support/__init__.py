"""What the Python tests share: a running server, a client for it, and waiting."""

from support.client import Client, Response
from support.server import Server
from support.waiting import wait_until

__all__ = ["Client", "Response", "Server", "wait_until"]
