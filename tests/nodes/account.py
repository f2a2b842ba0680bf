"""An account on which to run scripts, as each of a node's users."""

from itertools import count

from processes.real import RealBatch, sh
from support.users import ORDINARY, ROOT_USER, WITHOUT_FUSE
from support.waiting import wait_until
from wire.batch import job, pool, task

# Those who get machine nodes. The first two can have their systems changed.
INSTALLERS = [ROOT_USER, ORDINARY]
MACHINE_OWNERS = [*INSTALLERS, WITHOUT_FUSE]

POOL_USER = {"autoUser": {"scope": "pool"}}
TASK_USER = {"autoUser": {"scope": "task"}}
ADMIN = {"autoUser": {"scope": "pool", "elevationLevel": "admin"}}
ALICE = {"username": "alice"}
BOSS = {"username": "boss"}
_ACCOUNTS = [
    {"name": "alice", "password": "secret"},
    {"name": "boss", "password": "secret", "elevationLevel": "admin"},
]


def start_task(script, user=ADMIN):
    return task(None, sh(script), userIdentity=user, waitForSuccess=True)


def share(name, options=None):
    """A pool's mount."""
    mount = {"source": f"nfs:/{name}", "relativeMountPath": name, "mountOptions": options}
    return {"nfsMountConfiguration": mount}


class Account(RealBatch):
    def __init__(self, user, **options):
        super().__init__(user.serve(config=options))
        self.user = user
        self._ids = map(str, count())

    def open(self, nodes=1, preparation=None, **pool_members):
        """Makes pool `p`, which has the accounts `alice` and `boss`, and job `j`."""
        self.post("/pools", pool(nodes=nodes, userAccounts=_ACCOUNTS, **pool_members))
        self.post("/jobs", job(jobPreparationTask=preparation))
        return self

    def begin(self, script, user=POOL_USER, **members):
        """Adds a task, and returns its id."""
        id = next(self._ids)
        self.add(task(id, sh(script), userIdentity=user, **members))
        return id

    def sh(self, script, user=POOL_USER, **members):
        """The lines that a script prints. Each of its commands must succeed."""
        return self.output(self.begin(f"set -e; {script}", user, **members)).splitlines()

    def exit_code(self, script, user=POOL_USER):
        return self.finished(self.begin(script, user))["exitCode"]

    def writable(self, folders, user=POOL_USER):
        """Those of the folders in which that user can make a file."""
        attempt = 'if made=$(mktemp -p "$f" batchite-test-XXXXXX); then rm "$made"; echo "$f"; fi'
        return self.sh(f'for f in {" ".join(folders)}; do test -d "$f"; {attempt}; done', user)

    def on_each_node(self, script, user=POOL_USER):
        """What the script prints, by node. The nodes must be idle."""
        nodes = self.ids("/pools/p/nodes")
        ids = {n: self.begin(script, user, affinityInfo={"affinityId": f"TVM:{n}"}) for n in nodes}
        printed = {node: self.output(id).splitlines() for node, id in ids.items()}
        assert [
            self.get(f"/jobs/j/tasks/{id}")["nodeInfo"]["nodeId"] for id in ids.values()
        ] == nodes
        return printed

    def await_idle(self, timeout=30):
        """Waits for every node's start task, which must succeed."""

        def are_idle():
            nodes = self.items("/pools/p/nodes")
            for node in nodes:
                errors = f"/pools/p/nodes/{node['id']}/files/startup/stderr.txt"
                assert node["state"] != "starttaskfailed", (
                    node["startTaskInfo"],
                    self.text(errors),
                )
            return {node["state"] for node in nodes} == {"idle"}

        wait_until(are_idle, timeout)
        return self
