"""The log keeps up with the answers, and never holds the emulator up."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from support import Client
from support.workload import add_job, add_tasks, collections


def test_a_requests_line_is_written_before_its_answer(serve):
    server = serve()
    for number in range(200):
        method = "GET" if number % 2 else "DELETE"
        server.call(method, f"/jobs/j{number}")
        last = server.log().splitlines()[-1]
        pattern = rf"\d\d:\d\d:\d\d\.\d{{3}} info    {method} /jobs/j{number}\?\S+ -> 404 .*"
        assert re.fullmatch(pattern, last)


def test_no_line_is_lost_among_many_clients_or_at_the_end(serve):
    server = serve("--tasks", "simulated")

    def ask(name):
        client = Client(server.endpoint, server.account, server.key)
        for number in range(100):
            client.call("GET", f"/jobs/{name}{number}")
        client.close()

    with ThreadPoolExecutor() as clients:
        list(clients.map(ask, "abcd"))
    add_job(server, "j", "absent")
    add_tasks(server, "j", collections(300))
    server.stop()
    assert len(set(re.findall(r"GET /jobs/(\w+)", server.log()))) == 400
    assert len(set(re.findall(r"task j/(\w+)", server.log()))) == 300


def test_a_pipe_that_nobody_reads_costs_lines_and_says_how_many(program, tmp_path):
    command = [program, "serve", "--json", "--port", "0"]
    variables = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=variables, **pipes) as process:
        try:
            ready = json.loads(process.stdout.readline())
            client = Client(ready["endpoint"], ready["account"], ready["key"])
            for _ in range(500):
                assert client.call("GET", "/jobs?padding=" + "x" * 3000).status == 200
            taken = os.read(process.stderr.fileno(), 1 << 24).decode().splitlines()
            client.call("GET", "/pools")
            client.close()
            note = os.read(process.stderr.fileno(), 4096).decode()
        finally:
            process.terminate()
    assert f"({500 - len(taken)} lines were dropped, because nothing read them) GET /pools" in note
