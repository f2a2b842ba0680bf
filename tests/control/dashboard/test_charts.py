"""The timeline, the scaling chart and the formula editor."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import go, look_again, press


def test_the_chart_follows_the_pool_and_the_formula_is_evaluated_as_it_is_typed(still, visit, page):
    formula = "$TargetDedicatedNodes = min(3, max($PendingTasks.GetSample(1)));"
    still.add_autoscale_pool(formula)
    still.add_job(*["work"] * 5)
    still.server.advance("PT10M")
    main = visit(still, "scaling")
    chart, result = (
        main.get_by_role("group", name="Chart"),
        main.get_by_role("region", name="Result"),
    )
    editor = main.get_by_role("textbox", name="Formula")

    expect(chart).to_contain_text(re.compile("3actual3usable3target.*5pending3running"))
    chart.press("Home")
    chart.press("ArrowRight")
    expect(chart).to_contain_text(re.compile("0actual0usable0target.*5pending0running"))

    expect(editor).to_have_value(formula)
    editor.fill("a = 1;\n$TargetLowPriorityNodes = 2 *")
    expect(result).to_contain_text("Line 2, column")
    page.keyboard.insert_text(" max($PendingTasks.GetSample(1")
    editor.press_sequentially("));")
    expect(result).to_contain_text("It asks for 3 dedicated and 10 Spot nodes.")
    assert still.pool["autoScaleFormula"] == formula

    press(page, "Switch between light and dark")
    page.reload()
    expect(editor).to_have_value(re.compile("^a = 1;"))
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    press(main, "Discard edits")
    expect(editor).to_have_value(formula)


def test_a_pre_empted_node_is_actual_but_not_usable(still, visit, page):
    still.add_pool(targetLowPriorityNodes=4)
    still.add_fault("preempt", pool="p", count=1)
    still.server.advance("PT2S")
    main = visit(still, "scaling")

    assert still.pool["currentLowPriorityNodes"] == 4
    expect(main.get_by_role("group", name="Chart")).to_contain_text("4actual3usable4target")
    go(page, "pools/p")
    expect(main).to_contain_text("the first comes back in 4 min 58 s.")


def test_the_picker_names_the_pool_that_is_shown_and_outlives_it(still, visit, page):
    still.add_pool(id="m", targetDedicatedNodes=3)
    main = visit(still, "scaling")
    picker = main.get_by_role("combobox", name="Pool")
    picker.focus()

    still.add_pool(id="a")
    look_again(page)
    expect(picker.get_by_role("option")).to_have_text(["a", "m"])
    expect(picker).to_have_value("m")
    expect(main).to_contain_text("3actual")

    go(page, "timeline?pool=m")
    expect(main).to_contain_text("No task has run here")
    still.control("POST", "reset")
    still.add_pool(id="b")
    look_again(page)
    expect(main).to_contain_text("There is no pool m")
    picker.select_option("b")
    expect(main).to_contain_text("No task has run here")


def test_every_attempt_has_a_bar_of_its_own_even_if_it_took_no_time(still, visit, page):
    still.add_pool(targetDedicatedNodes=1)
    still.add_pool(id="other", targetDedicatedNodes=1)
    still.add_job("work")
    still.post("/jobs/j/tasks/t0/terminate")
    still.post("/jobs/j/tasks/t0/reactivate")
    bars = visit(still, "timeline?pool=p").locator(".bar")

    expect(bars).to_have_class([re.compile("failed"), re.compile("running")])
    first, second = (bar.bounding_box() for bar in bars.all())
    assert first["x"] + first["width"] <= second["x"]

    still.server.advance("PT2H")
    still.server.call("DELETE", "/jobs/j")
    assert still.get("/jobs/j")["code"] == "JobNotFound"
    look_again(page)
    expect(bars).to_have_class([re.compile("failed"), re.compile("succeeded")])
    assert still.control("GET", "pools/other/timeline").json["lanes"]["total"] == 0


@pytest.mark.parametrize("loss", ["overflow", "restore"])
def test_the_timeline_says_when_earlier_attempts_may_be_missing(scene, visit, page, tmp_path, loss):
    busy = scene(clock="manual", tasks="simulated", logLevel="warning")
    busy.add_pool(targetDedicatedNodes=1)
    busy.add_job("work")
    busy.post("/jobs/j/tasks/t0/terminate")
    busy.post("/jobs/j/tasks/t0/reactivate")
    busy.server.advance("PT1H")
    main = visit(busy, "timeline")
    expect(main.locator(".bar")).to_have_count(2)
    expect(main).not_to_contain_text("may be missing")

    if loss == "restore":
        for step in ("save", "restore"):
            busy.control("POST", f"snapshot/{step}", {"file": str(tmp_path / "snapshot")})
    else:
        busy.add_job(id="flood", poolInfo={"poolId": "none"})
        for batch in range(100):
            tasks = [{"id": f"t{batch}-{number}", "commandLine": "x"} for number in range(100)]
            busy.post("/jobs/flood/addtaskcollection", {"value": tasks})
    look_again(page)
    expect(main).to_contain_text("may be missing: the event log goes back only to 01:00:00.")
    expect(main.locator(".bar")).to_have_count(1)


def test_bars_can_be_told_apart_when_only_some_ids_are_alike(still, visit):
    alike = [f"render-the-scene-{s}-in-full-colour-{frame}" for s in "ab" for frame in (1, 2)]
    still.add_pool(targetDedicatedNodes=1, taskSlotsPerNode=5)
    still.add_job()
    tasks = [{"id": task, "commandLine": "x"} for task in ("merge", *alike)]
    still.post("/jobs/j/addtaskcollection", {"value": tasks})

    expect(visit(still, "timeline").locator(".bar")).to_have_text(
        ["merge", "r…ne-a…ur-1", "r…ne-a…ur-2", "r…ne-b…ur-1", "r…ne-b…ur-2"]
    )


def test_a_new_node_takes_over_the_lane_of_one_that_has_left(still):
    still.add_pool(targetDedicatedNodes=1)
    still.add_job("first", "second")
    still.server.advance("PT61M")
    for nodes in (0, 1):
        still.post("/pools/p/resize", {"targetDedicatedNodes": nodes})
        still.server.advance("PT1M")

    [lane] = still.control("GET", "pools/p/timeline").json["lanes"]["value"]
    [recent] = still.control("GET", "pools/p/timeline?last=PT30S").json["lanes"]["value"]

    assert [(bar["task"], bar["outcome"], bar["node"] == lane["node"]) for bar in lane["bars"]] == [
        ("t0", "succeeded", False),
        ("t1", "requeued", False),
        ("t1", "running", True),
    ]
    assert [bar["from"] for bar in recent["bars"]] == ["2030-01-01T01:02:30Z"]
