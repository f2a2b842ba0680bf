"""What all views share: controls, updates, outages, the keyboard and the layout."""

import resource
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from support.browser import go, look_again, press


def test_the_controls_fail_a_node_advance_the_clock_and_reset(still, visit, page):
    still.add_pool(targetLowPriorityNodes=1)
    still.add_job("work")
    main = visit(still, "pools/p")
    main.get_by_role("link", name="Spot node").click()
    expect(main.get_by_role("link", name="j/t0")).to_be_visible()

    press(page, "Advance 1 min")
    expect(page.locator("time")).to_contain_text("00:01:00")
    press(page, "Pre-empt")
    expect(main).to_contain_text("NodesPreempted")
    assert (still.node_states, still.now) == (["preempted"], "2030-01-01T00:01:00Z")
    press(page, "Make unusable")
    expect(page.get_by_role("status")).to_contain_text("is already out of use")
    press(page, "Advance 5 min")
    expect(page.locator("time")).to_contain_text("00:06:00")
    assert still.node_states == ["running"]
    press(page, "Make unusable")
    expect(main).to_contain_text("NodesUnusable")

    go(page, "timeline")
    expect(main.get_by_role("link", name="j/t0, requeued, from 00:00:00 for 1 min")).to_be_visible()

    press(page, "Reset")
    press(page, "Cancel")
    assert still.pool["id"] == "p"
    press(page, "Reset")
    press(page, "Reset everything")
    expect(main).to_contain_text("No pools yet")
    assert still.pool["code"] == "PoolNotFound"


def test_it_works_by_keyboard_and_keeps_the_focus_through_updates(still, visit, page):
    still.add_pool(targetDedicatedNodes=2)
    main = visit(still)
    nodes = main.get_by_role("link", name="Node ")

    def tab_to(target):
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("it => it === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    tab_to(nodes.first)
    page.keyboard.press("ArrowRight")
    still.add_job("work", "work")
    look_again(page)
    expect(main).to_contain_text("2 running")
    expect(nodes.last).to_be_focused()
    page.keyboard.press("Enter")
    expect(main).to_be_focused()
    tab_to(main.get_by_role("button", name="Make unusable"))
    page.keyboard.press("Enter")
    expect(main).to_contain_text("NodesUnusable")


def test_the_focus_stays_with_its_item_when_a_list_shifts(still, visit, page):
    still.add_pool(id="m", targetDedicatedNodes=1)
    still.add_job("work", id="j", poolInfo={"poolId": "m"})
    main = visit(still)
    lists = [
        ("jobs/j", "t0", "/jobs/j/tasks", {"id": "a", "commandLine": "work"}),
        ("requests", "POST /pools", "/jobs/j/tasks", {"id": "b", "commandLine": "work"}),
        ("jobs", "j", "/jobs", {"id": "k", "poolInfo": {"poolId": "m"}}),
    ]
    for route, name, path, body in lists:
        go(page, route)
        item = main.get_by_role("link", name=name, exact=True)
        item.focus()
        rows = main.get_by_role("row").count()
        still.post(path, body)
        look_again(page)
        expect(main.get_by_role("row")).to_have_count(rows + 1)
        expect(item).to_be_focused()

    # The focused row itself moves, since a job with work left overtakes an older one.
    main.get_by_role("link", name="k", exact=True).focus()
    still.post("/jobs/k/tasks", {"id": "t", "commandLine": "work"})
    look_again(page)
    expect(main.get_by_role("link").first).to_have_text("k")
    expect(main.get_by_role("link").first).to_be_focused()


def test_every_view_fits_a_narrow_window(still, visit, page):
    long = "x" * 64
    still.add_pool(id=long, targetDedicatedNodes=3)
    still.post("/jobs", {"id": long, "poolInfo": {"poolId": long}})
    still.post(f"/jobs/{long}/tasks", {"id": long, "commandLine": long * 9})
    still.post(f"/jobs/{long}/tasks", {"id": "big", "commandLine": "x", "requiredSlots": 2})
    still.server.advance("PT10M")
    page.set_viewport_size({"width": 360, "height": 700})
    main = visit(still)
    views = {
        "": "Needs attention",
        "pools": "Active jobs",
        f"pools/{long}": "The pool's JSON",
        "jobs": "1 job",
        f"jobs/{long}": "The job's JSON",
        f"jobs/{long}/{long}": "stdout.txt",
        "timeline": "requeued, retried or deleted",
        "scaling": "It asks for 2 dedicated",
        "requests": "newest first",
        "requests/1": "Passwords and keys are hidden",
    }

    for route, text in views.items():
        go(page, route)
        expect(main).to_contain_text(text)
        overflowing = page.locator("html, .card").evaluate_all(
            "all => all.filter(it => it.scrollWidth > it.clientWidth).map(it => it.innerText)"
        )
        assert overflowing == [], route


def test_it_asks_nothing_while_hidden_and_says_when_the_emulator_has_gone(still, visit, page):
    main = visit(still, "jobs")
    expect(main).to_contain_text("No jobs yet")
    page.evaluate("""() => {
        const original = fetch;
        window.asked = 0;
        window.fetch = (url, init) => ((asked += url.endsWith("/totals")), original(url, init));
        window.hide = (value) => {
            Object.defineProperty(document, "hidden", {value, configurable: true});
            document.dispatchEvent(new Event("visibilitychange"));
        };
        hide(true);
    }""")

    page.evaluate("dispatchEvent(new Event('reload'))")
    assert page.evaluate("asked") == 0

    still.server.stop()
    page.evaluate("hide(false)")
    expect(page.get_by_role("alert")).to_contain_text("The emulator is not answering")
    expect(main).to_contain_text("No jobs yet")
    go(page, "pools")
    expect(main).to_be_empty()


def test_it_says_when_the_emulator_is_suspended_and_recovers(still, visit, page):
    visit(still)
    with still.server.paused():
        look_again(page)
        expect(page.get_by_role("alert")).to_contain_text("The emulator is not answering")
        expect(page.get_by_role("button", name="No answer")).to_be_visible()

    expect(page.get_by_role("button", name="Live")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_paused_page_stands_still_but_follows_a_restart(still, serve, visit, page):
    still.add_job()
    main = visit(still, "jobs")
    press(page, "Live")
    expect(page.get_by_text("This page is paused")).to_be_visible()
    still.add_job(id="later")
    with page.expect_response("**/totals"):
        look_again(page)

    still.server.stop()
    look_again(page)
    expect(page.get_by_role("alert")).to_contain_text("The emulator is not answering")
    expect(main).to_contain_text("1 job")

    serve("--port", str(urlsplit(still.server.endpoint).port), "--key", still.server.key)
    expect(page.get_by_role("status")).to_contain_text("restarted")
    expect(main).to_contain_text("No jobs yet")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_role("button", name="Paused")).to_be_visible()


def test_pausing_holds_back_an_update_that_is_under_way(still, visit, page):
    still.add_job()
    main = visit(still, "jobs")
    page.evaluate("""() => {
        const original = fetch;
        const released = new Promise((resolve) => (window.release = resolve));
        window.fetch = async (url, init) => {
            if (url.includes("/jobs")) (window.held = true), await released;
            return original(url, init);
        };
    }""")
    page.wait_for_function("() => window.held")
    page.get_by_title("Pause or resume").click()
    still.add_job(id="later")

    # The next update begins only when the held one has ended.
    with page.expect_request("**/totals"):
        page.evaluate("release()")
    assert main.get_by_role("heading", level=2).inner_text() == "1 job"


def test_a_full_disk_is_announced_even_on_a_paused_page(scene, visit, page, tmp_path):
    kept = scene(data=str(tmp_path / "data"), logLevel="off")
    visit(kept)
    press(page, "Live")
    resource.prlimit(kept.server.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    assert kept.server.call("POST", "/jobs", {"id": "j", "poolInfo": {"poolId": "p"}}).status >= 500
    look_again(page)
    expect(page.get_by_role("alert")).to_contain_text("until the state can be saved again")
