"""Real clients, run where they can reach nothing but the emulator."""

import os
import subprocess

import pytest

from support import offline


@pytest.fixture
def run_offline(program):
    """`run_offline(*command, flags=(), **variables)` runs `batchite exec`, which must succeed."""
    if not offline.prefix():
        pytest.skip("needs a network namespace, and `unshare -rn` is not allowed here")

    def run(*command, flags=(), **variables):
        result = subprocess.run(
            [*offline.prefix(), "timeout", "120", program, "exec", *flags, "--", *command],
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    return run
