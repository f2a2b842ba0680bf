"""A job's tasks, and a task's output and files."""

import os
import re

import pytest
from playwright.sync_api import expect

from support.browser import MARKUP, go, look_again, press


def add_tasks(scene, count):
    for first in range(0, count, 100):
        numbers = range(first, min(first + 100, count))
        tasks = [{"id": f"t{number:06}", "commandLine": f"work {number}."} for number in numbers]
        scene.post("/jobs/j/addtaskcollection", {"value": tasks})


def test_a_tasks_name_command_live_output_and_files_stay_text(scene, visit, page, tmp_path):
    live = scene(writable=[str(tmp_path)])
    os.mkfifo(tmp_path / "gate")
    (tmp_path / "run").write_text(
        f"""echo "$1"; echo "$1" > '<b>a #1?.html'; cat {tmp_path}/gate; echo "$1" >&2; exit 1"""
    )
    live.add_pool(targetDedicatedNodes=1)
    live.add_job(displayName=MARKUP)
    command = f"sh {tmp_path}/run '{MARKUP}'"
    live.post("/jobs/j/tasks", {"id": "t", "displayName": MARKUP, "commandLine": command})
    assert (
        live.server.call("POST", "/jobs/j/tasks", {"id": MARKUP, "commandLine": "x"}).status == 400
    )

    def shows(text):
        expect(main).to_contain_text(text)
        assert main.locator("img, script, b").count() == 0

    main = visit(live, "jobs/j/t")
    expect(main.get_by_role("region", name="stdout")).to_have_text(MARKUP)
    (tmp_path / "gate").write_text("\x1b[31mé\n")
    live.wait(job="j")
    look_again(page)
    expect(main.get_by_role("region", name="stdout")).to_have_text(MARKUP + "\n\\x1b[31mé")
    shows(f"Task t exited with code 1.{MARKUP}")
    shows(f"Name{MARKUP}")
    press(page, "Files")
    main.get_by_role("link", name="wd/<b>a #1?.html").click()
    expect(main.get_by_role("region", name="File", exact=True)).to_have_text(MARKUP)
    press(page, "JSON")
    shows(f'"displayName": "{MARKUP}"')
    go(page, "jobs/j")
    shows(f"failed{command}")

    go(page, "requests")
    press(page, "Errors")
    expect(main.get_by_role("row")).to_have_count(2)
    shows(f"PropertyValue: {MARKUP}")
    main.get_by_role("link", name="POST /jobs/j/tasks").click()
    shows(f'"id": "{MARKUP}"')


@pytest.mark.parametrize("count", [1000, pytest.param(100_000, marks=pytest.mark.long)])
def test_many_tasks_are_paged_searched_and_summed_up_by_the_server(scene, visit, page, count):
    rules = [{"match": {"task": "t000777"}, "exitCode": 9}]
    big = scene(clock="manual", tasks="simulated", logLevel="warning", rules=rules)
    big.add_pool(targetDedicatedNodes=2)
    big.add_job()
    add_tasks(big, count)
    big.server.advance("P1D")
    main = visit(big, "jobs/j")

    expect(main).to_contain_text(f"1–25 of {count:,}")  # noqa: RUF001
    press(page, "Last")
    expect(main.get_by_role("row").last).to_contain_text(f"t{count - 1:06}")
    main.get_by_role("searchbox").fill(" WORK 432. ")
    expect(main.get_by_role("row")).to_have_text([re.compile("Task"), re.compile("t000432")])
    main.get_by_role("searchbox").fill("")
    press(page, "Failed")
    expect(main.get_by_role("row")).to_have_text([re.compile("Task"), re.compile("t000777")])

    go(page, "timeline")
    expect(
        main.get_by_role("img", name=f"{count // 2:,} attempts, of which 1 failed")
    ).to_be_visible()
    [lane, _] = big.control("GET", "pools/p/timeline").json["lanes"]["value"]
    assert set(lane["load"]) == {100}
    sizes = page.evaluate("performance.getEntriesByType('resource').map(it => it.encodedBodySize)")
    assert 0 < max(sizes) < 30_000


def test_ids_are_in_natural_order_and_long_ones_can_be_told_apart(still, visit, page):
    long = [f"{'render-the-same-scene-' * 2}again-and-again-{number}" for number in (9, 10)]
    ids = [*long, "t01", *(f"t{number}" for number in range(1, 31)), "T100", "t" + "9" * 30]
    still.add_pool(targetDedicatedNodes=1)
    still.add_job()
    still.post("/jobs/j/addtaskcollection", {"value": [{"id": i, "commandLine": "x"} for i in ids]})
    main = visit(still, "jobs/j")
    links = main.get_by_role("row").get_by_role("link")

    expect(links).to_have_text(ids[:25])
    assert links.evaluate_all("all => all.every(it => it.scrollWidth <= it.clientWidth)")
    press(page, "Next")
    expect(links).to_have_text(ids[25:])

    still.server.advance("PT90M")
    go(page, "timeline")
    expect(main.locator(".bar")).to_have_text(["…in-9", "…in-10"])


def test_each_new_run_replaces_the_output_while_the_clock_stands_still(
    scene, visit, page, tmp_path
):
    frozen = scene(clock="manual", writable=[str(tmp_path)])
    task = {"id": "t0", "commandLine": f"sh -c 'cat {tmp_path}/text; exit 1'"}

    def begin():
        frozen.add_pool(targetDedicatedNodes=1)
        frozen.add_job(task["commandLine"])

    def reactivate():
        frozen.post("/jobs/j/tasks/t0/reactivate")

    def add_again():
        assert frozen.server.call("DELETE", "/jobs/j/tasks/t0").status == 200
        frozen.post("/jobs/j/tasks", task)

    def reset():
        assert frozen.control("POST", "reset").status == 200
        begin()

    begin()
    main = visit(frozen, "jobs/j/t0")
    # Paused, so that the page goes straight from one run's output to the next one's.
    press(page, "Live")
    attempts = set()
    for count, start in enumerate([reset, reset, reactivate, add_again], 1):
        text = str(count) * 3 * count
        (tmp_path / "text").write_text(text)
        start()
        frozen.wait(job="j")
        press(page, "Output")
        expect(main.get_by_role("region", name="stdout")).to_have_text(text)
        attempts.add(frozen.control("GET", "jobs/j/tasks/t0/output").json["attempt"])
    assert len(attempts) == 4


def test_ending_a_run_keeps_its_attempt_and_reactivating_it_does_not(still):
    still.add_pool(targetDedicatedNodes=1)
    still.add_job("work")

    def attempt():
        return still.control("GET", "jobs/j/tasks/t0/output").json["attempt"]

    first = attempt()
    still.post("/jobs/j/tasks/t0/terminate")
    assert attempt() == first
    still.post("/jobs/j/tasks/t0/reactivate")
    assert attempt() != first


def test_a_requeued_task_is_not_said_never_to_have_run(still, visit):
    still.add_pool(targetDedicatedNodes=1)
    still.add_job("work")
    still.post("/jobs/j/disable", {"disableTasks": "requeue"})

    expect(visit(still, "jobs/j/t0")).to_contain_text("is waiting to start again")


def test_long_output_can_be_saved_and_an_unreadable_file_keeps_the_list(scene, visit, page):
    live = scene()
    live.add_pool(targetDedicatedNodes=1)
    live.add_job(r"""sh -c 'seq 100000; echo x > "a\b"; echo tenth > f10; touch f9'""")
    live.wait(job="j")
    main = visit(live, "jobs/j/t0")

    with page.expect_download() as download:
        press(page, "Save all of it")
    assert download.value.path().read_text().split() == [str(n) for n in range(1, 100_001)]

    press(page, "Files")
    main.get_by_role("link", name="wd/a\\b").click()
    expect(main).to_contain_text("cannot fetch this file")
    expect(main.get_by_role("link", name="wd/f")).to_have_text(["wd/f9", "wd/f10"])
    main.get_by_role("link", name="wd/f10").click()
    expect(main.get_by_role("region", name="File", exact=True)).to_have_text("tenth")


def test_a_secret_is_hidden_where_long_output_is_split_between_answers(scene):
    live = scene()
    live.add_pool(targetDedicatedNodes=1)
    padding = 256 * 1024 - len("x?sig=abc")
    live.add_job(f"""sh -c 'printf %{padding}s; echo "x?sig=abchunter2"'""")
    live.wait(job="j")

    first = live.control("GET", "jobs/j/tasks/t0/output?stdout=0").json["stdout"]
    rest = live.control("GET", f"jobs/j/tasks/t0/output?stdout={first['next']}").json["stdout"]

    assert (first["more"], rest["more"]) == (True, False)
    assert (first["text"] + rest["text"]).strip() == "x?sig=(hidden)"


def test_a_preview_shows_no_part_of_a_key_that_its_end_falls_in(scene, visit, page):
    live = scene()
    live.add_pool(targetDedicatedNodes=1)
    key, padding = "hunter2" + "A" * 79 + "==", 256 * 1024 - 50
    live.add_job(f"sh -c 'printf start%{padding}s{key} > long'")
    live.wait(job="j")
    main = visit(live, "jobs/j/t0")

    press(page, "Files")
    main.get_by_role("link", name="wd/long").click()

    expect(main.get_by_role("region", name="File", exact=True)).to_have_text("start")
