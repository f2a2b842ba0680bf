"""An emulator behind another port, as a container's published port puts it."""

import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from support.server import Server


def _pass_on(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


@contextmanager
def remote_variables(server: Server) -> Iterator[dict[str, str]]:
    """The variables that make a fixture use `server`, through a port that is not its own."""
    port = int(server.endpoint.rpartition(":")[2])

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as onward:
                threading.Thread(target=_pass_on, args=(self.request, onward), daemon=True).start()
                _pass_on(onward, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as mapped:
        mapped.daemon_threads = True
        threading.Thread(target=mapped.serve_forever, args=(0.05,), daemon=True).start()
        try:
            address = f"http://127.0.0.1:{mapped.server_address[1]}"
            # Windows keeps the space in `set NAME=value && pytest`.
            yield {"BATCHITE_REMOTE": f"{address} ", "BATCHITE_KEY": f"{server.key} "}
        finally:
            mapped.shutdown()
