"""Podman for one user, with its settings and storage in a folder of the test's, and no registry."""

import io
import json
import shutil
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from processes.real import RealBatch
from support.waiting import wait_until

IMAGE = "localhost/busybox"
# The same, with variables, a folder and a command of its own.
OPINIONATED = "localhost/opinionated"
MISSING = "localhost/missing"

_SETTINGS = {
    "CONTAINERS_CONF": """
        [containers]
        default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
        [engine]
        runtime = "runc"
        cgroup_manager = "cgroupfs"
        events_logger = "file"
        lock_type = "file"
        tmp_dir = "{folder}/tmp"
        [network]
        network_config_dir = "{folder}/networks"
    """,
    "CONTAINERS_STORAGE_CONF": """
        [storage]
        driver = "vfs"
        graphroot = "{folder}/images"
        rootless_storage_path = "{folder}/images"
        runroot = "{folder}/run"
    """,
    "CONTAINERS_REGISTRIES_CONF": "unqualified-search-registries = []\n"
    + "".join(
        f'[[registry]]\nprefix = "{prefix}"\nlocation = "{prefix * ("*" not in prefix)}"\n'
        "blocked = true\n"
        for prefix in ["localhost", "*.com", "*.dev", "*.io", "*.net", "*.org"]
    ),
}


def write_system(archive):
    """A small Linux, whose /etc/os-release says `ID=tiny`."""
    busybox = shutil.which("busybox")
    if not busybox or subprocess.run(["ldd", busybox], capture_output=True).returncode == 0:
        pytest.skip("needs busybox-static")
    with tarfile.open(archive, "w") as tar:

        def add(name, kind, mode=0o755, content=b"", link=""):
            entry = tarfile.TarInfo(name)
            entry.type, entry.mode, entry.size, entry.linkname = kind, mode, len(content), link
            tar.addfile(entry, io.BytesIO(content))

        for folder in ["bin", "dev", "etc", "mnt", "proc", "run", "sys", "var"]:
            add(folder, tarfile.DIRTYPE)
        for folder in ["tmp", "var/tmp"]:
            add(folder, tarfile.DIRTYPE, 0o1777)
        add("bin/busybox", tarfile.REGTYPE, content=Path(busybox).read_bytes())
        for name in set(subprocess.check_output([busybox, "--list"], text=True).split()):
            if name != "busybox":
                add(f"bin/{name}", tarfile.SYMTYPE, link="busybox")
        for name, content in {
            "os-release": b"ID=tiny\n",
            "passwd": b"root:x:0:0::/:/bin/sh\n",
            "group": b"root:x:0:\n",
            "hosts": b"",
            "hostname": b"",
        }.items():
            add(f"etc/{name}", tarfile.REGTYPE, 0o644, content)


class Engine:
    """Everything that `user` starts from now on finds this engine, and no other."""

    def __init__(self, user):
        needed = ["podman", "runc"] + ([] if user.id == 0 else ["newuidmap"])
        if missing := [name for name in needed if not shutil.which(name)]:
            pytest.skip(f"needs {' and '.join(missing)}")
        self.user = user
        self.folder = user.folder()
        self.socket = self.folder / "docker.sock"
        user.env |= {"DOCKER_HOST": f"unix://{self.socket}"}
        for variable, text in _SETTINGS.items():
            (self.folder / variable).write_text(text.format(folder=self.folder))
            user.env[variable] = str(self.folder / variable)
        archive = self.folder / "system.tar"
        write_system(archive)
        user.own(self.folder)

        user.callback(self._clear)
        self.podman("import", archive, IMAGE)
        changes = [
            "ENV JAVA_TOOL_OPTIONS=-Xmx1g",
            "ENV PATH=/own:/bin",
            "WORKDIR /etc",
            "CMD " + json.dumps(["sh", "-c", "pwd; env; ls /mnt/batch/tasks; cat /proc/net/dev"]),
        ]
        self.podman("import", *(f"--change={change}" for change in changes), archive, OPINIONATED)

    def podman(self, *arguments):
        result = self.user.run("podman", *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def containers(self):
        return self.podman("ps", "--all", "--quiet", "--no-trunc").split()

    def rest(self):
        """Ends the process that holds a rootless podman's namespaces. Its next call starts one."""
        self.podman("system", "migrate")

    @contextmanager
    def emulator(self, user=None, variables=None, **options):
        """One whose temporary folder is `batch.temporary`."""
        user = user or self.user
        temporary = user.folder()
        usual = user.env
        user.env = usual | {"TMPDIR": str(temporary)} | (variables or {})
        try:
            batch = RealBatch(user.serve(config=options))
        finally:
            user.env = usual
        batch.temporary = temporary
        try:
            yield batch
        finally:
            batch.server.stop()

    @contextmanager
    def as_docker_daemon(self):
        """Answers docker's own client."""
        if not shutil.which("docker"):
            pytest.skip("needs docker's client")
        command = self.user.command(
            "podman", "system", "service", "--time=0", f"unix://{self.socket}"
        )
        with subprocess.Popen(command) as service:
            try:
                wait_until(self.socket.exists)
                yield
            finally:
                service.terminate()
        self.socket.unlink(missing_ok=True)

    def _clear(self):
        self.podman("rm", "--all", "--force", "--time=0")
        self.podman("rmi", "--all", "--force")
        self.rest()
