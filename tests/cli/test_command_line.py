"""`batchite serve`, `exec` and `env`, as a user runs them."""

import json
import os
import re
import signal
import socket
import stat
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

KEY = "a2V5LW9uZQ=="
PRINT_KEY = ("--", "printenv", "AZURE_BATCH_ACCESS_KEY")


class Shell:
    """Runs the program with a config folder of its own."""

    def __init__(self, program, config_home):
        self.program = program
        self.folder = config_home / "batchite"
        self.env = os.environ | {"XDG_CONFIG_HOME": str(config_home), "BATCHITE_KEY": ""}

    def run(self, *words, stdin="", **env):
        return subprocess.run(
            [self.program, *words],
            env=self.env | env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=60,
        )

    @contextmanager
    def start(self, *words, **env):
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [self.program, *words], env=self.env | env, stdout=pipe, stderr=pipe, text=True
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    def served_key(self, **env):
        with self.start("serve", "--port", "0", "--json", **env) as process:
            return json.loads(process.stdout.readline())["key"]


@pytest.fixture
def shell(program, tmp_path):
    return Shell(program, tmp_path)


def port_of(server):
    return str(urlsplit(server.endpoint).port)


def complaint(result):
    """The one line of a failure."""
    assert result.returncode != 0
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


def test_version(shell):
    assert re.fullmatch(r"batchite \d+\.\d+\.\d+\n", shell.run("--version").stdout)


@pytest.mark.parametrize("command", ["", "serve", "exec", "env", "formula check"])
def test_help_has_examples(shell, command):
    result = shell.run(*command.split(), "--help")
    assert result.returncode == 0
    assert f"batchite {command}" in result.stdout.split("Example")[1]


def test_a_shell_with_an_old_key_is_told_the_cure(shell, serve):
    old = {"BATCHITE_ENDPOINT": serve().endpoint, "AZURE_BATCH_ACCESS_KEY": "b2xk"}
    assert 'eval "$(batchite env)"' in complaint(shell.run("why", **old))


def test_every_command_has_a_help_of_its_own(shell):
    listed = shell.run("--help").stdout.lower().split("subcommands:")[1].split("example")[0]
    commands = re.findall(r"^  ([a-z]+) ", listed, re.MULTILINE)
    assert {"serve", "events", "report"} <= set(commands)
    for command in commands:
        result = shell.run(command, "--help")
        assert result.returncode == 0, result.stderr
        assert "Example" not in result.stdout or command in result.stdout.split("Example")[1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("srve", "srve"),
        ("serve --colck manual", "--colck"),
        ("serve --port", "--port"),
        ("serve --port http", 'port: expected a whole number from 0 to 65535, but got "http"'),
        ("serve --clock slow", "clock: expected skip, real or manual"),
        ("serve --speed 10", "speed: only the real clock"),
        ("serve --host 0.0.0.0 --auth none", "needs a loopback host"),
        ("snapshot keep state.db", "save|restore"),
        ("serve --config missing.json", "missing.json: No such file"),
        ("serve --config /", "/: Is a directory"),
        ("serve --config /dev/zero", "over 16 MiB"),
        ("exec", "needs a command"),
        ("exec true", "-- COMMAND"),
        ("exec --key ? -- echo ran", "key: expected base64"),
    ],
)
def test_a_bad_argument_is_one_line(shell, words, cause):
    result = shell.run(*words.split())
    assert cause in complaint(result)
    assert result.returncode == 2


def test_a_syntax_error_names_the_file_and_line(shell, tmp_path):
    config = tmp_path / "bad.json"
    config.write_text('{\n  "clock": "manual"\n  "seed": 1\n}')
    assert f"{config}: line 3, column" in complaint(shell.run("serve", "--config", config))


def test_a_port_in_use_is_one_line(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"{port}: it is already in use" in complaint(shell.run("serve", "--port", str(port)))


def test_flags_win_over_the_config_file(serve):
    config = {"account": "fromfile", "clock": "manual", "startTime": "2030-01-01"}
    server = serve("--start-time", "2031-02-03T04:05:06Z", config=config)
    assert server.account == "fromfile"
    assert server.control("GET", "/_batchite/clock").json["now"].startswith("2031-02-03T04:05:06")


def test_the_key_comes_from_the_flag_then_the_environment_then_the_file(shell, tmp_path):
    config = tmp_path / "key.json"
    config.write_text('{"key": "ZmlsZQ=="}')
    words = ("exec", "--config", config)
    assert shell.run(*words, *PRINT_KEY).stdout == "ZmlsZQ==\n"
    assert shell.run(*words, *PRINT_KEY, BATCHITE_KEY="ZW52").stdout == "ZW52\n"
    assert shell.run(*words, "--key", KEY, *PRINT_KEY, BATCHITE_KEY="ZW52").stdout == KEY + "\n"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_serve_stops_cleanly(serve, stop):
    if stop == signal.SIGHUP and signal.getsignal(stop) == signal.SIG_IGN:
        pytest.skip("under nohup the emulator ignores a hang-up too")
    server = serve()
    assert server.call("GET", "/jobs").status == 200
    server.process.send_signal(stop)
    assert server.process.wait(timeout=30) == 0
    assert {path.name for path in (server.config_home / "batchite").iterdir()} == {"key", "tls"}


def test_the_banner_says_how_to_connect_but_not_the_key(shell):
    with shell.start("serve", "--port", "0", "--key", KEY, "--clock", "manual") as process:
        banner = process.stdout.readline()
        process.terminate()
        banner += process.stdout.read() + process.stderr.read()
    port = re.search(r"http://127\.0\.0\.1:(\d+)", banner)[1]
    assert f'eval "$(batchite env --port {port})"' in banner
    assert "manual" in banner
    assert KEY not in banner
    assert "elsewhere" not in banner


def test_serve_keeps_a_private_key_between_runs(shell):
    assert shell.served_key() == shell.served_key() == (shell.folder / "key").read_text().strip()
    assert stat.S_IMODE((shell.folder / "key").stat().st_mode) == 0o600


def test_serve_works_without_a_config_folder(shell):
    nowhere = {"XDG_CONFIG_HOME": os.devnull}
    assert shell.served_key(**nowhere) != shell.served_key(**nowhere)


def test_a_damaged_key_file_is_named(shell):
    shell.folder.mkdir()
    (shell.folder / "key").write_text("not a key")
    assert f"{shell.folder}/key does not hold a key" in complaint(shell.run("serve", "--port", "0"))


def test_env_exports_what_the_server_was_started_with(program, serve):
    server = serve("--key", KEY, "--account", "other")
    shell = Shell(program, server.config_home)
    script = shell.run("env", "--port", port_of(server)).stdout + "env"
    exported = subprocess.check_output(["sh", "-c", script], text=True).splitlines()
    assert {f"{name}={value}" for name, value in server.env.items()} <= set(exported)
    assert {f"AZURE_BATCH_ACCESS_KEY={KEY}", "AZURE_BATCH_ACCOUNT=other"} <= set(exported)
    files = [path for path in shell.folder.rglob("*") if path.is_file()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


def test_env_knows_when_no_server_is_there(program, serve):
    server = serve()
    shell = Shell(program, server.config_home)
    assert "serving on port 10100" in complaint(shell.run("env"))
    server.process.kill()
    server.process.wait()
    assert "no emulator" in complaint(shell.run("env", "--port", port_of(server)))


def test_exec_gives_the_command_a_live_emulator(shell):
    script = """
import http.client, os
host = os.environ["AZURE_BATCH_ENDPOINT"].split("//")[1]
connection = http.client.HTTPConnection(host)
bearer = {"Authorization": "Bearer " + os.environ["AZURE_BATCH_ACCESS_KEY"]}
connection.request("GET", "/_batchite/clock", headers=bearer)
print(connection.getresponse().status, os.environ["MINE"], input())
"""
    env = {"MINE": "kept", "AZURE_BATCH_ACCESS_KEY": "replaced"}
    result = shell.run("exec", "--", sys.executable, "-c", script, stdin="typed", **env)
    assert (result.stdout, result.stderr) == ("200 kept typed\n", "")


def test_exec_uses_a_key_for_that_run_only(shell):
    assert shell.run("exec", *PRINT_KEY).stdout != shell.run("exec", *PRINT_KEY).stdout
    assert not shell.folder.exists()


def test_exec_prints_its_json_before_the_command_runs(shell):
    ready, key = shell.run("exec", "--json", *PRINT_KEY).stdout.splitlines()
    assert json.loads(ready)["key"] == key


def test_exec_passes_words_on_untouched(shell):
    words = ["--help", "[a,b]", "", "--", "$HOME", "a b"]
    assert shell.run("exec", "--", "printf", r"%s\n", *words).stdout.splitlines() == words


def test_exec_leaves_the_command_no_blocked_signal_or_descriptor(shell):
    assert int(shell.run("exec", "--", "grep", "SigBlk", "/proc/self/status").stdout[7:], 16) == 0
    assert shell.run("exec", "--", "sh", "-c", "ls /proc/$$/fd; :").stdout.split() == [
        "0",
        "1",
        "2",
    ]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        (["true"], 0),
        (["sh", "-c", "exit 42"], 42),
        (["sh", "-c", "kill -KILL $$"], 137),
        (["no-such-command"], 127),
        ([os.devnull], 126),
    ],
)
def test_exec_returns_the_exit_code(shell, command, code):
    assert shell.run("exec", "--", *command).returncode == code


def test_exec_passes_signals_on(shell):
    with shell.start("exec", "--", "sh", "-c", "echo ready; exec sleep 600") as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.wait(timeout=30) == 128 + signal.SIGTERM


def test_formula_check_takes_its_flags(shell):
    formula = "$TargetDedicatedNodes = max($PendingTasks.GetSample(2)) + $TargetLowPriorityNodes;"
    flags = ("--target-low-priority", "600", "--metric", "PendingTasks=31,4")
    result = shell.run("formula", "check", *flags, "-", stdin=formula)
    assert result.returncode == 0
    assert "631" in result.stdout
