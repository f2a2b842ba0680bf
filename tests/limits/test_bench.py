"""The benchmarks still run. At this size their figures mean nothing."""

import subprocess
import sys
from pathlib import Path


def test_rows_are_chosen_by_name_and_printed_as_a_table(program):
    trial = ["--program", program, "--scale", "0.01", "--rounds", "1"]
    command = [sys.executable, "-m", "bench", "real", "kept", "million", "files", "chain", *trial]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    rows = [line.split(" | ") for line in done.stdout.splitlines()[2:]]
    assert [len(row) for row in rows] == [6] * 7, done.stderr
    assert rows[0][0] == "| 20 real `/bin/true` tasks"
    assert done.returncode == any("missed" in row[4] for row in rows)
