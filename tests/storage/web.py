"""A web server on loopback that answers, or misbehaves, as a test tells it to."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        path = urlsplit(self.path).path
        self.server.requests.append((self.command, self.path))
        route = self.server.routes.get(path, 404)
        if callable(route):
            route(self)
        elif isinstance(route, int):
            self.answer(route)
        else:
            self.answer(200, route)

    do_GET = do_HEAD = do_PUT = serve  # noqa: N815

    def answer(self, status, body=b"", **headers):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def hang(handler):
    """Says nothing until the client hangs up."""
    handler.server.waiting.release()
    handler.rfile.read()
    handler.server.hung_up.release()
    handler.close_connection = True


def redirect(location):
    return lambda handler: handler.answer(302, Location=location)


class Web(ThreadingHTTPServer):
    """`routes` maps a path to a body, a status, or a function of the handler."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes = {}
        self.requests = []
        self.waiting = threading.Semaphore(0)
        self.hung_up = threading.Semaphore(0)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        """Clients are meant to hang up on it."""

    def add(self, path, route):
        self.routes[path] = route
        return self.url + path
