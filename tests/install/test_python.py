"""The wheel, installed outside the checkout: its command, its Emulator and its pytest plugin."""

import gc
import importlib
import json
import pickle
import re
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from support import offline
from support.outside import ROOT, run, tools_of, user_environment

pytestmark = pytest.mark.unsanitized

PROGRAMS = Path(__file__).with_name("programs")
POOL_AND_JOB = ROOT / "fixtures/examples/cmake/batchite.json"
START = datetime(2030, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def site(venv):
    (folder,) = venv.glob("lib/*/site-packages")
    return folder


@pytest.fixture(scope="module")
def batchite(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        return importlib.import_module("batchite")


@pytest.fixture
def emulator(batchite):
    options = {"clock": "manual", "tasks": "simulated"}
    with batchite.Emulator(options, config=POOL_AND_JOB, start_time=START) as emulator:
        yield emulator


@pytest.fixture
def run_pytest(site, tmp_path):
    """Returns what pytest prints in `tmp_path`, where nothing but loopback can be reached."""

    def start(*arguments, status=0):
        result = subprocess.run(
            [*offline.prefix(), sys.executable, "-m", "pytest", "--strict-markers", *arguments],
            cwd=tmp_path,
            env=user_environment({"PYTHONPATH": str(site)}),
            capture_output=True,
            text=True,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    return start


def add_task(emulator, name="t"):
    emulator.send("POST", "/jobs/j/tasks", {"id": name, "commandLine": "x"}).raise_for_status()


def check_installed(venv, folder):
    shutil.copy(POOL_AND_JOB, folder)
    python = [venv / "bin/python", "-I"]
    assert run(*python, shutil.copy(PROGRAMS / "hello.py", folder), cwd=folder) == "UTC Hello\n\n"
    version = run(*python, "-c", "import batchite; print(batchite.__version__)")
    assert run(venv / "bin/batchite", "--version").endswith(version)
    assert (
        run(venv / "bin/batchite", "exec", "--", "printenv", "AZURE_BATCH_ACCOUNT") == "batchite\n"
    )


def test_the_wheel_runs_a_task_with_nothing_else_installed(wheel, venv, site, tmp_path):
    assert "-py3-none-linux_" in wheel.name
    assert (site / "batchite/py.typed").exists()
    check_installed(venv, tmp_path)


@pytest.mark.long
def test_pip_installs_from_git(pip_install, repository, tmp_path):
    venv = pip_install(f"git+{repository.as_uri()}")
    shutil.rmtree(repository)
    check_installed(venv, tmp_path)


def test_a_client_of_azure_batch_14_ignores_the_proxy(site):
    script = f"""if True:
        import batchite
        from azure.batch.models import TaskAddParameter
        with batchite.Emulator(config={str(POOL_AND_JOB)!r}) as emulator:
            batch = emulator.client()
            batch.task.add("j", TaskAddParameter(id="t", command_line="echo 14"))
            emulator.wait_until_at_rest()
            print(b"".join(batch.file.get_from_task("j", "t", "stdout.txt")))"""
    python = tools_of("python14", "azure-batch==14.2.0") / "python"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = {"http_proxy": f"http://127.0.0.1:{deaf.getsockname()[1]}", "no_proxy": "none"}
        assert run(python, "-c", script, env={"PYTHONPATH": str(site), **proxy}) == "b'14\\n'\n"


def test_a_client_of_azure_batch_15_ignores_the_proxy(emulator, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "none")
        assert emulator.client(retry_total=0).get_job("j").pool_info.pool_id == "p"


def test_a_client_with_no_sdk_says_what_to_install(venv):
    script = "import batchite; batchite.Emulator().client()"
    result = subprocess.run([venv / "bin/python", "-c", script], capture_output=True, text=True)
    assert result.stderr.endswith("a client needs: pip install azure-batch\n")


def test_time_rules_and_reset(emulator):
    emulator.set_rules([{"duration": timedelta(days=2), "stdout": "zoë\0", "exitCode": 3}])
    add_task(emulator)
    step = timedelta(days=2, microseconds=70)
    assert emulator.advance(step) == emulator.now() == START + step
    assert emulator.send("GET", "/jobs/j/tasks/t").json()["executionInfo"]["exitCode"] == 3
    assert emulator.send("GET", "/jobs/j/tasks/t/files/stdout.txt").text == "zoë\0"
    emulator.reset()
    assert emulator.now() == START
    assert emulator.send("GET", "/jobs/j/tasks?$select=id").json()["value"] == []


def test_faults(emulator):
    first = emulator.add_fault("error", status=429, retry_after=timedelta(seconds=7))
    assert emulator.send("GET", "/jobs").headers["Retry-After"] == "7"
    emulator.add_fault("drop", for_=timedelta(hours=1))
    assert emulator.send("GET", "/jobs").status == 0
    emulator.remove_fault(first)
    assert [fault["fault"]["kind"] for fault in emulator.faults()] == ["drop"]
    emulator.clear_faults()
    assert emulator.send("GET", "/jobs").status == 200


def test_logs_are_read_to_their_end(emulator):
    for number in range(1100):
        add_task(emulator, f"t{number}")
    assert len(emulator.requests(operation="Task_Add")) == 1100
    assert [event["event"] for event in emulator.events(id="t0")] == ["active", "running"]


def test_a_wait_that_times_out_has_the_emulators_message(batchite, emulator):
    add_task(emulator)
    answer = emulator.send("POST", "/_batchite/wait", {"job": "j", "timeout": "PT0S"})
    assert answer.status == 408
    with pytest.raises(batchite.WaitTimeoutError) as raised:
        emulator.wait_until_at_rest(job="j", timeout=timedelta(seconds=0.6))
    assert str(raised.value) == answer.json()["values"][0]["value"]


def test_another_thread_can_end_a_wait(emulator):
    add_task(emulator)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(emulator.wait_until_at_rest, timeout=timedelta(hours=1))
        emulator.advance(timedelta(seconds=1))
        waiting.result()
        add_task(emulator, "u")
        waiting = threads.submit(emulator.wait_until_at_rest, timeout=timedelta(hours=1))
        emulator.close()
        with pytest.raises(RuntimeError, match="closed"):
            waiting.result()


def test_a_signal_ends_a_wait(emulator):
    add_task(emulator)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            emulator.wait_until_at_rest(timeout=timedelta(hours=1))
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_bad_arguments_say_why(batchite, emulator, tmp_path):
    (tmp_path / "loop.json").write_text('{"config": "loop.json"}')
    for kind, words, call in [
        (ValueError, 'nearest known one is "clock"', lambda: batchite.Emulator(clok="manual")),
        (ValueError, "absent: No such file", lambda: batchite.Emulator(config=tmp_path / "absent")),
        (ValueError, "name another", lambda: batchite.Emulator(config=tmp_path / "loop.json")),
        (TypeError, "a set cannot be sent", lambda: batchite.Emulator(pass_env={"A"})),
        (ValueError, "not negative", lambda: emulator.advance(timedelta(seconds=-1.5))),
        (ValueError, "kind: expected", lambda: emulator.add_fault("flood")),
        (ValueError, "null character", lambda: emulator.send("GET", "/jobs\0/j")),
        (TypeError, "must be a timedelta", lambda: emulator.wait_until_at_rest(timeout=5)),
        (
            batchite.RequestError,
            "404 JobNotFound: .*job",
            lambda: emulator.wait_until_at_rest(job="absent"),
        ),
    ]:
        with pytest.raises(kind, match=words):
            call()


def test_a_refusal_of_any_plane_can_be_raised(batchite, emulator):
    for target, code in [("/jobs/x", "JobNotFound"), ("/subscriptions/x/nothing", "NotImpl")]:
        with pytest.raises(batchite.RequestError) as raised:
            emulator.send("GET", target).raise_for_status()
        assert pickle.loads(pickle.dumps(raised.value)).code.startswith(code)


def test_an_emulator_that_is_dropped_stops(batchite):
    port = int(batchite.Emulator().endpoint.rpartition(":")[2])
    gc.collect()
    with batchite.Emulator(port=port), pytest.raises(RuntimeError, match=str(port)):
        batchite.Emulator(port=port)


def test_a_client_keeps_its_emulator_running(batchite):
    client = batchite.Emulator(config=POOL_AND_JOB).client(retry_total=0)
    gc.collect()
    assert client.get_job("j").id == "j"


def test_python_exits_only_after_the_calls_under_way(venv):
    script = f"""if True:
        import atexit, threading, batchite
        from datetime import timedelta
        ended = threading.Event()
        atexit.register(lambda: print(ended.wait(30)))
        options = dict(clock="manual", tasks="simulated")
        emulator = batchite.Emulator(options, config={str(POOL_AND_JOB)!r})
        emulator.send("POST", "/jobs/j/tasks", dict(id="t", commandLine="x"))
        def wait():
            try:
                emulator.wait_until_at_rest(timeout=timedelta(hours=1))
            except RuntimeError:
                ended.set()
        threading.Thread(target=wait, daemon=True).start()
        emulator.now()"""
    assert run(venv / "bin/python", "-c", script) == "True\n"


def test_a_forked_child_neither_hangs_nor_stops_the_emulator(venv):
    script = """if True:
        import os, batchite
        with batchite.Emulator() as emulator:
            if os.fork() == 0:
                try:
                    emulator.now()
                except RuntimeError as error:
                    print(error)
            else:
                print(os.wait()[1], emulator.send("GET", "/jobs").status)"""
    assert run(venv / "bin/python", "-c", script).endswith("by its endpoint\n0 200\n")


def test_a_forked_child_does_not_keep_the_port(venv):
    script = """if True:
        import multiprocessing, batchite
        emulator = batchite.Emulator()
        with multiprocessing.get_context("fork").Pool(1):
            emulator.close()
            print(batchite.Emulator(port=int(emulator.endpoint.rpartition(":")[2])).account)"""
    assert run(venv / "bin/python", "-c", script) == "batchite\n"


def test_the_example_passes_under_xdist(run_pytest, tmp_path):
    shutil.copytree(ROOT / "fixtures/examples/pytest", tmp_path / "suite")
    shutil.copy(PROGRAMS / "options.py", tmp_path / "suite/test_options.py")
    assert " 7 passed" in run_pytest("--numprocesses", "2", "suite")


def test_the_plugin_lists_notices_and_strict_fails_on_them(run_pytest, tmp_path):
    shutil.copy(PROGRAMS / "noticed.py", tmp_path)
    output = run_pytest("--numprocesses", "1", "noticed.py", status=1)
    assert re.findall(r"^(FAILED|ERROR) noticed.py::(\w+)", output, re.M) == [
        ("FAILED", "test_strict"),
        ("ERROR", "test_late"),
    ]
    assert re.search(r"batchite notices =+\n3 tests: \[FaultNeverStruck\] fault 1: ", output)


def test_a_strict_block_fails_at_its_end_but_hides_no_other_failure(batchite):
    with (
        pytest.raises(batchite.StrictError, match="FaultNeverStruck"),
        batchite.Emulator(strict=True) as emulator,
    ):
        emulator.add_fault("preempt")
    with pytest.raises(RuntimeError, match="closed"):
        emulator.now()
    with pytest.raises(LookupError), batchite.Emulator(strict=True) as emulator:
        emulator.add_fault("preempt")
        raise LookupError


def test_a_verdict_that_is_refused_is_no_pass(batchite, monkeypatch):
    emulator = batchite.Emulator(strict=True)
    send = emulator.send
    monkeypatch.setattr(emulator, "send", lambda method, *rest: send("PUT", *rest))
    for call in (emulator.check_strict, emulator.close):
        with pytest.raises(batchite.RequestError, match="405"):
            call()
    with pytest.raises(RuntimeError, match="gave no verdict"):
        emulator.check_strict()
    with pytest.raises(RuntimeError, match="closed"):
        emulator.now()


def test_the_plugin_uses_a_remote_emulator_with_no_library(program, site, tmp_path):
    pure = shutil.copytree(site, tmp_path / "site", ignore=shutil.ignore_patterns("*.so"))
    options = json.loads(POOL_AND_JOB.read_text()) | {
        "clock": "manual",
        "startTime": "2030-01-01T00:00:00Z",
    }
    beside = [sys.executable, PROGRAMS / "with_remote.py", program, tmp_path, json.dumps(options)]
    tests = [sys.executable, "-m", "pytest", shutil.copy(PROGRAMS / "remote.py", tmp_path)]
    (tmp_path / "temporary").mkdir()
    own = ["env", f"PYTHONPATH={pure}", f"TMPDIR={tmp_path / 'temporary'}"]

    support = {"PYTHONPATH": str(ROOT / "tests")}
    output = run(*offline.prefix(), *beside, *own, *tests, cwd=tmp_path, env=support)

    failed = re.findall(r"^(?:FAILED|ERROR) remote.py::(\w+)", output, re.M)
    assert failed == ["test_fails_on_a_notice_from_before_a_reset"], output
    assert "1 failed, 19 passed" in output
    assert not list((tmp_path / "temporary").iterdir())


def test_only_its_own_variable_leads_to_a_remote_emulator(batchite, serve, monkeypatch):
    server = serve()
    for name, value in (server.env | {"BATCHITE_KEY": server.key}).items():
        monkeypatch.setenv(name, value)
    with batchite.Emulator() as emulator:
        assert emulator.endpoint != server.endpoint


def test_a_remote_emulator_that_restarts_or_goes_fails_the_test(batchite, serve, monkeypatch):
    server = serve()
    monkeypatch.setenv("BATCHITE_REMOTE", server.endpoint)
    monkeypatch.setenv("BATCHITE_KEY", server.key)
    with pytest.raises(batchite.RequestError, match="has lost the emulator"), batchite.Emulator():
        assert server.stop() == 0
        server = serve("--port", server.endpoint.rpartition(":")[2], "--key", server.key)
    with pytest.raises(ConnectionError, match="BATCHITE_REMOTE"), batchite.Emulator():
        server.stop()


def test_a_failed_test_shows_its_tasks(run_pytest, tmp_path):
    shutil.copy(PROGRAMS / "failing.py", tmp_path)
    config = f"batchite_config={POOL_AND_JOB}"
    output = run_pytest("--numprocesses", "1", "--tb=short", "-o", config, "failing.py", status=1)
    crowded, tasks, closed = re.findall(r"^-+ batchite -+\n(.*?)^[-_=]{3}", output, re.M | re.S)

    last_lines = "".join(f"  | {number}\n" for number in range(4991, 5001))
    assert (
        f"task j/broken: failed, exit code 3\n  $ sh -c 'seq 5000 >&2; exit 3'\n{last_lines}"
        in tasks
    )
    assert "task j/absent: failed, CommandProgramNotFound" in tasks
    assert re.search(r"task j/stuck: running\n.*\n  \| still here\n", tasks)
    assert '"kind":"error"' in tasks
    assert "task j/fine" not in tasks

    assert len(re.findall(r"^  \$ true$", crowded, re.M)) == 20
    assert "Only the first 20" in crowded
    assert closed == "Its tasks could not be read: the emulator is closed\n"
    assert "LookupError: the test's own" in output


def test_the_readmes_test_passes(run_pytest, tmp_path):
    block = re.search(r"^```python\n(.*?)^```$", (ROOT / "README.md").read_text(), re.M | re.S)
    (tmp_path / "test_readme.py").write_text(block[1])
    assert " 1 passed" in run_pytest()
