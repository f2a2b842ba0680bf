"""Runs a task with nothing installed but batchite."""

import batchite

with batchite.Emulator(config="batchite.json") as emulator:
    emulator.send("POST", "/jobs/j/tasks", {"id": "t", "commandLine": "echo Hello"})
    emulator.wait_until_at_rest()
    print(emulator.now().tzinfo, emulator.send("GET", "/jobs/j/tasks/t/files/stdout.txt").text)
