"""The three clocks, and the calls that move and reset them."""

import subprocess

import pytest

from support import wait_until

FOLLOW_TASKS = "$TargetDedicatedNodes = min(4, max($PendingTasks.GetSample(1)));"


@pytest.mark.parametrize("timing", ["instant", "realistic"])
def test_skip_jumps_to_the_nodes_that_tasks_wait_for(scene, timing):
    batch = scene(timing=timing)
    batch.add_autoscale_pool(FOLLOW_TASKS)
    batch.add_job("true", "true")
    batch.wait(job="j")

    assert batch.task["executionInfo"]["result"] == "success"
    assert batch.task["executionInfo"]["startTime"] >= "2030-01-01T00:05:00"
    assert "clock skips" in batch.server.log()


def test_skip_does_not_jump_to_shrink_a_pool(scene):
    batch = scene()
    batch.add_autoscale_pool(FOLLOW_TASKS)
    batch.add_job("true")
    batch.wait(job="j")

    # A jump would come within a quarter of a second, and show as an evaluation.
    seen = batch.control("GET", "events").json["next"]
    assert batch.control("GET", f"events?after={seen}&wait=PT1S").json["value"] == []
    assert batch.pool["currentDedicatedNodes"] == 1


def test_skip_gathers_the_samples_that_a_formula_lacks(scene):
    batch = scene()
    batch.add_autoscale_pool(
        "$TargetDedicatedNodes = 1 + avg($ActiveTasks.GetSample(TimeInterval_Hour));"
    )
    wait_until(lambda: batch.pool["currentDedicatedNodes"] == 1)

    # 70 % of an hour is 42 minutes.
    assert batch.pool["autoScaleRun"]["timestamp"].startswith("2030-01-01T00:45:")


def test_skip_stops_short_of_a_time_that_the_user_set(scene):
    batch = scene()
    batch.add_autoscale_pool("$TargetDedicatedNodes = 0;")
    batch.add_job("true", constraints={"maxWallClockTime": "PT12M"})
    wait_until(lambda: batch.now >= "2030-01-01T00:10")

    assert batch.control("POST", "wait", {"timeout": "PT0.6S"}).status == 408
    assert batch.now < "2030-01-01T00:12"
    assert batch.get("/jobs/j")["state"] == "active"


def test_skip_gives_up_after_a_fruitless_hour_until_the_next_write(scene):
    batch = scene()
    batch.add_autoscale_pool("$TargetDedicatedNodes = 0;")
    batch.add_job("true")
    wait_until(lambda: "stops skipping" in batch.server.log())
    assert "2030-01-01T01:00" <= batch.now < "2030-01-01T01:10"

    batch.post("/jobs/j/tasks", {"id": "more", "commandLine": "true"})
    wait_until(lambda: batch.server.log().count("stops skipping") == 2)
    assert batch.now >= "2030-01-01T02:00"


def test_the_real_clock_runs_at_its_speed(scene):
    batch = scene(clock="real", speed=10_000, tasks="simulated", rules=[{"duration": "PT1H"}])
    batch.add_pool(targetDedicatedNodes=1)
    batch.add_job("work")
    batch.wait(job="j")

    stats = batch.get("/jobs/j/tasks/t0?$expand=stats")["stats"]
    assert stats["wallClockTime"] == "PT1H"


@pytest.mark.parametrize("clock", ["skip", "real", "manual"])
def test_every_clock_advances_and_a_real_task_meets_its_limit(scene, clock):
    batch = scene(clock=clock)
    batch.add_pool(targetDedicatedNodes=1)
    batch.add_job()
    limit = {"maxWallClockTime": "PT10M"}
    batch.post("/jobs/j/tasks", {"id": "t0", "commandLine": "sleep 600", "constraints": limit})

    assert batch.server.advance("PT11M").startswith("2030-01-01T00:11:")
    assert batch.task["executionInfo"]["failureInfo"]["code"] == "TaskEnded"


@pytest.mark.parametrize(
    ("body", "cause"),
    [({"by": "-PT1S"}, "by"), ({"by": "5m"}, "ISO 8601"), ({}, "by"), ({"by": "P999Y"}, "2261")],
)
def test_a_bad_advance_moves_nothing(still, body, cause):
    answer = still.control("POST", "clock/advance", body)

    assert answer.status == 400
    assert cause in answer.json["values"][0]["value"]
    assert still.now == "2030-01-01T00:00:00Z"


def test_set_metrics_replace_measured_ones_until_cleared(still):
    still.add_autoscale_pool("$TargetDedicatedNodes = max($CPUPercent.GetSample(1)) > 0.7 ? 3 : 1;")
    assert still.control("PUT", "pools/p/metrics", {"cpuPercent": 0.9}).status == 200
    still.server.advance("PT5M")
    assert still.pool["targetDedicatedNodes"] == 3

    assert still.control("PUT", "pools/p/metrics", {"$Nonsense": 1}).status == 400
    still.control("PUT", "pools/p/metrics", {})
    still.server.advance("PT5M")
    assert still.pool["targetDedicatedNodes"] == 1

    still.add_job("work")
    still.server.advance("PT5M")
    assert still.pool["targetDedicatedNodes"] == 3


def test_polling_by_post_does_not_hold_the_skipping_clock_back(scene):
    batch = scene()
    batch.add_autoscale_pool(FOLLOW_TASKS)
    batch.add_job("true")

    wait_until(lambda: batch.control("POST", "wait", {"timeout": "PT0S"}).status == 200)
    assert batch.task["state"] == "completed"


def test_skip_jumps_to_a_fixed_pools_nodes_once_its_task_is_picked_up(scene):
    batch = scene(timing="realistic")
    batch.add_pool(targetDedicatedNodes=1)
    batch.add_job("true")
    batch.wait(job="j")

    assert batch.task["executionInfo"]["startTime"] >= "2030-01-01T00:01:35"


def test_under_exec_the_commands_go_to_its_own_emulator(program):
    script = '"$0" fault error && "$0" advance P1D'
    flags = ["--clock", "manual", "--start-time", "2030-01-01"]
    result = subprocess.run(
        [program, "exec", *flags, "--", "sh", "-c", script, program], capture_output=True, text=True
    )

    assert result.stdout == 'fault 1: active, 0 strikes  {"kind":"error"}\n2030-01-02T00:00:00Z\n'
