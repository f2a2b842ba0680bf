"""Submitting scripts, and what they find when they run."""

import json
import subprocess

import pytest

from support.needs import need
from support.waiting import wait_until


def variables(text):
    return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)


def test_a_script_runs_where_it_was_submitted_with_slurms_variables(cluster):
    script = "#!/bin/bash\n#SBATCH -Jold -n3 # three\n\n#SBATCH --cpus-per-t=4 --mem 1G\nenv\n"
    cluster.write("job.sh", script + '#SBATCH -p none\necho "ARG=$1"\nexit 3\n')
    cluster.env["SBATCH_JOB_NAME"] = "newer"
    result = cluster.run("sbatch", "-W", "job.sh", "-n $HOME")
    assert (result.returncode, result.stdout, result.stderr) == (3, "Submitted batch job 1\n", "")
    found = variables(cluster.read("slurm-1.out"))
    assert found.items() >= {
        "PWD": str(cluster.folder),
        "ARG": "-n $HOME",
        "SLURM_SUBMIT_DIR": str(cluster.folder),
        "SLURM_JOB_ID": "1",
        "SLURM_JOB_NAME": "newer",
        "SLURM_JOB_PARTITION": "debug",
        "SLURM_NTASKS": "3",
        "SLURM_CPUS_PER_TASK": "4",
        "SLURM_JOB_NUM_NODES": "2",
        "SLURM_TASKS_PER_NODE": "2,1",
        "SLURM_JOB_CPUS_PER_NODE": "8,4",
        "SLURM_MEM_PER_NODE": "1024",
    }.items()  # fmt: skip
    nodes = cluster.out("sacct", "-nXP", "-o", "nodelist").strip()
    assert found["SLURM_JOB_NODELIST"] == nodes
    assert len(set(cluster.out("scontrol", "show", "hostnames", nodes).split())) == 2
    assert cluster.out("sacct") == (
        "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode \n"
        "------------ ---------- ---------- ---------- ---------- ---------- -------- \n"
        "1                 newer      debug                    12     FAILED      3:0 \n"
        "1.batch           batch                                8     FAILED      3:0 \n"
    )


def test_names_paths_and_variables_stay_text(cluster):
    name = "a b'\"$(touch x);`touch x` $HOME %j é"
    (cluster.folder / "$HOME; x").mkdir()
    cluster.env["ODD"] = "$PATH %41\n\udcff"
    wrap = 'printf %s "$SLURM_JOB_NAME"; printf %s "$ODD" >&2'
    cluster.submit("-W", "-J", name, "-D", "$HOME; x", "-o", "%x.%3j", "-e", "%%e", wrap=wrap)
    assert cluster.read(f"$HOME; x/{name}.001") == name
    assert (cluster.folder / "$HOME; x/%e").read_bytes() == b"$PATH %41\n\xff"
    assert len(list(cluster.folder.rglob("*"))) == 3
    assert cluster.out("sacct", "-nXP", "-o", "jobname") == name + "\n"


def test_a_large_script_saved_on_windows_runs(cluster):
    script = "\ufeff#!/bin/sh\n#SBATCH -o out\n" + "# $ padding\n" * 20_000 + "echo end\n"
    cluster.out("sbatch", "-W", cluster.write("job.sh", script.replace("\n", "\r\n")))
    assert (cluster.folder / "out").read_bytes() == b"end\n"


@pytest.mark.parametrize(
    ("export", "seen"),
    [("ALL,B=3", "1 3"), ("NONE", " "), ("A", "1 "), ("B='x,y'", " x,y")],
)
def test_export_chooses_the_variables(cluster, export, seen):
    cluster.env |= {"A": "1", "B": "2"}
    cluster.submit("-W", f"--export={export}", wrap='echo "$A $B"; squeue -ho %t')
    assert cluster.read("slurm-1.out") == f"{seen}\nR\n"


def test_each_element_of_an_array_has_its_own_id_and_file(cluster):
    wrap = "echo $SLURM_JOB_ID $SLURM_ARRAY_TASK_STEP; exit $SLURM_ARRAY_TASK_ID"
    assert cluster.run("sbatch", "-W", "-a", "0-4:2", "--wrap", wrap).returncode == 4
    assert [cluster.read(f"slurm-1_{n}.out") for n in (0, 2, 4)] == ["1 2\n", "2 2\n", "3 2\n"]
    assert cluster.out("sacct", "-nXP", "-j3", "-ojobid,exitcode") == "1_4|4:0\n"
    assert cluster.submit() == "4"


def test_racing_submissions_get_ids_of_their_own(still):
    command = ("sbatch", "--parsable", "--array=1-3", "--wrap=true")
    racers = [still.start(*command) for _ in range(12)]
    assert sorted(int(racer.communicate()[0]) for racer in racers) == list(range(1, 37, 3))
    assert len(still.queue("-r")) == 36


@pytest.mark.parametrize("operation", ["Pool_Add", "Job_Add", "Task_AddCollection"])
def test_a_lost_answer_does_not_submit_twice(still, operation):
    fault = {"kind": "drop", "operation": operation, "afterWrite": True}
    assert still.server.control("POST", "/_batchite/faults", fault).status == 201
    assert still.submit() == "1"
    assert still.queue() == ["1 R None"]


def test_a_job_that_cannot_be_added_whole_does_not_run(still):
    fault = {"kind": "error", "operation": "Job_Patch", "count": 6, "retryAfter": "PT0S"}
    assert still.server.control("POST", "/_batchite/faults", fault).status == 201
    result = still.run("sbatch", "--array=1-150", "--wrap=true")
    assert (result.returncode, result.stdout) == (1, "")
    assert still.ends() == {"1_[1-150]": "CANCELLED 0:0"}


def test_a_dependent_job_starts_with_no_command_running(cluster):
    first = cluster.submit(wrap="until [ -e go ]; do sleep 0.05; done; exit 1")
    for kind in ("afterok", "afterany", "afternotok"):
        cluster.submit(f"--dependency={kind}:{first}", wrap=f"touch {kind}")
    cluster.write("go", "")
    wait_until(lambda: len(list(cluster.folder.glob("after*"))) == 2)
    cluster.await_queue("2 PD DependencyNeverSatisfied")
    assert not (cluster.folder / "afterok").exists()


def test_a_job_begins_at_its_time_with_no_command_running(cluster):
    cluster.submit("--begin=now+1hour", wrap="touch begun")
    assert cluster.queue() == ["1 PD BeginTime"]
    cluster.server.advance("PT1H")
    cluster.await_files("begun")


def test_each_element_follows_its_counterpart_with_no_command_running(cluster):
    first = """case $SLURM_ARRAY_TASK_ID in
        1) until [ -e go ]; do sleep 0.05; done;; 2) false;; *) sleep 600
    esac"""
    cluster.submit("-a1-3", wrap=first)
    cluster.submit("-a1-3", "-daftercorr:1", wrap="touch after-$SLURM_ARRAY_TASK_ID")
    cluster.write("go", "")
    cluster.await_files("after-1")
    assert cluster.queue("-rtPD") == ["4_2 PD DependencyNeverSatisfied", "4_3 PD Dependency"]
    cluster.out("scancel", "4_2")
    assert cluster.queue("-rtPD") == ["4_3 PD Dependency"]


@pytest.mark.parametrize(("kind", "options"), [("afterok", []), ("aftercorr", ["-a1"])])
def test_a_chain_takes_requests_in_proportion_to_its_length(cluster, kind, options):
    def requests_for(length):
        def count():
            return cluster.server.control("GET", "/_batchite/requests?after=999999999").json["next"]

        before = count()
        last = first = cluster.submit("-H", *options)
        for _ in range(length):
            last = cluster.submit(f"-d{kind}:{last}", *options, wrap=f"touch after-{last}")
        cluster.out("scontrol", "release", first)
        cluster.await_files(f"after-{int(last) - 1}")
        return count() - before

    assert requests_for(12) < 4 * requests_for(3)


def test_jobs_that_need_the_same_nodes_do_not_block_each_other(cluster):
    cluster.submit("-H", "-N3", "--exclusive", wrap="touch older")
    for _ in range(2):
        cluster.submit("--exclusive", wrap="until [ -e go ]; do sleep 0.05; done")
    cluster.submit("-N3", "--exclusive", wrap="touch younger")
    wait_until(lambda: cluster.out("sinfo", "-ho", "%C") == "32/0/0/32\n")
    cluster.out("scontrol", "release", "1")
    cluster.write("go", "")
    cluster.await_files("older", "younger")


def test_a_folder_for_its_output_may_be_made_just_after_it_is_submitted(cluster):
    cluster.submit("-o", "%j/out")
    cluster.await_queue("1 R None")
    (cluster.folder / "1").mkdir()
    cluster.await_files("1/out")


def test_files_are_made_with_the_submitters_umask(cluster):
    cluster.out("sh", "-c", "umask 027; sbatch -W -o out --wrap 'touch made'")
    assert cluster.out("stat", "-c%a", "out", "made") == "640\n640\n"


def test_jobs_submitted_beside_a_running_one_start_at_once(make_cluster):
    cluster = make_cluster("--clock", "manual")
    for _ in range(4):
        cluster.submit("--exclusive", wrap="touch started-$SLURM_JOB_ID; sleep 600")
    wait_until(lambda: len(list(cluster.folder.glob("started-*"))) == 4)


def test_mpirun_starts_the_jobs_tasks(cluster):
    need("mpirun")
    cluster.env |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    cluster.submit("-W", "-N2", "-n3", wrap="mpirun printenv OMPI_COMM_WORLD_RANK | sort")
    assert cluster.read("slurm-1.out") == "0\n1\n2\n"


FAILED = "sbatch: error: Batch job submission failed: "
NO_SUCH_NODES = FAILED + "Requested node configuration is not available"
REFUSALS = [
    ("--partition=gpu", 1, FAILED + "Invalid partition name specified"),
    ("--time=1:2:3:4", 255, "sbatch: error: Invalid --time specification"),
    ("--nodes=5", 1, FAILED + "Node count specification invalid"),
    ("--ntasks=33", 1, FAILED + "More processors requested than permitted"),
    ("--ntasks=two", 1, 'sbatch: error: Invalid numeric value "two" for --ntasks.'),
    (
        "--mem=1G --mem-per-cpu=1G",
        1,
        "sbatch: error: --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.",
    ),
    ("--signal=B:FOO", 255, "sbatch: error: Invalid --signal specification"),
    ("--begin=soon", 255, "sbatch: error: Invalid --begin specification"),
    ("-c 9", 1, NO_SUCH_NODES),
    ("-N1 -n9", 1, NO_SUCH_NODES),
    ("--mem=33G", 1, NO_SUCH_NODES),
    ("--gres=gpu:1", 1, NO_SUCH_NODES),
    ("--array=5-1", 1, FAILED + "Invalid job array specification"),
    ("--dependency=afterok:99", 1, FAILED + "Job dependency problem"),
    ("--dependency=afterok:", 1, FAILED + "Job dependency problem"),
    ("--tme=5", 255, "sbatch: unrecognized option '--tme=5'"),
    ("-J", 255, "sbatch: option requires an argument -- 'J'"),
    ("-J two words", 255, "sbatch: error: Invalid directive found in batch script: words"),
]


def test_bad_directives_are_refused_with_their_line(still):
    for directive, code, message in REFUSALS:
        result = still.run("sbatch", stdin=f"#!/bin/sh\n\n#SBATCH {directive}\ntrue\n")
        assert (result.returncode, result.stdout) == (code, ""), directive
        lines = result.stderr.splitlines()
        assert lines[0] == f"sbatch: error: line 3: #SBATCH {directive}"
        assert message in lines
    assert still.jobs() == []


def test_what_is_not_a_script_is_refused(still):
    for script, cause in [
        (b"", "Batch script is empty!"),
        (b"echo\n", "This does not look like a batch script."),
        ("#!/bin/sh\n".encode("utf-16"), "save it as UTF-8"),
        (b"#!/bin/sh\n" + b"#" * 2**20, "more than 1024 KiB"),
        (b"#!/bin/sh\n" + b"$" * 2**19, "more than the 1 MiB"),
    ]:
        result = still.run("sbatch", still.write("job.sh", script))
        assert result.returncode == 1
        assert cause in result.stderr
    assert still.run("sbatch", "none.sh").stderr == "sbatch: error: Unable to open file none.sh\n"
    assert still.jobs() == []


def test_what_has_no_effect_is_warned_of(still):
    script = "#!/bin/sh\n#SBATCH --mail-type=END -C fast\n #SBATCH -N2\n"
    assert still.run("sbatch", "-qhigh", "-o", "logs/%j", stdin=script).stderr.splitlines() == [
        "sbatch: warning: line 3: #SBATCH -N2: this is a comment; "
        "a directive starts its line with #SBATCH",
        "sbatch: warning: line 2: --constraint has no effect here",
        f"sbatch: warning: the job will fail unless the folder {still.folder}/logs exists",
    ]


def test_a_dry_run_prints_requests_that_batch_takes(still):
    still.env["TOKEN"] = "not-for-print"
    text = still.out("sbatch", "--dry-run", "-t90", "-a1-120%2", "--wrap=true")
    assert still.jobs() == []
    assert still.server.key not in text
    assert "not-for-print" not in text
    for request in json.loads(text):
        answer = still.server.call(request["method"], request["path"], request.get("body"))
        assert answer.status < 300, answer.content
    assert still.queue(fields="%i %l") == ["1_[3-120%2] 1:30:00", "1_1 1:30:00", "1_2 1:30:00"]


def test_without_an_endpoint_only_a_dry_run_works(program):
    command = [program, "sbatch", "--wrap=true"]
    plan = subprocess.run([*command, "--dry-run"], env={}, capture_output=True, check=True)
    assert json.loads(plan.stdout)[0]["body"]["id"] == "slurm-debug"
    result = subprocess.run(command, env={}, capture_output=True, check=False)
    assert result.returncode == 1
    assert b"AZURE_BATCH_ENDPOINT is not set" in result.stderr


def test_links_replace_nothing_but_their_own(cluster):
    cluster.out("batchite", "links", "../bin")
    cluster.write("srun", "mine")
    assert cluster.run("batchite", "links", ".").returncode == 1
    assert [path.read_text() for path in cluster.folder.iterdir()] == ["mine"]
