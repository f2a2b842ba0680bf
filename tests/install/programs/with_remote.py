"""Starts `batchite serve` and runs a command that uses it, so that both can be kept offline.

Arguments: the program, a folder, the emulator's options in JSON, and the command.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import Server
from support.mapped_port import remote_variables

program, folder, options, *command = sys.argv[1:]
server = Server(Path(program), Path(folder), config=json.loads(options))
try:
    with remote_variables(server) as remote:
        subprocess.run(command, env=os.environ | remote)
finally:
    server.stop()
