"""What a reader of the dashboard does."""

from playwright.sync_api import Locator, Page

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def go(page: Page, route: str) -> None:
    page.goto(f"{page.url.partition('#')[0]}#/{route}")


def press(within: Page | Locator, name: str) -> None:
    within.get_by_role("button", name=name, exact=True).click()


def look_again(page: Page) -> None:
    """Comes back to the tab, which saves the wait for the page's next update."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
