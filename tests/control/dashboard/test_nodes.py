"""A pool's nodes, and the output of what they run for themselves."""

import pytest
from playwright.sync_api import expect

from support.browser import go, press


def test_the_chosen_nodes_card_is_in_view_wherever_the_node_is(still, visit, page):
    still.add_pool(targetDedicatedNodes=160)
    last = still.control("GET", "pools/p?skip=159").json["nodes"]["value"][0]["id"]
    main = visit(still, "pools/p")
    fail = main.get_by_role("button", name="Make unusable")

    for width, index in ((1280, 119), (700, 3)):
        page.set_viewport_size({"width": width, "height": 600})
        tile = main.locator(".node").nth(index)
        tile.click()
        expect(main.get_by_role("complementary")).to_contain_text(tile.locator("code").inner_text())
        expect(fail).to_be_in_viewport()

    go(page, f"pools/p?node={last}")
    expect(main.get_by_role("complementary")).to_contain_text(f"Node {last[6:12]}")
    expect(main.locator(".node[aria-current]")).to_contain_text(last[6:12])
    expect(fail).to_be_in_viewport()
    press(page, "First")
    expect(main).to_contain_text("1–120 of 160")  # noqa: RUF001

    go(page, "pools/p?node=tvmps_abcdef")
    expect(main).to_contain_text("Node abcdef is not in this pool")


def test_a_search_finds_the_words_that_a_list_shows(scene, visit, page):
    rules = [
        {"match": {"pool": "slow"}, "duration": "PT1H"},
        {"match": {"pool": "bad"}, "exitCode": 1},
    ]
    mixed = scene(clock="manual", tasks="simulated", rules=rules)
    start = {"commandLine": "x", "waitForSuccess": True}
    for pool in ("slow", "bad"):
        mixed.add_pool(id=pool, targetDedicatedNodes=1, startTask=start)
    mixed.add_pool(targetDedicatedNodes=1, targetLowPriorityNodes=1)
    mixed.add_job("work", poolInfo={"poolId": "bad"})
    mixed.add_job(id="idle")
    mixed.server.advance("PT10M")
    mixed.add_fault("preempt", pool="p", count=1)
    main = visit(mixed)

    for route, words, items in (
        ("pools/p", "pre-empted ", ".node"),
        ("pools/slow", "in start task", ".node"),
        ("pools/bad", "start task failed", ".node"),
        ("pools", "NodesPreempted", ".pool"),
        ("jobs", "StartTaskFailed", "tr.job"),
        ("jobs/j", "waiting", "tbody tr"),
    ):
        go(page, f"{route}?search={words.replace(' ', '+')}")
        expect(main.locator(items)).to_contain_text(words.strip())
    main.get_by_role("searchbox").fill("running")
    expect(main).to_contain_text("Nothing matches")


@pytest.mark.parametrize("title", ["Start task", "Preparation task of job j"])
def test_a_failed_setup_shows_the_end_of_its_stderr_and_leads_to_all_of_it(scene, visit, title):
    live = scene()
    script = "echo begun; seq -f warning-%g 14 >&2; echo no such package >&2; exit 7"
    setup = {"commandLine": f"sh -c '{script}'", "waitForSuccess": True}
    is_start = title == "Start task"
    live.add_pool(targetDedicatedNodes=1, startTask=setup if is_start else None)
    live.add_job("true", jobPreparationTask=None if is_start else setup)
    live.server.wait_until(lambda: live.control("GET", "why").json["value"])
    main = visit(live)

    excerpt = main.get_by_role("region", name="The end of its stderr")
    expect(excerpt).to_contain_text("no such package")
    box, text = excerpt.bounding_box(), excerpt.locator("pre").bounding_box()
    assert text["y"] < box["y"]
    assert text["y"] + text["height"] == pytest.approx(box["y"] + box["height"], abs=1)

    main.get_by_role("link", name="Whole output").click()
    expect(main.get_by_role("heading", level=1)).to_have_text(title)
    expect(main.get_by_role("region", name="stdout")).to_have_text("begun")
    expect(main.get_by_role("region", name="stderr")).to_contain_text("warning-1\n")
