import pytest


class Scene:
    """An emulator with one pool `p` and one job `j`, and short ways to look at them."""

    def __init__(self, server):
        self.server = server

    def post(self, path, body=None):
        answer = self.server.call("POST", path, body)
        assert answer.status < 300, answer.content

    def get(self, path):
        return self.server.call("GET", path).json

    def add_pool(self, **members):
        image = {"publisher": "canonical", "offer": "ubuntu-24_04-lts", "sku": "server"}
        machine = {"imageReference": image, "nodeAgentSKUId": "batch.node.ubuntu 24.04"}
        pool = {"id": "p", "vmSize": "Standard_D2s_v3", "virtualMachineConfiguration": machine}
        self.post("/pools", pool | members)

    def add_autoscale_pool(self, formula):
        self.add_pool(
            enableAutoScale=True, autoScaleFormula=formula, autoScaleEvaluationInterval="PT5M"
        )

    def add_job(self, *commands, **members):
        self.post("/jobs", {"id": "j", "poolInfo": {"poolId": "p"}} | members)
        for number, command in enumerate(commands):
            self.post("/jobs/j/tasks", {"id": f"t{number}", "commandLine": command})

    def control(self, method, path, body=None):
        return self.server.control(method, f"/_batchite/{path}", body)

    def add_fault(self, kind, **members):
        answer = self.control("POST", "faults", {"kind": kind} | members)
        assert answer.status == 201, answer.content
        return answer.json

    def wait(self, **members):
        answer = self.control("POST", "wait", members)
        assert answer.status == 200, answer.content

    @property
    def now(self):
        return self.control("GET", "clock").json["now"]

    @property
    def pool(self):
        return self.get("/pools/p")

    @property
    def node_states(self):
        return sorted(node["state"] for node in self.get("/pools/p/nodes")["value"])

    @property
    def task(self):
        return self.get("/jobs/j/tasks/t0")


@pytest.fixture
def scene(serve):
    """`scene(**config)` starts at midnight on 1 January 2030."""
    return lambda **config: Scene(serve(config={"startTime": "2030-01-01T00:00:00Z"} | config))


@pytest.fixture
def still(scene):
    """A manual clock, and simulated tasks that take an hour."""
    rules = [{"match": {"kind": "task"}, "duration": "PT1H"}]
    return scene(clock="manual", tasks="simulated", rules=rules)
