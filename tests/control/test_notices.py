"""What was assumed, simulated or only echoed; `--strict`; and the last lines of `exec`."""

import json
import re
import subprocess

import pytest

from support.outside import ROOT, user_environment

UNLISTED = {
    "imageReference": {"publisher": "contoso", "offer": "renderer", "sku": "1"},
    "nodeAgentSKUId": "batch.node.ubuntu 24.04",
}
LISTED = UNLISTED | {
    "imageReference": {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"}
}


def listed(scene):
    return [(notice["code"], notice["record"]) for notice in scene.server.notices()]


def state_with(*commands, machine=LISTED, **more):
    pool = {"id": "p", "vmSize": "Standard_D2s_v3", "virtualMachineConfiguration": machine}
    tasks = [{"id": f"t{number}", "commandLine": line} for number, line in enumerate(commands)]
    return {
        "pools": [pool | {"targetDedicatedNodes": 1} | more],
        "jobs": [{"id": "j", "poolInfo": {"poolId": "p"}}],
        "tasks": {"j": tasks},
    }


@pytest.fixture
def run_exec(program, tmp_path):
    """Returns the exit code and the lines on standard error. The script has `$B` for batchite."""

    def run(script, *flags, **config):
        (tmp_path / "c.json").write_text(json.dumps(config))
        result = subprocess.run(
            [program, "exec", "--config", tmp_path / "c.json", *flags, "--", "sh", "-c", script],
            env=user_environment({"B": str(program)}),
            capture_output=True,
            text=True,
        )
        return result.returncode, result.stderr.splitlines()

    return run


def test_ordinary_work_has_no_notice(scene):
    batch = scene()
    batch.add_pool(targetDedicatedNodes=1)
    batch.add_job("true")
    batch.wait()
    assert [code for code, _ in listed(batch) if code != "ConfinedNodes"] == []


def test_a_notice_names_its_record_and_cure_once(still):
    still.add_pool(virtualMachineConfiguration=UNLISTED, targetDedicatedNodes=2)
    still.add_job("a", "b")
    still.server.advance("PT1M")

    image, simulated = still.server.notices()
    assert (image["code"], image["record"]) == ("UnlistedImage", "pool p")
    assert "renderer" in image["message"]
    assert "/supportedimages" in image["cure"]
    assert (image["account"], image["allowed"]) == ("batchite", False)
    assert (simulated["code"], simulated["record"]) == ("CommandSimulated", "job j")


def test_a_notice_about_a_new_job_names_that_job(still):
    job = {"id": "film", "poolInfo": {"poolId": "p"}}
    added = still.server.call("POST", "/jobs", job, headers={"Content-Type": "text/plain"})
    assert added.status == 201
    assert listed(still) == [("UnusualContentType", "job film")]


def test_a_refused_request_leaves_no_notice(still):
    still.add_pool()
    again = state_with(machine=UNLISTED)["pools"][0]
    assert still.server.call("POST", "/pools", again).status == 409
    assert listed(still) == []


def test_a_write_whose_answer_a_fault_replaces_has_its_notices(still):
    still.add_fault("error", operation="Pool_Add", afterWrite=True)
    body = state_with(machine=UNLISTED)["pools"][0]
    assert still.server.call("POST", "/pools", body).status == 503
    assert listed(still) == [("UnlistedImage", "pool p")]


def test_stored_pools_have_the_notices_of_their_machines(scene, tmp_path):
    data, snapshot = str(tmp_path / "data"), str(tmp_path / "snapshot")
    first = scene(data=data)
    first.add_pool(vmSize="Standard_D2_v2", virtualMachineConfiguration=UNLISTED)
    first.add_pool(id="plain")
    expected = [("EndOfLife", "pool p"), ("UnlistedImage", "pool p")]
    assert listed(first) == expected
    first.control("POST", "snapshot/save", {"file": snapshot})
    first.control("POST", "snapshot/restore", {"file": snapshot})
    assert listed(first) == expected
    first.server.stop()

    assert listed(scene(data=data)) == expected
    assert scene(snapshot=snapshot, strict=True).server.stop() == 3


def test_seeded_records_have_notices_again_after_a_reset(scene):
    batch = scene(state=state_with(machine=UNLISTED))
    batch.add_pool(id="other", virtualMachineConfiguration=UNLISTED)
    assert listed(batch) == [("UnlistedImage", "pool p"), ("UnlistedImage", "pool other")]
    batch.control("POST", "reset")
    assert listed(batch) == [("UnlistedImage", "pool p")]


def test_a_fault_is_a_notice_until_it_strikes(still):
    still.add_fault("error", operation="Job_List")
    still.add_fault("error", operation="Job_Delete")
    assert listed(still) == [("FaultNeverStruck", "fault 1"), ("FaultNeverStruck", "fault 2")]
    assert still.server.call("GET", "/jobs").status == 503
    still.control("DELETE", "faults")
    assert listed(still) == [("FaultNeverStruck", "fault 2")]


def test_a_flood_of_one_code_does_not_hide_another(still):
    for _ in range(150):
        still.control("DELETE", f"faults/{still.add_fault('drop')['id']}")
    still.add_pool(virtualMachineConfiguration=UNLISTED)
    answer = still.control("GET", "notices").json
    assert [notice["code"] for notice in answer["value"][99:]] == [
        "FaultNeverStruck",
        "UnlistedImage",
    ]
    assert answer["truncated"] == ["FaultNeverStruck"]


def test_the_command_prints_them(run_exec):
    script = "$B notices >&2; $B notices --json >&2"
    allowed = ["unlistedimage"]
    _, (line, cure, as_json) = run_exec(
        script, state=state_with(machine=UNLISTED), allowNotice=allowed
    )
    assert line.startswith("[UnlistedImage] pool p: ")
    assert cure == "  " + json.loads(as_json)["cure"]
    assert json.loads(as_json)["allowed"]


def test_exec_is_silent_when_all_went_well(run_exec):
    assert run_exec("$B wait", "--strict", "--nodes", "host", state=state_with("true")) == (0, [])


def test_exec_tells_of_failures_that_were_reset_away(run_exec):
    rules = [{"duration": "PT0S", "exitCode": 7}]
    config = {"rules": rules, "allowNotice": ["CommandSimulated"], "state": state_with(*"abcd")}
    code, (line,) = run_exec("$B wait; $B reset; $B wait", "--strict", **config)
    assert code == 0
    assert line.startswith("batchite: failed: task j/t0 (FailureExitCode, exit code 7), task j/t1")
    assert line.endswith(" and 5 more")


def test_a_reactivated_task_is_no_longer_a_failure(scene):
    batch = scene(rules=[{"duration": "PT0S", "exitCode": 1}], state=state_with("a", "b"))
    batch.wait()
    batch.control("PUT", "rules", [{"duration": "PT0S", "exitCode": 0}])
    batch.post("/jobs/j/tasks/t0/reactivate")
    batch.wait()
    work = batch.control("GET", "verdict").json["work"]
    assert work == ["failed: task j/t1 (FailureExitCode, exit code 1)"]


def test_exec_tells_of_a_start_task_that_failed_and_the_work_behind_it(run_exec):
    start = {"commandLine": "false", "waitForSuccess": True}
    state = state_with("true", startTask=start)
    _, (failed, cut_off) = run_exec(
        "until $B events | grep -q starttaskfailed; do :; done", nodes="host", state=state
    )
    assert failed == "batchite: failed: the start task of pool p (FailureExitCode)"
    assert cut_off == "batchite: cut off unfinished: task j/t0 (active)"


def test_a_failed_preparation_is_named_once_for_all_its_nodes(scene):
    rules = [{"match": {"kind": "preparation"}, "exitCode": 1}]
    batch = scene(clock="manual", tasks="simulated", rules=rules)
    batch.add_pool(targetDedicatedNodes=3)
    batch.add_job("a", jobPreparationTask={"commandLine": "x", "waitForSuccess": True})
    batch.server.advance("PT5M")
    assert batch.control("GET", "verdict").json["work"] == [
        "failed: the preparation task of job j (FailureExitCode)",
        "cut off unfinished: task j/t0 (active)",
    ]


def test_a_failed_resize_is_named(still):
    still.add_pool(vmSize="Standard_D2_v3", targetDedicatedNodes=1)
    still.server.advance("PT20M")
    work = still.control("GET", "verdict").json["work"]
    assert work == ["failed: the resize of pool p (AllocationFailed)"]


@pytest.mark.parametrize("nodes", [1, 2])
def test_exec_is_silent_after_a_slurm_job(run_exec, tmp_path, nodes):
    assert run_exec(f"cd {tmp_path}; $B sbatch -QW -N{nodes} --wrap true", "--strict") == (0, [])


def test_tasks_of_a_job_that_has_ended_are_not_cut_off(still):
    still.add_job("a")
    still.post("/jobs/j/terminate")
    assert still.control("GET", "verdict").json["work"] == []


@pytest.mark.parametrize(
    ("script", "flags", "expected"),
    [
        ("$B fault preempt", [], 0),
        ("$B fault preempt", ["--strict"], 3),
        ("$B fault preempt", ["--strict", "--no-strict", "--no-cmd-shim"], 0),
        ("$B fault preempt; $B reset", ["--strict"], 3),
        ("$B fault preempt; exit 9", ["--strict"], 9),
    ],
)
def test_strict_fails_a_run_with_a_notice(run_exec, script, flags, expected):
    code, lines = run_exec(script, *flags)
    assert code == expected
    assert lines[0].startswith("batchite: notice [FaultNeverStruck] fault 1: ")
    assert ("--allow-notice" in lines[-1]) == (flags == ["--strict"])


def test_an_allowed_code_neither_fails_nor_shows(run_exec):
    flags = ["--strict", "--allow-notice", "FaultNeverStruck"]
    assert run_exec("$B fault preempt", *flags) == (0, [])


def test_a_fault_of_the_config_need_strike_only_once_in_a_run(scene):
    batch = scene(strict=True, faults=[{"kind": "error"}])
    batch.control("POST", "reset")
    assert batch.control("GET", "verdict").json["failsStrict"]
    assert batch.server.call("GET", "/jobs").status == 503
    batch.control("POST", "reset")
    assert batch.server.stop() == 0


def test_a_strict_server_exits_with_3(scene):
    batch = scene(strict=True, state=state_with(machine=UNLISTED))
    assert batch.server.stop() == 3


def test_the_manual_lists_the_codes_that_can_be_allowed(run_exec):
    code, (refusal,) = run_exec("true", "--allow-notice", "Typo")
    table = re.findall(r'NoticeKind \w+\{"(\w+)"', (ROOT / "scheduler/notices.hpp").read_text())
    manual = re.findall(
        r"^\| `([A-Z]\w+)` \|", (ROOT / "docs/testing/notices.md").read_text(), re.M
    )
    assert (code, "Typo" in refusal) == (2, True)
    assert sorted(manual) == sorted(table)
    assert run_exec("true", allowNotice=table) == (0, [])
