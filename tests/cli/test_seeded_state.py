"""The option `state`: records that exist from the start, and again after a reset."""

import codecs
import json
import subprocess

import pytest

POOL = {
    "id": "p",
    "vmSize": "Standard_D2s_v3",
    "targetDedicatedNodes": 2,
    "virtualMachineConfiguration": {
        "imageReference": {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"},
        "nodeAgentSKUId": "batch.node.ubuntu 24.04",
    },
}
JOB = {"id": "j", "poolInfo": {"poolId": "p"}}
SCHEDULE = {
    "id": "s",
    "schedule": {"recurrenceInterval": "PT1H"},
    "jobSpecification": {"poolInfo": {"poolId": "p"}},
}


def task(name, command="true"):
    return {"id": name, "commandLine": command}


def ids(server, path):
    return [record["id"] for record in server.call("GET", path).json["value"]]


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return str(path)

    return write


@pytest.fixture
def refusal(program, save, tmp_path):
    """The one line with which the program refuses to start."""

    def start(state, **options):
        save("config.json", {"state": state, **options})
        result = subprocess.run(
            [program, "exec", "--config", "config.json", "--", "true"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 2, result.stderr
        (line,) = result.stderr.splitlines()
        return line.removeprefix("batchite: ")

    return start


def test_tasks_run_though_no_request_comes(serve, tmp_path):
    mark = tmp_path / "ran"
    state = {"pools": [POOL], "jobs": [JOB], "tasks": {"j": [task("t", f"touch {mark}")]}}
    serve("--writable", str(tmp_path), config={"state": state}).wait_until(mark.exists)


def test_the_skip_clock_serves_a_seeded_pool_that_autoscales(serve):
    formula = "$TargetDedicatedNodes = min(2, max($PendingTasks.GetSample(1)));"
    pool = {
        **POOL,
        "targetDedicatedNodes": None,
        "enableAutoScale": True,
        "autoScaleFormula": formula,
    }
    server = serve(config={"state": {"pools": [pool], "jobs": [JOB], "tasks": {"j": [task("t")]}}})
    server.wait_until(lambda: server.call("GET", "/jobs/j/tasks/t").json["state"] == "completed")


def test_files_for_az_are_found_from_the_config_file(serve, save):
    save("batch/pool.json", POOL)
    save("batch/one.json", task("a"))
    save("batch/list.json", [task("b"), task("c")])
    save("batch/collection.json", {"value": [task("d")]})
    state = {
        "pools": ["pool.json"],
        "jobs": [save("elsewhere.json", JOB)],
        "jobSchedules": [SCHEDULE],
        "tasks": {"j": ["one.json", "list.json", "collection.json", task("e")]},
    }
    server = serve("--config", save("batch/config.json", {"state": state}))
    assert ids(server, "/pools") == ["p"]
    assert ids(server, "/jobs") == ["j", "s:job-1"]
    assert ids(server, "/jobs/j/tasks") == list("abcde")


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_files_as_windows_saves_them(serve, save, mark, encoding):
    def as_saved(content):
        text = json.dumps(content, indent=4, ensure_ascii=False) + "\n\n"
        return mark + text.replace("\n", "\r\n").encode(encoding)

    save("tâche.json", as_saved({**JOB, "displayName": "Zoë 🚀"}))
    server = serve("--config", save("config.json", as_saved({"state": {"jobs": ["tâche.json"]}})))
    assert server.call("GET", "/jobs/j").json["displayName"] == "Zoë 🚀"


def test_reset_returns_to_the_state_that_was_read_at_start(serve, save):
    state = {"pools": [POOL], "jobs": [save("job.json", JOB)], "tasks": {"j": [task("t")]}}
    server = serve(config={"clock": "manual", "tasks": "simulated", "state": state})

    def everything():
        return [server.call("GET", path).json for path in ("/pools", "/jobs", "/jobs/j/tasks")]

    at_start = everything()
    save("job.json", b"spoilt")
    server.call("POST", "/jobs", {**JOB, "id": "other"})
    server.control("POST", "/_batchite/clock/advance", {"by": "PT1H"})
    assert everything() != at_start
    server.control("POST", "/_batchite/reset")
    assert everything() == at_start


def test_seeding_meets_no_fault_and_is_no_logged_request(serve):
    server = serve(config={"state": {"jobs": [JOB]}, "faults": [{"kind": "error"}]})
    assert server.control("GET", "/_batchite/requests").json["value"] == []
    assert server.control("GET", "/_batchite/faults").json["value"][0]["strikes"] == 0
    assert server.control("GET", "/_batchite/events?kind=job").json["value"][0]["id"] == "j"


def test_older_files_name_their_api_version(serve, refusal):
    pool = {**POOL, "applicationLicenses": []}
    assert "'applicationLicenses' does not exist" in refusal({"pools": [pool]})
    server = serve(config={"state": {"apiVersion": "2024-02-01.19.0", "pools": [pool]}})
    assert ids(server, "/pools") == ["p"]


@pytest.mark.parametrize(
    ("state", "start"),
    [
        ({"pools": [POOL, POOL]}, 'state.pools[1] (id "p"): PoolExists'),
        ({"jobs": [{"id": "j"}]}, 'state.jobs[0] (id "j"): MissingRequiredProperty; PropertyName'),
        ({"tasks": {"a/b": [task("t")]}}, 'state.tasks["a/b"][0] (id "t"): JobNotFound'),
        ({"tasks": {"": [task("t")]}}, 'state.tasks[""][0] (id "t"): '),
        ({"jobs": [{**JOB, "displayName": "x" * 2**20}]}, 'state.jobs[0] (id "j"): RequestBodyToo'),
        ({"jobs": ["absent.json"]}, "state.jobs[0]: absent.json: No such file"),
        ({"jobs": ["."]}, "state.jobs[0]: .: Is a directory"),
        ({"jobs": [7]}, "state.jobs[0]: expected an object, or the path of a JSON file"),
        ({"jobs": [""]}, "state.jobs[0]: expected an object, or the path of a JSON file"),
        ({"jobs": JOB}, "state.jobs: expected a list"),
        ({"tasks": [task("t")]}, "state.tasks: expected an object with a list of tasks for each"),
        ({"pool": []}, 'state.pool: unknown key; the nearest known one is "pools"'),
        ({"apiVersion": "2019-08-01"}, "state.apiVersion: UnsupportedRequestVersion"),
        ("state.json", "state: expected an object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_entry(refusal, state, start):
    assert refusal(state).startswith(start)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([JOB, {"id": "k"}], '[1] (id "k"): MissingRequiredProperty'),
        ([JOB, "k.json"], "[1]: expected an object"),
        (b'{\r\n"id": j}', ": line 2, column 7: this is not JSON"),
        (b"", ": line 1, column 1: unexpected end of input"),
        ('{"id": "é"}'.encode("cp1252"), ": it is neither UTF-8 nor UTF-16"),
        ("{}".encode("utf-16-le"), ": it is neither UTF-8 nor UTF-16"),
    ],
)
def test_a_refusal_names_the_place_in_a_file(refusal, save, content, cause):
    save("jobs.json", content)
    assert refusal({"jobs": ["jobs.json"]}).startswith(f"state.jobs[0]: jobs.json{cause}")


def test_quota_holds_and_nothing_runs_after_a_refusal(refusal, tmp_path):
    assert "PoolQuotaReached" in refusal({"pools": [POOL]}, quota={"pools": 0})
    first = task("t", f"touch {tmp_path}/ran")
    assert "TaskExists" in refusal({"pools": [POOL], "jobs": [JOB], "tasks": {"j": [first] * 2}})
    assert not (tmp_path / "ran").exists()
