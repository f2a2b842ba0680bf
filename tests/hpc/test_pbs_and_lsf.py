"""`qsub` and `bsub`."""


def test_a_pbs_array_gets_pbss_files_and_variables(cluster):
    script = "#PBS -N sim\n#PBS -J 1-2\n#PBS -v A=1\n"
    script += "echo $PBS_JOBID $PBS_ARRAY_INDEX $PBS_QUEUE $A$B; echo oops >&2\n"
    cluster.env["B"] = "2"
    assert cluster.out("qsub", cluster.write("job.pbs", script)) == "1[].batchite\n"
    after = ("-W", "depend=afterok:1[].batchite,block=true", "-joe", "-o", "all")
    assert cluster.out("qsub", *after, "--", "cat", "sim.o1.2", "sim.e1.2") == "3.batchite\n"
    assert cluster.read("all") == "1[2].batchite 2 debug 1\noops\n"


def test_an_lsf_array_gets_lsfs_files_and_variables(cluster):
    script = '#BSUB -J "sim[1-3:2]%1"\n#BSUB -o %J.%I\n#BSUB -n 4 -R "span[ptile=2]"\n'
    script += "echo $LSB_JOBNAME $LSB_JOBINDEX $(echo $LSB_MCPU_HOSTS | cut -d' ' -f2,4)\n"
    submitted = cluster.out("bsub", stdin=script)
    assert submitted == "Job <1> is submitted to default queue <debug>.\n"
    result = cluster.run("bsub", "-I", "-q", "debug", "-w", 'done("si*")', "cat 1.3; exit 5")
    assert result.stdout == "Job <3> is submitted to queue <debug>.\nsim[3] 3 2 2\n"
    assert result.returncode == 5


def test_refusals_are_in_each_ones_manner(still):
    pbs = still.run("qsub", stdin="#PBS -q none\ntrue\n")
    assert pbs.stderr == "qsub: error: line 1: #PBS -q none\nqsub: Unknown queue\n"
    lsf = still.run("bsub", "-q", "none", "true")
    assert lsf.stderr == "none: No such queue. Job not submitted.\n"
    assert (pbs.returncode, lsf.returncode) == (170, 255)
    assert still.jobs() == []
