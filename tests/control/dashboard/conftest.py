import os
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import go

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    assert path, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def link(program):
    def link_of(scene):
        return subprocess.check_output(
            [program, "dashboard", "--port", str(urlsplit(scene.server.endpoint).port)],
            env=os.environ | {"XDG_CONFIG_HOME": scene.server.config_home},
            text=True,
        ).strip()

    return link_of


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, breaks the policy, opens an alert or asks another host."""
    faults, origins = [], set()

    def on_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context() as context:
        page = context.new_page()
        page.on("console", on_console)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: origins.add(urlsplit(request.url).netloc))
        yield page
        assert faults == []
        assert origins == {urlsplit(page.url).netloc}


@pytest.fixture
def visit(page, link):
    """`visit(scene, route)` opens a view, and returns its `main` element."""

    def opened(scene, route=""):
        page.goto(link(scene))
        expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
        go(page, route)
        return page.get_by_role("main")

    return opened
