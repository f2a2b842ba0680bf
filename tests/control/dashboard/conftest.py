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
def tab():
    """One for all tests, since a new one costs more than most of them do."""
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS).new_page()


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
def page(tab):
    """Fails the test if a script throws, opens an alert, or breaks the content security policy,
    as by asking another host."""
    faults = []

    def on_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    listeners = {
        "console": on_console,
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1100, "height": 600})
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    # A later emulator may get the same port, and so the same storage.
    tab.evaluate("if (location.host) localStorage.clear(), sessionStorage.clear()")
    tab.goto("about:blank")
    assert faults == []


@pytest.fixture
def visit(page, link):
    """`visit(scene, route)` opens a view, and returns its `main` element."""

    def opened(scene, route=""):
        page.goto(link(scene))
        expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
        if route:
            go(page, route)
        return page.get_by_role("main")

    return opened
