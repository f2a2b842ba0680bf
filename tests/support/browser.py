"""What a reader of the dashboard does."""

from playwright.sync_api import Locator, Page

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def go(page: Page, route: str) -> None:
    """Opens a view, and waits until the one before it has gone."""
    address, _, before = page.url.partition("#/")
    main = page.get_by_role("main").element_handle()
    page.goto(f"{address}#/{route}")
    if before.partition("?")[0] != route.partition("?")[0]:
        page.wait_for_function("main => !main.isConnected", arg=main)


def press(within: Page | Locator, name: str) -> None:
    within.get_by_role("button", name=name, exact=True).click()


def look_again(page: Page) -> None:
    """Comes back to the tab, which saves the wait for the page's next update."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
