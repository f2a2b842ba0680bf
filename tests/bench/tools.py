"""The other programs: baselines, and the load generator."""

import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote, urlsplit

from bench.rig import ROOT
from support import Client, Response, wait_until


@contextmanager
def running(command: Sequence[str | Path]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def azurite(folder: Path) -> Iterator[tuple[int, Client]]:
    """Its process id and a client, once its blob service listens."""
    program = ROOT / "build/node/node_modules/.bin/azurite"
    ports = ["--blobPort", "0", "--queuePort", "0", "--tablePort", "0"]
    with running([program, "--disableTelemetry", "--silent", "-l", folder, *ports]) as process:
        assert process.stdout is not None
        ready = next(line for line in process.stdout if "successfully listening" in line)
        client = Client(ready.split()[-1], "", "")
        yield process.pid, client
        client.close()


@contextmanager
def nginx(folder: Path, answer: Response) -> Iterator[str]:
    """The endpoint of one worker that gives every request this answer, from memory."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    own = ("Server", "Date", "Content-Length", "Content-Type")
    headers = [f"add_header {k} '{v}';" for k, v in answer.headers.items() if k not in own]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    body = answer.content.decode().replace("$", "${dollar}")
    (folder / "nginx.conf").write_text(f"""
        daemon off; worker_processes 1; pid nginx.pid; events {{}}
        http {{
          access_log off; keepalive_requests 1000000000;
          {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
          geo $dollar {{ default "$"; }}
          server {{
            listen 127.0.0.1:{port}; default_type '{answer.headers["Content-Type"]}';
            {" ".join(headers)}
            return 200 '{body}';
          }}
        }}""")
    with running(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]):
        wait_until((folder / "nginx.pid").exists)
        client = Client(f"http://127.0.0.1:{port}", "", "")
        assert client.send("GET", "/").content == answer.content
        client.close()
        yield client.endpoint


def xargs(count: int) -> float:
    """The seconds that it takes to run /bin/true so often, two at a time."""
    start = time.perf_counter()
    subprocess.run(["xargs", "-P2", "-n1", "/bin/true"], input=b"x\n" * count, check=True)
    return time.perf_counter() - start


def xargs_with_sync(folder: Path, count: int) -> float:
    """The same for a command that writes a line to a new file, and flushes that and its folder."""
    command = ["xargs", "-P2", "-n1", "sh", "-c", 'echo done > "$0" && exec sync "$0" .']
    names = "\n".join(map(str, range(count)))
    start = time.perf_counter()
    subprocess.run(command, input=names, text=True, cwd=folder, check=True)
    return time.perf_counter() - start


@contextmanager
def podman(folder: Path) -> Iterator[Callable[[], float]]:
    """Gives the seconds of one `podman run --rm` of `true`, from an image that is already there."""
    (folder / "system/bin").mkdir(parents=True)
    shutil.copy("/bin/busybox", folder / "system/bin/true")
    archive = shutil.make_archive(str(folder / "system"), "tar", folder / "system")
    settings = folder / "containers.conf"
    settings.write_text('[containers]\ndefault_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]\n')
    own = [f"--{name}={folder / name}" for name in ("root", "runroot", "tmpdir")]
    engine = [
        "podman",
        *own,
        "--runtime=runc",
        "--cgroup-manager=cgroupfs",
        "--events-backend=none",
    ]

    def call(*arguments: str) -> float:
        variables = os.environ | {"CONTAINERS_CONF": str(settings)}
        start = time.perf_counter()
        subprocess.run([*engine, *arguments], env=variables, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    call("import", "--quiet", archive, "localhost/true")
    try:
        yield lambda: call(
            "run", "--rm", "--pull=never", "--network=none", "localhost/true", "/bin/true"
        )
    finally:
        call("rmi", "--all")


@dataclass(frozen=True)
class Load:
    rate: float
    p99: float


def wrk_command(
    client: Client, path: str, connections: int, seconds: int, endpoint: str | None = None
) -> list[str]:
    """Repeats one GET, signed for `client`, against it or against `endpoint`."""
    target = quote(path, safe="/?&=$'") + f"{'&' if '?' in path else '?'}api-version=2025-06-01"
    headers = {"ocp-date": formatdate(usegmt=True)}
    headers["Authorization"] = client.authorization("GET", target, headers)
    # Answers quote the host, so it is the same whoever answers.
    headers["Host"] = urlsplit(client.endpoint).netloc
    options = [f"-H{name}: {value}" for name, value in headers.items()]
    url = (endpoint or client.endpoint) + target
    return ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--latency", *options, url]


def read_wrk(report: str) -> Load:
    rate = re.search(r"Requests/sec: +([\d.]+)", report)
    p99 = re.search(r"99% +([\d.]+)(us|ms|s)", report)
    if not rate or not p99 or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"some requests failed:\n{report}")
    return Load(float(rate[1]), float(p99[1]) * {"us": 1e-6, "ms": 1e-3, "s": 1}[p99[2]])


def wrk(client: Client, path: str, seconds: int, endpoint: str | None = None) -> Load:
    command = wrk_command(client, path, 16, seconds, endpoint)
    return read_wrk(subprocess.check_output(command, text=True))
