"""A connection that sends bytes as they are."""

import socket
from http.client import parse_headers
from urllib.parse import quote, urlsplit

from support.client import Client, Response

HEALTH = b"GET /_batchite/health HTTP/1.1\r\nHost: localhost\r\n\r\n"


def unsigned(method: str, path: str, body: bytes = b"") -> bytes:
    """A request for an emulator that asks for no credential."""
    target = quote(path, safe="/?&=$'") + ("&" if "?" in path else "?") + "api-version=2025-06-01"
    head = f"{method} {target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


class Wire:
    def __init__(self, server: Client, narrow: bool = False) -> None:
        """The system buffers megabytes for a local connection, unless it is `narrow`."""
        url = urlsplit(server.endpoint)
        self.socket = socket.socket()
        self.socket.settimeout(30)
        if narrow:
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        self.socket.connect((url.hostname, url.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.send = self.socket.sendall

    def answer(self, has_body: bool = True) -> Response:
        version, status, reason = self.input.readline().decode().split(" ", 2)
        assert version == "HTTP/1.1"
        headers = parse_headers(self.input)
        length = int(headers.get("Content-Length", 0)) if has_body else 0
        return Response(int(status), reason.strip(), headers, self.input.read(length))

    def still_serves(self) -> bool:
        self.send(HEALTH)
        return self.answer().status == 200

    def is_closed(self) -> bool:
        return self.input.read() == b""

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def vanish(self) -> None:
        """Ends with a reset, as a client that is killed does."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1\0\0\0\0\0\0\0")
        self.close()
