"""How the tunnel for `--storage-name` frames what it relays, with a web server as the storage."""

import ssl
from contextlib import ExitStack, closing
from http.client import HTTPSConnection
from urllib.parse import urlsplit

import pytest

LARGE = bytes(range(256)) * 4096


@pytest.fixture
def tunnel_to(serve):
    def connect(url):
        storage = f"AccountName=own;AccountKey=a2V5;BlobEndpoint={url}/own"
        env = serve("--storage", storage, "--intercept", "--storage-name", "prod").env
        proxy = urlsplit(env["HTTPS_PROXY"])
        context = ssl.create_default_context(cafile=env["BATCHITE_CA_FILE"])
        connection = HTTPSConnection(proxy.hostname, proxy.port, context=context)
        connection.set_tunnel("prod.blob.core.windows.net")
        return stack.enter_context(closing(connection))

    with ExitStack() as stack:
        yield connect


def exchange(tunnel, method, path, body=None, **headers):
    tunnel.request(method, path, body, headers)
    answer = tunnel.getresponse()
    return answer.status, answer.headers["Content-Length"], answer.read()


def test_one_tunnel_carries_every_kind_of_answer(tunnel_to, web):
    def head_only(status, **headers):
        def answer(handler):
            handler.send_response(status)
            for name, value in headers.items():
                handler.send_header(name, value)
            handler.end_headers()

        return answer

    def until_closed(handler):
        head_only(200, Connection="close")(handler)
        handler.wfile.write(LARGE)

    def echo(handler):
        body = handler.rfile.read(int(handler.headers["Content-Length"]))
        head_only(201, **{"Content-Length": len(body)})(handler)
        handler.wfile.write(body)

    web.routes |= {
        "/own/sized": head_only(200, **{"Content-Length": 5}),
        "/own/unchanged": head_only(304),
        "/own/unsized": until_closed,
        "/own/echo": echo,
    }
    tunnel = tunnel_to(web.url)
    assert exchange(tunnel, "HEAD", "/sized") == (200, "5", b"")
    first = tunnel.sock
    assert exchange(tunnel, "GET", "/unchanged") == (304, None, b"")
    assert exchange(tunnel, "GET", "/unsized") == (200, None, LARGE)
    assert exchange(tunnel, "PUT", "/echo", LARGE) == (201, str(len(LARGE)), LARGE)
    assert exchange(tunnel, "PUT", "/echo", b"x", Expect="100-continue") == (201, "1", b"x")
    assert exchange(tunnel, "PUT", "/echo", b"") == (201, "0", b"")
    assert tunnel.sock is first


def test_storage_that_is_down_is_a_bad_gateway(tunnel_to, dead_url):
    tunnel = tunnel_to(dead_url)
    # The second request follows a body that nobody wanted.
    for body in (b"x" * 20_000, b""):
        tunnel.request("PUT", "/c/blob", body)
        answer = tunnel.getresponse()
        assert (answer.status, answer.read()) == (502, b"")
        assert answer.reason.startswith("batchite cannot reach the linked storage: ")
