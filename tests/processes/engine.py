"""A stand-in for `docker` and `podman` that records its calls in the folder of its program."""

import json
import os
import sys
from pathlib import Path

folder = Path(sys.argv[0]).parent
arguments = sys.argv[1:]
verb = arguments[0]
variables = Path("/dev/stdin").read_text() if "--env-file" in arguments else ""
call = {"arguments": arguments, "variables": variables, "environment": dict(os.environ)}
with (folder / "calls.jsonl").open("a") as calls:
    calls.write(json.dumps(call) + "\n")

if (folder / "down").exists():
    sys.exit("Cannot connect to the daemon")
if verb == "image" and arguments[-1] != "present":
    sys.exit("No such image")
if verb == "pull" and arguments[-1] == "no-such-image":
    sys.exit("pull access denied")
if verb == "create":
    if "--bogus" in arguments:
        sys.exit("unknown flag: --bogus")
    name, _, *command = arguments[len(arguments) - arguments[::-1].index("--name") :]
    (folder / name).write_text(json.dumps(command or ["/bin/true"]))
    print("WARNING: something\nc0ffee")
if verb == "start":
    command = json.loads((folder / arguments[-1]).read_text())
    os.execv(command[0], command)
if verb == "rm":
    (folder / arguments[-1]).unlink()
