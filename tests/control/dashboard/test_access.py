"""The token, and what it does not open."""

from playwright.sync_api import expect


def test_the_token_is_not_the_key_and_cannot_run_anything(still, link):
    token = link(still).partition("#token=")[2]
    send, bearer = still.server.send, {"Authorization": f"Bearer {token}"}

    assert token not in (still.server.key, still.server.env["IDENTITY_HEADER"])
    assert send("GET", "/_batchite/totals", headers=bearer).status == 200
    assert send("GET", "/_batchite/totals").status == 403
    assert send("GET", "/_batchite/totals", headers={"Authorization": "Bearer x"}).status == 403
    assert send("PUT", "/_batchite/rules", b"[]", bearer).status == 403
    assert send("POST", "/_batchite/batch/jobs?api-version=2025-06-01", b"{}", bearer).status == 403
    assert send("GET", "/jobs?api-version=2025-06-01", headers=bearer).status == 401
    index = send("GET", "/_batchite/dashboard/")
    assert index.headers["Content-Security-Policy"].startswith("default-src 'none'; ")
    assert "unsafe" not in index.headers["Content-Security-Policy"]
    assert send("GET", "/_batchite/dashboard/files.cmake").status == 404


def test_the_token_does_not_read_the_key_from_a_job(still, link):
    bearer = {"Authorization": "Bearer " + link(still).partition("#token=")[2]}
    secrets = {"KEY": still.server.key, "IDENTITY": still.server.env["IDENTITY_HEADER"]}
    still.add_job(commonEnvironmentSettings=[{"name": n, "value": v} for n, v in secrets.items()])

    for path in ("batch/jobs/j?api-version=2025-06-01", "requests/entry/1"):
        shown = still.server.send("GET", f"/_batchite/{path}", headers=bearer).content.decode()
        assert shown.count("(hidden)") == 2
        assert not any(secret in shown for secret in secrets.values())
    assert still.get("/jobs/j")["commonEnvironmentSettings"][0]["value"] == still.server.key


def test_it_asks_for_its_link_and_then_hides_the_token(still, link, page):
    page.goto(f"{still.server.endpoint}/_batchite/dashboard")
    expect(page.get_by_text("This page needs its link")).to_be_visible()

    page.goto(link(still))
    expect(page.get_by_text("No pools yet")).to_be_visible()
    assert "token" not in page.url

    page.reload()
    expect(page.get_by_text("No jobs yet")).to_be_visible()
    # Looking leaves no trace.
    assert still.control("GET", "requests").json["value"] == []
    assert "/_batchite/" not in still.server.log()
