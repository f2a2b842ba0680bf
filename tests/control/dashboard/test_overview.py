"""Totals, quota, notices and what needs attention."""

import re

from playwright.sync_api import expect

from support.browser import MARKUP, go, look_again


def test_notices_appear_on_the_overview_as_text(still, visit, page):
    main = visit(still)
    expect(main).to_contain_text("Nothing was assumed.")
    for _ in range(6):
        still.add_fault("error", path=MARKUP)
    look_again(page)
    expect(main.get_by_text("fault 1", exact=True)).to_be_visible()
    expect(main).to_contain_text(MARKUP)
    main.get_by_text("1 more").click()
    expect(main.get_by_text("fault 6", exact=True)).to_be_visible()


def test_it_updates_live_and_explains(still, visit, page):
    main = visit(still)

    still.add_job("work", "work")
    expect(main).to_contain_text("Job j names pool p, which does not exist.")

    still.add_pool(targetDedicatedNodes=1, taskSlotsPerNode=4)
    look_again(page)
    expect(main.get_by_role("link", name="running, 2 of 4 slots in use")).to_be_visible()
    expect(main).to_contain_text("Nothing is stuck.")
    expect(main).to_contain_text("Dedicated cores2 of 1,000,000")


def test_a_job_whose_auto_pool_exceeds_the_quota_needs_attention(scene, visit):
    full = scene(clock="manual", tasks="simulated", quota={"pools": 1, "activeJobs": 5})
    full.add_pool()
    pool = {name: full.pool[name] for name in ("vmSize", "virtualMachineConfiguration")}
    full.add_job(poolInfo={"autoPoolSpecification": {"poolLifetimeOption": "job", "pool": pool}})
    main = visit(full)

    expect(main).to_contain_text("Job j could not start: AutoPoolCreationFailedWithQuotaReached")
    expect(main).to_contain_text("Poolsfull1 of 1")
    expect(main).to_contain_text("Active jobs and schedules0 of 5")


def test_each_failure_is_one_entry_and_all_can_be_read(scene, visit):
    rules = [{"match": {"task": "t0"}, "exitCode": 3}]
    failing = scene(clock="manual", tasks="simulated", rules=rules)
    failing.add_pool(targetDedicatedNodes=12)
    failing.add_pool(id="empty")
    jobs = [f"j{number:02}" for number in range(11)]
    for job in jobs:
        failing.add_job(id=job, usesTaskDependencies=True)
        after = {"id": "after", "commandLine": "x", "dependsOn": {"taskIds": ["t0"]}}
        tasks = [{"id": "t0", "commandLine": "x"}, after]
        failing.post(f"/jobs/{job}/addtaskcollection", {"value": tasks})
    for job in ("x", "y"):
        failing.add_job(id=job, poolInfo={"poolId": "empty"})
        failing.post(f"/jobs/{job}/tasks", {"id": "t", "commandLine": "x"})
    failing.server.advance("PT1H")
    main = visit(failing)

    expected = [f"Failedtask {job}/t0.*It also holds up task {job}/after" for job in jobs]
    expected.append("NoNodestask x/t.*It also holds up task y/t")
    expect(main.locator(".why.bad")).to_have_text([re.compile(text) for text in expected])
    main.get_by_text("2 more").click()
    expect(main.locator(".why.bad").last).to_be_visible()


def test_a_task_has_the_same_state_in_every_view(still, visit, page):
    still.add_job("work", usesTaskDependencies=True)
    still.post("/jobs/j/tasks", {"id": "t1", "commandLine": "x", "dependsOn": {"taskIds": ["t0"]}})
    main = visit(still)

    expect(main).to_contain_text("Waiting1Blocked1")
    expect(main).to_contain_text("1 waiting1 blocked")
    go(page, "jobs/j")
    expect(main.get_by_role("row").last).to_contain_text("t1blocked")
    go(page, "jobs/j/t1")
    expect(main).to_contain_text("t1blockedState in the APIactive")

    # A job that has ended will never start its tasks, so none of them is waiting.
    still.post("/jobs/j/terminate")
    go(page, "jobs/j/t0")
    expect(main).to_contain_text("t0blocked")
    go(page, "")
    expect(main).to_contain_text("Waiting0Blocked2")
    expect(main).to_contain_text("j2 blocked")


def test_it_says_when_there_are_too_many_notices_to_list(still, visit):
    for _ in range(101):
        still.add_fault("error", path="/never")

    expect(visit(still)).to_contain_text(re.compile(r"There are more of \S+ than can be listed."))
