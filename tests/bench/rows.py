"""The measurements. docs/reference/performance.md gives the method of each."""

import itertools
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack

from bench import tools
from bench.figures import Figure, duration, number
from bench.rig import Readings, Rig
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
    def batchite() -> Readings:
        began = now()
        with rig.emulator() as server:
            assert server.call("GET", "/jobs").status == 200
            return now() - began, resident_mib(server.process.pid)

    def azurite() -> Readings:
        began = now()
        with tools.azurite(rig.new_folder()) as (process, client):
            client.send("GET", "/devstoreaccount1?comp=list")
            return now() - began, resident_mib(process)

    def in_process() -> Readings:
        return (rig.run_program("lifetime", r": ([\d.]+) ms")[0][0] / 1000,)

    sides = rig.in_turns(batchite, in_process, azurite)
    (seconds, memory), (lifetime,), (their_seconds, their_memory) = sides
    return [
        Figure(
            "Start to first answer",
            duration(seconds),
            f"Azurite: {duration(their_seconds)}",
            their_seconds / seconds,
            must=50,
            aim=200,
        ),
        Figure(
            "Create, ask and destroy one in-process",
            duration(lifetime),
            f"Azurite's start: {duration(their_seconds)}",
            their_seconds / lifetime,
            must=500,
        ),
        Figure(
            "Idle memory",
            f"{number(memory)} MiB",
            f"Azurite: {number(their_memory)} MiB",
            memory / their_memory,
            must=0.2,
            aim=0.1,
            less_is_better=True,
        ),
    ]


def get(rig: Rig) -> list[Figure]:
    seconds = rig.sized(3)
    with rig.emulator() as server:
        add_pool(server, "p", 1)
        add_job(server, "j", "p")
        add_tasks(server, "j", collections(1))
        wait_for_job(server, "j")
        answer = server.call("GET", ONE_TASK, version="2025-06-01")
        with tools.nginx(rig.new_folder(), answer) as nginx:
            (ours,), (theirs,) = rig.in_turns(
                lambda: (tools.wrk(server, ONE_TASK, seconds).rate,),
                lambda: (tools.wrk(server, ONE_TASK, seconds, nginx).rate,),
            )
    measure = f"Signed GET of one task, {len(answer.content):,} bytes"
    baseline = f"nginx: {number(theirs)}/s"
    return [Figure(measure, f"{number(ours)}/s", baseline, ours / theirs, must=0.4, aim=0.8)]


def real(rig: Rig) -> list[Figure]:
    count = rig.sized(2000)
    bodies = collections(count)

    def batchite() -> Readings:
        with rig.emulator(nodes="machine") as server:
            add_pool(server, "p", 2)
            add_job(server, "j", "p")
            began = now()
            add_tasks(server, "j", bodies)
            wait_for_job(server, "j")
            seconds = now() - began
            assert task_counts(server, "j")["succeeded"] == count
            return (seconds,)

    (ours,), (theirs,) = rig.in_turns(batchite, lambda: (tools.xargs(count),))
    measure = f"{count:,} real `/bin/true` tasks"
    baseline = f"`xargs -P2 -n1`: {duration(theirs)}"
    return [Figure(measure, duration(ours), baseline, theirs / ours, must=0.8, aim=1)]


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


def cost_per_task(measure: str, count: int, seconds: float, tenth_seconds: float) -> Figure:
    cost, tenth_cost = seconds / count, tenth_seconds / (count / 10)
    return Figure(
        measure,
        f"{duration(cost)} a task",
        f"A tenth: {duration(tenth_cost)} a task",
        cost / tenth_cost,
        must=1.5,
        aim=1.1,
        less_is_better=True,
    )


def million(rig: Rig) -> list[Figure]:
    def side(nodes: int) -> Callable[[], Readings]:
        count = 100 * nodes
        bodies = collections(count)
        rules = [{"match": {"task": "*0"}, "exitCode": 1}]

        def run() -> Readings:
            with rig.emulator(clock="manual", tasks="simulated", rules=rules) as server:
                add_pool(server, "p", nodes)
                add_job(server, "j", "p")
                began = now()
                add_tasks(server, "j", bodies)
                for _ in range(10):  # At one go, it could time out on a busy machine.
                    server.advance("PT10S")
                finished = now()
                failed = pages(server, "/jobs/j/tasks?$filter=executionInfo/exitCode ne 0")
                assert sum(page.count(b'"eTag"') for page in failed) == count / 10
                listed = now()
                assert task_counts(server, "j")["completed"] == count
                memory = resident_mib(server.process.pid, peak=True)
                return finished - began, listed - finished, memory

        return run

    nodes = 10 * rig.sized(1000)
    count = 100 * nodes
    (work, listing, memory), tenth = rig.in_turns(side(nodes), side(nodes // 10), rounds=3)
    return [
        cost_per_task(f"{count:,} simulated tasks on {nodes:,} nodes", count, work, tenth[0]),
        Figure(
            "Their peak memory",
            f"{number(memory * 2**20 / count)} bytes a task",
            "",
            memory,
            must=1024,
            aim=400,
            unit=" MiB",
            less_is_better=True,
        ),
        cost_per_task("Listing them with a filter", count, listing, tenth[1]),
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
    return [
        Figure(
            f"Add-collection with `--data`, {clients:.0f} at a time",
            f"{number(ours)} tasks/s",
            f"SQLite: {number(theirs)} rows/s",
            ours / theirs,
            must=0.4,
            aim=0.7,
        )
        for clients, ours, theirs in rig.run_program(
            "store", r"(\d+) at a time: (\d+) tasks/s.*\((\d+)/s\)"
        )
    ]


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
            must=20,
            aim=5,
            less_is_better=True,
        )
    ]


def simulate(rig: Rig) -> list[Figure]:
    ((speed,),) = rig.in_turns(lambda: rig.run_program("simulate", r"(\d+) times real time")[0])
    measure = "`batchite simulate`: a week, 100,000 tasks"
    return [Figure(measure, f"{duration(86400 / speed)} a day", "Real time", speed, must=300_000)]


ROWS: dict[str, Callable[[Rig], list[Figure]]] = {
    row.__name__: row for row in (start, get, real, node, million, chain, data, latency, simulate)
}
