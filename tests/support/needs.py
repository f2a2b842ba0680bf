"""Skipping a test whose tool is missing."""

import os
import shutil
import subprocess

import pytest


def need(*tools: str) -> None:
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"needs {' and '.join(missing)}")


def need_root() -> None:
    if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
        pytest.skip("needs a root who may mount")
