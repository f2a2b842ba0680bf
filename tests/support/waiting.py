"""Waiting on a condition, so that no test sleeps for a guessed time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], timeout: float = 30) -> T:
    """Returns the condition's first true value. The timeout only guards against a hang."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition is still {value!r} after {timeout} s")
        time.sleep(0.01)
    return value
