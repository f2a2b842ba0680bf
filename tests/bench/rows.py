"""The measurements. docs/reference/performance.md gives the method of each."""

import itertools
import json
import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bench import tools
from bench.figures import Figure, duration, number
from bench.rig import Readings, Rig, combined
from support import Server
from support.workload import (
    add_job,
    add_pool,
    add_tasks,
    collections,
    pages,
    post,
    resident_mib,
    task_counts,
    wait_for_job,
)

now = time.perf_counter
ONE_TASK = "/jobs/j/tasks/t0"


def start(rig: Rig) -> list[Figure]:
    def one_start() -> Readings:
        began = now()
        with rig.emulator() as server:
            assert server.call("GET", "/jobs").status == 200
            return now() - began, resident_mib(server.process.pid)

    def batchite() -> Readings:
        # One start is too short to stand for a turn.
        return combined(one_start() for _ in range(11))

    def azurite() -> Readings:
        began = now()
        with tools.azurite(rig.new_folder()) as (process, client):
            client.send("GET", "/devstoreaccount1?comp=list")
            return now() - began, resident_mib(process)

    def in_process() -> Readings:
        return (rig.run_program("lifetime", r": ([\d.]+) ms")[0] / 1000,)

    def fixture() -> Readings:
        script = Path(__file__).with_name("fixture_life.py")
        output = subprocess.check_output([rig.python, script, str(rig.sized(100))], text=True)
        return (float(output.split()[-1]),)

    sides = rig.in_turns(batchite, in_process, fixture, azurite)
    (seconds, memory), (lifetime,), (fixture_life,), (their_seconds, their_memory) = sides
    return [
        Figure(
            "Start to first answer",
            duration(seconds),
            f"Azurite: {duration(their_seconds)}",
            their_seconds / seconds,
            must=130,
            aim=250,
        ),
        Figure(
            "Create, ask and destroy one in-process",
            duration(lifetime),
            f"Azurite's start: {duration(their_seconds)}",
            their_seconds / lifetime,
            must=500,
        ),
        Figure(
            "A pytest fixture's whole life with `batch_env`",
            duration(fixture_life),
            f"Azurite's start: {duration(their_seconds)}",
            their_seconds / fixture_life,
            must=150,
            aim=500,
        ),
        Figure(
            "Idle memory",
            f"{number(memory)} MiB",
            f"Azurite: {number(their_memory)} MiB",
            memory / their_memory,
            must=0.09,
            aim=0.05,
            less_is_better=True,
        ),
    ]


def get(rig: Rig) -> list[Figure]:
    def rate(server: Server, endpoint: str | None = None) -> Callable[[], Readings]:
        return lambda: (tools.wrk(server, ONE_TASK, rig.sized(3), endpoint).rate,)

    with rig.emulator() as quiet, rig.emulator(logLevel="info") as logging:
        for server in (quiet, logging):
            add_pool(server, "p", 1)
            add_job(server, "j", "p")
            add_tasks(server, "j", collections(1))
            wait_for_job(server, "j")
        answer = quiet.call("GET", ONE_TASK, version="2025-06-01")
        with tools.nginx(rig.new_folder(), answer) as nginx:
            sides = rig.in_turns(rate(quiet), rate(logging), rate(quiet, nginx))
    (ours,), (logged,), (theirs,) = sides
    baseline = f"nginx: {number(theirs)}/s"
    plain = f"Signed GET of one task, {len(answer.content):,} bytes"
    with_log = "The same at `serve`'s default log level, into a file"
    return [
        Figure(plain, f"{number(ours)}/s", baseline, ours / theirs, must=0.6, aim=0.8),
        Figure(with_log, f"{number(logged)}/s", baseline, logged / theirs, must=0.5, aim=0.7),
    ]


def time_real_tasks(rig: Rig, count: int, command: str, **options: str) -> Readings:
    bodies = collections(count, lambda number: f'{{"id":"t{number}","commandLine":"{command}"}}')
    with rig.emulator(nodes="machine", **options) as server:
        add_pool(server, "p", 2)
        add_job(server, "j", "p")
        began = now()
        add_tasks(server, "j", bodies)
        wait_for_job(server, "j")
        seconds = now() - began
        assert task_counts(server, "j")["succeeded"] == count
        return (seconds,)


def real(rig: Rig) -> list[Figure]:
    count = rig.sized(2000)
    (ours,), (theirs,) = rig.in_turns(
        lambda: time_real_tasks(rig, count, "/bin/true"), lambda: (tools.xargs(count),)
    )
    measure = f"{count:,} real `/bin/true` tasks"
    baseline = f"`xargs -P2 -n1`: {duration(theirs)}"
    return [Figure(measure, duration(ours), baseline, theirs / ours, must=0.8, aim=1)]


def kept(rig: Rig) -> list[Figure]:
    count = rig.sized(500)
    (ours,), (theirs,) = rig.in_turns(
        lambda: time_real_tasks(rig, count, "/bin/echo done", data=str(rig.new_folder() / "data")),
        lambda: (tools.xargs_with_sync(rig.new_folder(), count),),
    )
    measure = f"{count:,} real tasks with `--data`, their output flushed"
    baseline = f"`xargs` and `sync`: {duration(theirs)}"
    return [Figure(measure, duration(ours), baseline, theirs / ours, must=0.4, aim=0.8)]


def node(rig: Rig) -> list[Figure]:
    def first_task(level: str) -> Readings:
        user = {"autoUser": {"elevationLevel": level}}
        with rig.emulator(nodes="machine") as server:
            add_pool(server, "p", 1)
            add_job(server, "j", "p")
            began = now()
            post(server, "/jobs/j/tasks", {"id": "t", "commandLine": "true", "userIdentity": user})
            wait_for_job(server, "j")
            seconds = now() - began
            assert task_counts(server, "j")["succeeded"] == 1
            return (seconds,)

    with tools.podman(rig.new_folder()) as run:
        (plain,), (admin,), (theirs,) = rig.in_turns(
            lambda: first_task("nonadmin"), lambda: first_task("admin"), lambda: (run(),)
        )
    baseline = f"`podman run --rm`: {duration(theirs)}"
    return [
        Figure("A new node's first task", duration(plain), baseline, theirs / plain, must=5),
        Figure("Its first `admin` task", duration(admin), baseline, theirs / admin, must=1),
    ]


def cost_per_task(
    measure: str,
    count: int,
    seconds: float,
    tenth_seconds: float,
    must: float = 1.5,
    aim: float = 1.1,
) -> Figure:
    cost, tenth_cost = seconds / count, tenth_seconds / (count / 10)
    return Figure(
        measure,
        f"{duration(cost)} a task",
        f"A tenth: {duration(tenth_cost)} a task",
        cost / tenth_cost,
        must=must,
        aim=aim,
        less_is_better=True,
    )


def mean_of(count: int, run: Callable[[ExitStack], Readings]) -> Readings:
    """The emulators that the runs put on the stack last until the end.

    So ten runs of a tenth take as long and as much new memory as one of the whole. On a virtual
    machine, memory that was freed a moment ago is much cheaper than new memory.
    """
    with ExitStack() as alive:
        return combined((run(alive) for _ in range(count)), statistics.mean)


def advance_in_steps(server: Server) -> None:
    """By 100 seconds. At one go, it could time out on a busy machine."""
    for _ in range(10):
        server.advance("PT10S")


def million(rig: Rig) -> list[Figure]:
    def side(nodes: int, runs: int) -> Callable[[], Readings]:
        count = 100 * nodes
        bodies = collections(count)
        rules = [{"match": {"task": "*0"}, "exitCode": 1}]

        def run(alive: ExitStack) -> Readings:
            server = alive.enter_context(
                rig.emulator(clock="manual", tasks="simulated", rules=rules)
            )
            add_pool(server, "p", nodes)
            add_job(server, "j", "p")
            began = now()
            add_tasks(server, "j", bodies)
            advance_in_steps(server)
            finished = now()
            failed = pages(server, "/jobs/j/tasks?$filter=executionInfo/exitCode ne 0")
            assert sum(page.count(b'"eTag"') for page in failed) == count / 10
            listed = now()
            assert task_counts(server, "j")["completed"] == count
            memory = resident_mib(server.process.pid, peak=True)
            return finished - began, listed - finished, memory

        return lambda: mean_of(runs, run)

    nodes = 10 * rig.sized(1000)
    count = 100 * nodes
    (work, listing, memory), tenth = rig.in_turns(side(nodes, 1), side(nodes // 10, 10), rounds=3)
    measure = f"{count:,} simulated tasks on {nodes:,} nodes"
    return [
        cost_per_task(measure, count, work, tenth[0], must=1.25, aim=1.05),
        Figure(
            "Their peak memory",
            f"{number(memory * 2**20 / count)} bytes a task",
            "",
            memory,
            must=500,
            aim=300,
            unit=" MiB",
            less_is_better=True,
        ),
        cost_per_task("Listing them with a filter", count, listing, tenth[1]),
    ]


def files(rig: Rig) -> list[Figure]:
    def task(number: int) -> str:
        container = "https://example.blob.core.windows.net/frames"
        source = {"httpUrl": f"{container}/in/{number}.dat", "filePath": f"{number}.dat"}
        result = {
            "filePattern": f"{number}.out",
            "destination": {"container": {"containerUrl": container, "path": f"out/{number}.out"}},
            "uploadOptions": {"uploadCondition": "taskSuccess"},
        }
        own = {"resourceFiles": [source], "outputFiles": [result]}
        return json.dumps({"id": f"t{number}", "commandLine": f"render {number}.dat"} | own)

    def run() -> Readings:
        with rig.emulator(clock="manual", tasks="simulated") as server:
            add_pool(server, "p", nodes)
            add_job(server, "j", "p")
            add_tasks(server, "j", bodies)
            advance_in_steps(server)
            assert task_counts(server, "j")["succeeded"] == count
            return (resident_mib(server.process.pid, peak=True),)

    nodes = 10 * rig.sized(1000)
    count = 100 * nodes
    bodies = collections(count, task)
    (memory,) = run()
    return [
        Figure(
            f"Peak memory of {count:,} tasks, each with its own input and output file",
            f"{number(memory)} MiB",
            "",
            memory * 2**20 / count,
            must=1200,
            aim=700,
            unit=" bytes a task",
            less_is_better=True,
        )
    ]


def chain(rig: Rig) -> list[Figure]:
    def link(number: int) -> str:
        depends = f',"dependsOn":{{"taskIds":["t{number - 1}"]}}' if number else ""
        return f'{{"id":"t{number}","commandLine":"/bin/true"{depends}}}'

    def run(count: int) -> Readings:
        bodies = collections(count, link)
        with rig.emulator(clock="manual", tasks="simulated") as server:
            add_pool(server, "p", 1)
            add_job(server, "j", "p", usesTaskDependencies=True)
            began = now()
            add_tasks(server, "j", bodies)
            server.advance(f"PT{count}S")
            seconds = now() - began
            assert task_counts(server, "j")["succeeded"] == count
            return (seconds,)

    count = 10 * rig.sized(10_000)
    (ours,), (tenth,) = rig.in_turns(lambda: run(count), lambda: run(count // 10))
    return [cost_per_task(f"A chain of {count:,} dependent tasks", count, ours, tenth)]


def data(rig: Rig) -> list[Figure]:
    def figure(clients: int) -> Figure:
        pattern = r"(\d+) tasks/s.*\((\d+)/s\)"
        ((ours, theirs),) = rig.in_turns(lambda: rig.run_program("store", pattern, str(clients)))
        return Figure(
            f"Add-collection with `--data`, {clients} at a time",
            f"{number(ours)} tasks/s",
            f"SQLite: {number(theirs)} rows/s",
            ours / theirs,
            must=0.6,
            aim=0.8,
        )

    return [figure(1), figure(4)]


def latency(rig: Rig) -> list[Figure]:
    seconds = rig.sized(2)
    lists = ["/jobs/j/tasks", "/jobs/j/tasks?$filter=state eq 'running'"]
    launches = collections(5000 * seconds)
    job_names = (f"launch{number}" for number in itertools.count())
    with rig.emulator() as server:
        add_pool(server, "p", 2)
        add_job(server, "j", "absent")
        add_tasks(server, "j", collections(rig.sized(100_000)))

        def idle() -> Readings:
            return (tools.wrk(server, ONE_TASK, seconds).p99,)

        def busy() -> Readings:
            job = next(job_names)
            add_job(server, job, "p")
            add_tasks(server, job, launches)
            with ExitStack() as others:
                commands = (tools.wrk_command(server, path, 1, 60) for path in lists)
                listers = [others.enter_context(tools.running(each)) for each in commands]
                readings = idle()
                for lister in listers:
                    lister.send_signal(signal.SIGINT)
                    assert tools.read_wrk(lister.communicate()[0]).rate > 0
            assert task_counts(server, job)["active"] > 0, "the launches ended too soon"
            assert server.call("POST", f"/jobs/{job}/terminate").status == 202
            wait_for_job(server, job)
            return readings

        (theirs,), (ours,) = rig.in_turns(idle, busy)
    return [
        Figure(
            "99th-percentile GET while tasks launch and others list",
            duration(ours),
            f"Idle: {duration(theirs)}",
            ours / theirs,
            must=6,
            aim=3,
            less_is_better=True,
        )
    ]


def simulate(rig: Rig) -> list[Figure]:
    ((speed,),) = rig.in_turns(lambda: rig.run_program("simulate", r"(\d+) times real time"))
    measure = "`batchite simulate`: a week, 100,000 tasks"
    return [Figure(measure, f"{duration(86400 / speed)} a day", "Real time", speed, must=300_000)]


ROWS: dict[str, Callable[[Rig], list[Figure]]] = {
    row.__name__: row
    for row in (start, get, real, kept, node, million, files, chain, data, latency, simulate)
}
