"""`why`, `status` and `logs`. Each cause has its own test in tests/scheduler/why_test.cpp."""

import json
import os
import re
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from management.wire import ACCOUNTS, Arm

ROOT = Path(__file__).parents[2]


@pytest.fixture
def start(program):
    """Starts a command against a scene, and ends it with the block."""

    @contextmanager
    def started(scene, *words):
        with subprocess.Popen(
            [program, *words, "--port", str(urlsplit(scene.server.endpoint).port)],
            env=os.environ | {"XDG_CONFIG_HOME": scene.server.config_home},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    return started


@pytest.fixture
def run(start):
    def ran(scene, *words):
        with start(scene, *words) as process:
            output, errors = process.communicate(timeout=60)
            return process.returncode, output, errors

    return ran


def reason(answer):
    return answer.status, answer.json["values"][0]["value"]


@pytest.fixture
def broken(scene):
    """A task on a pool whose start task has failed, with escape sequences in its stderr."""
    broken = scene()
    script = r"printf 'no gpu\n\033[2Jgiving up\n' >&2; exit 7"
    start_task = {"commandLine": f'sh -c "{script}"', "waitForSuccess": True}
    broken.add_pool(targetDedicatedNodes=1, startTask=start_task)
    broken.add_job("true")
    broken.server.wait_until(lambda: broken.node_states == ["starttaskfailed"])
    return broken


def test_why_quotes_a_start_tasks_stderr_as_text(broken, run):
    explanation = (
        ": StartTaskFailed (stuck)\n"
        "  Pool p has its only node out of use, because the start task exited with code 7.\n"
        "    stderr | no gpu\n"
        "    stderr | \\x1b[2Jgiving up\n"
        "  Fix the pool's start task, then reboot or reimage those nodes.\n"
    )

    assert run(broken, "why", "j/t0") == (0, "task j/t0" + explanation, "")
    assert run(broken, "why", "J") == (0, "task j/t0" + explanation, "")
    assert run(broken, "why", "--pool", "p") == (0, "pool p" + explanation, "")
    assert run(broken, "why") == (0, "task j/t0" + explanation, "")
    [found] = json.loads(run(broken, "why", "j", "--json")[1])["value"]
    assert (found["code"], found["stderr"]) == ("StartTaskFailed", "no gpu\n\x1b[2Jgiving up")


def test_why_gives_a_cure_once(scene, run):
    linux = scene()
    linux.add_pool(targetDedicatedNodes=1)
    linux.add_job("cmd /c dir")
    assert linux.control("POST", "wait", {"job": "j"}).status == 200

    assert run(linux, "why", "j/t0")[1].count("A Linux node has no cmd") == 1


@pytest.mark.parametrize("subject", [{}, {"job": "j"}, {"pool": "p"}])
def test_a_wait_that_times_out_explains(broken, subject):
    status, text = reason(broken.control("POST", "wait", subject | {"timeout": "PT0S"}))

    assert status == 408
    assert text == (
        "job j has 0 tasks running and 1 waiting for pool p. [StartTaskFailed] Pool p has its "
        "only node out of use, because the start task exited with code 7. "
        'Its stderr: "no gpu\\n\\x1b[2Jgiving up". '
        "Fix the pool's start task, then reboot or reimage those nodes."
    )


def test_a_wait_that_times_out_quotes_a_formula_as_text(still):
    formula = "$TargetDedicatedNodes = val($PendingTasks.GetSample(1), 9); // \x1b[2J"
    still.add_pool(enableAutoScale=True, autoScaleFormula=formula)
    still.add_job("work")

    assert "// \\x1b[2J`" in reason(still.control("POST", "wait", {"timeout": "PT0S"}))[1]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [("POST", "wait", '{"timeout": "PT10M"}'), ("GET", "events?kind=fault&wait=PT10M", None)],
)
def test_a_wait_ends_when_its_account_is_deleted(still, method, path, body):
    arm = Arm(still.server)
    account = f"{ACCOUNTS}/other"
    arm.ok("PUT", account, {"location": "eastus"})
    with closing(arm.data_plane(account)) as other:
        other.call("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "p"}})
        other.call("POST", "/jobs/j/tasks", {"id": "t", "commandLine": "work"})
        with closing(HTTPConnection(urlsplit(other.endpoint).netloc, timeout=30)) as waiting:
            bearer = {"Authorization": f"Bearer {still.server.key}"}
            waiting.request("GET", "/_batchite/clock", headers=bearer)
            waiting.getresponse().read()
            waiting.request(method, f"/_batchite/{path}", body, bearer)
            assert other.call("GET", "/jobs/j").status == 200

            arm.ok("DELETE", account)

            answer = waiting.getresponse()
            assert answer.status == 404
            assert b"The account has been deleted" in answer.read()


def test_why_names_what_it_cannot_find(still, run):
    still.add_pool()
    still.add_job()

    assert run(still, "why") == (0, "Nothing is stuck.\n", "")
    assert run(still, "why", "x") == (1, "", "batchite: The specified job does not exist.\n")
    assert run(still, "why", "j/x") == (1, "", "batchite: The specified task does not exist.\n")
    assert run(still, "why", "j", "--pool", "p")[0] == 2
    assert still.control("GET", "why?task=t").status == 400
    assert still.control("GET", "why?jbo=j").json["values"][-1]["value"] == (
        "This call takes job, task, pool"
    )


def test_every_code_is_documented_and_tested():
    names = (ROOT / "scheduler/why/explanations.hpp").read_text()
    codes = set(re.findall(r'"([A-Z]\w+)"', names))
    tests = (ROOT / "tests/scheduler/why_test.cpp").read_text()
    manual = (ROOT / "docs/testing/why.md").read_text().split("\n## Codes\n")[1].split("\n## ")[0]

    assert set(re.findall(r"`([A-Z][a-z]\w+)`", manual)) == codes
    assert set(re.findall(r"(\w+) (?:stuck|waiting|fine)\b", tests)) >= codes


def test_status_shows_pools_nodes_jobs_and_quota(still, run):
    assert "No pools.\n\nNo jobs.\n" in run(still, "status")[1]
    still.add_pool(targetDedicatedNodes=2)
    still.add_job("a", "b", "c")
    still.post("/jobs", {"id": "lost", "poolInfo": {"poolId": "gone"}})
    still.post("/jobs/lost/tasks", {"id": "t", "commandLine": "work"})

    assert run(still, "status")[1].startswith(
        "2030-01-01T00:00:00Z\n\n"
        "pool  state   size             dedicated  spot  slots  nodes      why\n"
        "p     steady  Standard_D2s_v3  2/2        0/0   2/2    2 running\n\n"
        "job   state   pool  waiting  blocked  running  succeeded  failed  why\n"
        "lost  active  gone  1        0        0        0          0       PoolNotFound\n"
        "j     active  p     1        0        2        0          0       SlotsBusy\n\n"
    )
    status = json.loads(run(still, "status", "--json")[1])
    assert status["quota"]["dedicatedCores"]["used"] == 4
    assert status["tasks"] == {
        "waiting": 2,
        "blocked": 0,
        "running": 2,
        "succeeded": 0,
        "failed": 0,
    }


def test_status_watches_for_changes(still, start):
    with start(still, "status", "--watch", "--json") as watch:
        assert json.loads(watch.stdout.readline())["pools"]["total"] == 0
        still.add_pool()
        assert json.loads(watch.stdout.readline())["pools"]["total"] == 1


def test_logs_waits_for_the_task_and_follows_it_through_a_retry(scene, start, tmp_path):
    live = scene(writable=[str(tmp_path)])
    os.mkfifo(tmp_path / "gate")
    script = f"echo begun; read code < {tmp_path}/gate; echo ending >&2; exit $code"
    live.add_job(f"sh -c '{script}'", constraints={"maxTaskRetryCount": 1})

    with start(live, "logs", "j/t0", "-f") as logs:
        assert "pool p, which does not exist" in logs.stderr.readline()
        live.add_pool(targetDedicatedNodes=1)
        for code in "10":
            assert logs.stdout.readline() == "begun\n"
            (tmp_path / "gate").write_text(code + "\n")

        assert logs.wait(timeout=30) == 0
        assert logs.stderr.read().endswith("batchite: j/t0 has started again\nending\n")


def test_logs_keeps_text_whole_and_escapes_control_characters(scene, run):
    # An odd start, so that answers of an even size would cut characters in two.
    long = "x" + "é" * 200_000
    rule = {
        "stdout": long + "\ta\r\n\x1b]0;b\x07\x9b2J\rc\n",
        "stderr": "\x1b[31m",
        "duration": "PT0S",
    }
    quick = scene(tasks="simulated", rules=[rule])
    quick.add_job("work")
    assert run(quick, "logs", "j/t0") == (
        1,
        "",
        "batchite: j/t0 is not running. Job j names pool p, which does not exist.\n",
    )
    assert run(quick, "logs", "j")[0] == 2
    quick.add_pool(targetDedicatedNodes=1)
    quick.wait()

    assert run(quick, "logs", "j/t0") == (
        0,
        long + "\ta\n\\x1b]0;b\\x07\\x9b2J\\x0dc\n",
        "\\x1b[31m",
    )


def test_why_says_that_the_size_cannot_boot_the_image(still, run):
    still.add_pool(vmSize="Standard_D2_v3", targetDedicatedNodes=1)
    still.add_job("true")
    still.server.advance("PT1H")

    said = run(still, "why", "j/t0")[1]
    assert "AllocationFailed. The selected VM size 'Standard_D2_v3' cannot boot" in said
    assert "Use a size that suits the image" in said
    assert "{" not in said and "False" not in said


@pytest.mark.parametrize(
    ("divisor", "verdict"),
    [(4, "FormulaWantsNoNodes (stuck)"), (1, "AwaitingEvaluation (waiting)")],
)
def test_why_says_to_wait_for_a_formula_only_if_that_helps(still, run, divisor, verdict):
    still.add_autoscale_pool(f"$TargetDedicatedNodes=max($PendingTasks.GetSample(1))/{divisor}")
    still.server.advance("PT5M")
    still.add_job("true")

    assert verdict in run(still, "why", "j/t0")[1]
