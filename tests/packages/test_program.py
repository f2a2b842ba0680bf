"""The bare program, on systems that have nothing but a C library."""

import http.client
import http.server
import json
import shutil
import ssl
import threading
import zipfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from packages.parts import ARCH, run_task, sysroot_of, with_pool_and_job
from support import Server
from support.debian_root import Root
from support.needs import need, need_root
from support.outside import run

pytestmark = pytest.mark.long

ZIP_METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]


class Greeter(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "11")
        self.end_headers()
        self.wfile.write(b"downloaded\n")


@pytest.fixture
def website(tmp_path):
    """An https URL, and the certificate that it takes to trust it."""
    certificate, key = tmp_path / "site.pem", tmp_path / "site.key"
    names = ["-subj", "/CN=site", "-addext", "subjectAltName=DNS:localhost"]
    run("openssl", "req", "-x509", "-nodes", *names, "-keyout", key, "-out", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.HTTPServer(("127.0.0.1", 0), Greeter) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://localhost:{server.server_port}/file", certificate
        server.shutdown()


@pytest.fixture
def oldest_system(tmp_path):
    """glibc 2.28 and BusyBox."""
    need_root()
    need("busybox")
    if not sysroot_of(ARCH).exists():
        pytest.skip("needs the glibc that ./dev package installs")
    root = Root(tmp_path / "oldest")
    for folder in ("bin", "dev", "etc", "mnt", "proc", "root", "run", "tmp", "usr", "var/tmp"):
        root.path(folder).mkdir(parents=True)
    root.path("/tmp").chmod(0o1777)
    shutil.copytree(sysroot_of(ARCH) / "lib64", root.path("/lib64"), symlinks=True)
    root.path("/lib").symlink_to("lib64")
    root.path("/usr/lib64").symlink_to("../lib64")
    root.add(Path(shutil.which("busybox")), "/bin")
    run("chroot", root.folder, "/bin/busybox", "--install", "-s", "/bin")
    root.path("/etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    root.path("/etc/group").write_text("root:x:0:\n")
    root.path("/etc/hosts").write_text("127.0.0.1 localhost\n")
    yield root
    shutil.rmtree(root.folder)


@pytest.fixture
def serve_in(dist, tmp_path):
    """Starts the program in a root, and gives a client that speaks TLS to it."""
    with ExitStack() as servers:

        def start(root, *variables, **options):
            program = root.add(dist / "batchite", "/usr/local/bin")
            root.path("/config.json").write_text(json.dumps(with_pool_and_job(**options)))
            launcher = root.command("env", *variables)
            server = Server(Path(program), tmp_path, ["--config=/config.json"], launcher=launcher)
            servers.callback(server.stop)
            trust = ssl.create_default_context(cafile=root.path(server.env["BATCHITE_CA_FILE"]))
            address = urlsplit(server.endpoint).netloc
            server._connection = http.client.HTTPSConnection(address, context=trust)
            return server

        yield start


def trust(root, bundle, certificate):
    root.path(bundle).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(certificate, root.path(bundle))


def fetching(url):
    return {"resourceFiles": [{"httpUrl": url, "filePath": "fetched"}]}


@pytest.mark.parametrize("system", ["debian", "oldest_system"])
def test_a_task_with_a_resource_file_and_a_package(system, serve_in, website, request):
    root, (url, certificate) = request.getfixturevalue(system), website
    trust(root, "/etc/ssl/certs/ca-certificates.crt", certificate)
    with zipfile.ZipFile(root.path("/tool.zip"), "w") as package:
        for method in ZIP_METHODS:
            package.writestr(f"file{method}", "unpacked\n", method)
    tool = {"id": "tool", "version": "1", "path": "/tool.zip", "default": True}
    server = serve_in(root, packages=[tool])

    info, output = run_task(
        server,
        "/bin/sh -c 'cat fetched $AZ_BATCH_APP_PACKAGE_tool/*'",
        applicationPackageReferences=[{"applicationId": "tool"}],
        **fetching(url),
    )

    assert output == "downloaded\n" + "unpacked\n" * len(ZIP_METHODS), info


@pytest.mark.parametrize(
    "bundle", ["/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem", None]
)
def test_it_trusts_what_the_distribution_does(bundle, oldest_system, serve_in, website):
    url, certificate = website
    if bundle:
        trust(oldest_system, bundle, certificate)
    info, _ = run_task(serve_in(oldest_system), "true", **fetching(url))
    assert info["result"] == "success" if bundle else "certificate" in str(info["failureInfo"]), (
        info
    )


def test_another_openssls_settings_are_not_read(oldest_system, serve_in, website):
    url, certificate = website
    trust(oldest_system, "/etc/ssl/certs/ca-certificates.crt", certificate)
    oldest_system.path("/etc/ssl/openssl.cnf").write_text(
        "config_diagnostics = 1\nopenssl_conf = init\n"
        "[init]\nalg_section = algorithms\n[algorithms]\ndefault_properties = fips=yes\n"
    )
    server = serve_in(oldest_system, "OPENSSL_CONF=/etc/ssl/openssl.cnf")
    assert run_task(server, "cat fetched", **fetching(url))[1] == "downloaded\n"
