"""The program behind `./dev demo`."""

import json
import os
import pty
import re
import subprocess
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest

# The known value of the prime-counting function.
ANSWER = "There are 664,579 primes up to 10,000,000."


@pytest.fixture
def demo(program):
    return program.with_name("demo")


def test_prints_plain_lines_to_a_pipe_and_leaves_no_file(demo, tmp_path):
    result = subprocess.run(
        demo, env=os.environ | {"TMPDIR": tmp_path}, capture_output=True, text=True, timeout=120
    )

    assert (result.returncode, result.stderr) == (0, "")
    story = [
        "The pool scaled from 0 to 4 nodes",
        "part-07 failed, so Batch retries it",
        "20 of 20 tasks are done",
        "The pool scaled from 4 to 0 nodes",
        "attempt 2",
        ANSWER,
    ]
    assert sorted(story, key=result.stdout.index) == story
    assert "\x1b" not in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_redraws_a_board_in_a_terminal(demo):
    screen, terminal = pty.openpty()
    written = b""
    with subprocess.Popen(
        demo, env=os.environ | {"TERM": "xterm"}, stdin=subprocess.DEVNULL, stdout=terminal
    ) as process:
        os.close(terminal)
        # Reading fails once the other side has closed.
        with suppress(OSError):
            while chunk := os.read(screen, 65536):
                written += chunk
    os.close(screen)

    assert process.returncode == 0
    text = written.decode()
    assert "● running" in text
    assert "\x1b[J" in text
    assert ANSWER in text


def test_offers_a_lively_dashboard_to_someone_at_the_keyboard(demo):
    screen, terminal = pty.openpty()

    def read_until(ending):
        written = b""
        while ending not in written:
            written += os.read(screen, 65536)
        return written.decode()

    with subprocess.Popen(demo, stdin=terminal, stdout=terminal) as process:
        os.close(terminal)
        try:
            read_until(b"[Y/n]")
            os.write(screen, b"\n")
            host, token = re.search(r"//(.*?)/\S*#token=(\S+)", read_until(b"to stop")).groups()
            with closing(HTTPConnection(host, timeout=60)) as connection:
                connection.request(
                    "GET", "/_batchite/why", None, {"Authorization": f"Bearer {token}"}
                )
                stuck = {why["code"] for why in json.load(connection.getresponse())["value"]}
            os.write(screen, b"\n")
            assert process.wait(timeout=60) == 0
        finally:
            process.kill()
            os.close(screen)

    assert stuck >= {"StartTaskFailed", "QuotaReached"}
