"""The list of requests, and their bodies."""

import json

from playwright.sync_api import expect

from support.browser import MARKUP, go


def test_a_collection_with_a_refused_task_is_an_error(still, visit, page):
    still.add_job("work")
    for ids in (["new", "t0"], ["fine"]):
        tasks = [{"id": task, "commandLine": "x"} for task in ids]
        still.post("/jobs/j/addtaskcollection", {"value": tasks})
    main = visit(still, "requests?only=errors")
    rows = main.locator("tbody tr")

    expect(rows).to_contain_text("200 with errorsPOST /jobs/j/addtaskcollectiontask t0: TaskExists")
    go(page, "requests?search=post /jobs/j/add")
    expect(rows).to_have_count(2)
    main.get_by_role("searchbox").fill("taskexists")
    expect(rows).to_have_count(1)
    assert still.control("GET", "requests/latest?search=200%20with%20errors").json["total"] == 1


def test_it_says_when_the_log_has_lost_requests(still, visit):
    for _ in range(34):
        assert still.server.call("POST", "/jobs", b"x" * 1_000_000).status == 400

    expect(visit(still, "requests")).to_contain_text("has lost its oldest 1 request.")
    still.control("POST", "reset")
    assert still.control("GET", "requests/latest").json["missed"] == 0


def test_a_body_is_shown_as_it_was_sent(still, visit, page):
    number = b'{"id":"j","priority":9223372036854775807,"metadata":[ ],"x":{"y":"a,\\"b:"}}'
    malformed = f'{{"id": "{MARKUP}",, "password": "hunter2"}}'
    for body in (number, malformed.encode()):
        assert still.server.call("POST", "/jobs", body).status == 400
    main = visit(still, "requests/1")

    assert main.get_by_role("region", name="JSON").inner_text().splitlines() == [
        "{",
        '  "id": "j",',
        '  "priority": 9223372036854775807,',
        '  "metadata": [],',
        '  "x": {',
        '    "y": "a,\\"b:"',
        "  }",
        "}",
    ]
    go(page, "requests/2")
    expect(main).to_contain_text("not valid JSON")
    expect(main.get_by_role("region", name="Body")).to_have_text(f'{{"id": "{MARKUP}",, "password')
    expect(main).to_contain_text("The other 13 bytes may hold a secret")


def test_a_malformed_body_gives_away_no_secret(still):
    shown_of = {
        b'{"value": [{"id": "t",}]}': '{"value": [{"id": "t",}]}',
        b'{"password": "hunter2': '{"password',
        b"{'sasKey': 'hunter2'}": "{'sasKey",
        b'[{"value": "hunter2", "name": "DB_PASSWORD"': '[{"value',
        b'{"url": "x?sig=hunter2"': '{"url": "x?sig=(hidden)"',
        b'{"url": "x?sig\\u003dhunter2"': '{"url": "',
        b'{"pass\\u0077ord": "hunter2"': '{"',
        '{"password": "hunter2"}'.encode("utf-16-le"): "",
        b"\xff" + b"[" * 100: "\ufffd" + "[" * 100,
    }
    for number, (body, shown) in enumerate(shown_of.items(), 1):
        assert still.server.call("POST", "/jobs", body).status == 400
        entry = still.control("GET", f"requests/entry/{number}")
        assert entry.json["body"] == shown
        assert b"hunter2" not in entry.content


def test_a_secret_is_hidden_in_capitalised_members_and_in_a_body_encoded_twice(still):
    variables = [
        {"Name": "DB_PASSWORD", "Value": "hunter2"},
        {"Name": "plain", "name": "API_TOKEN", "value": "hunter2"},
    ]
    still.add_job(commonEnvironmentSettings=variables)
    twice = json.dumps(json.dumps({"password": "hunter2"})).encode()
    assert still.server.call("POST", "/pools", twice).status == 400

    for path in ("requests", "requests/entry/1", "requests/entry/2"):
        shown = still.control("GET", path).content
        assert b"(hidden)" in shown
        assert b"hunter2" not in shown


def test_a_secret_is_not_shown_in_a_member_that_is_given_twice(still):
    still.server.call("POST", "/pools", b'{"a": {"password": "hunter2"}, "a": 1}')

    assert b"hunter2" not in still.control("GET", "requests").content
