"""Behaviours of Azure that caught its users out, each as they reported it."""

from wire.batch import (
    DOCKER,
    WINDOWS,
    autoscaled,
    job,
    message,
    outcome,
    pairs,
    pool,
    schedule,
    task,
    values,
)  # fmt: skip

EXIT_ACTIONS = {"onTaskFailure": "performExitOptionsJobAction"}
NO_FILES = "The files of the specified task cannot be accessed as the task "


def resource_files(count):
    return [{"httpUrl": f"https://store.example/c/{n}", "filePath": f"{n}"} for n in range(count)]


def failure(batch):
    return batch.finished()["failureInfo"]


def test_no_shell_variable(real):
    real.submit(task(command="echo $AZ_BATCH_JOB_ID"))
    real.finished()
    assert real.ok("GET", "/jobs/j/tasks/t/files/stdout.txt").content == b"$AZ_BATCH_JOB_ID\n"


def test_program_not_found(real):
    real.submit(task(command="call setup.bat"), vm=WINDOWS)
    assert failure(real)["message"] == "The specified command program is not found"
    details = pairs(failure(real)["details"])
    assert details["Message"].startswith("The system cannot find the file specified")


def test_unknown_task_user(batch):
    batch.submit(task(userIdentity={"username": "nobody-here"}))
    assert failure(batch)["code"] == "TaskSchedulingConstraintFailed"
    details = pairs(failure(batch)["details"])
    assert details == {"Reason": "The user used to run the task is not found"}


def test_add_after_auto_terminate(batch):
    batch.submit(task(), onAllTasksComplete="terminateJob")
    batch.advance("PT1M")
    response = batch.attempt("POST", "/jobs/j/addtaskcollection", {"value": [task("t2")]})
    assert outcome(response) == "409 JobCompleted"


def test_recreate_completed_schedule(batch):
    body = schedule(jobSpecification=job(None, jobManagerTask=task("m")))
    batch.post("/jobschedules", body)
    batch.post("/jobschedules/s/terminate")
    response = batch.attempt("POST", "/jobschedules", body)
    assert outcome(response) == "409 JobScheduleCompleted"
    assert message(response) == "The specified job schedule is already in completed state."


def test_recreate_completed_job(batch):
    batch.submit()
    batch.post("/jobs/j/terminate")
    for response in (
        batch.attempt("POST", "/jobs", job()),
        batch.attempt("POST", "/jobs/j/terminate"),
    ):
        assert message(response) == "The specified job is already in a completed state."


def test_recreate_deleting_pool(slow):
    slow.submit()
    slow.advance("PT5M")
    slow.ok("DELETE", "/pools/p")
    response = slow.attempt("POST", "/pools", pool(nodes=1))
    assert outcome(response) == "409 PoolBeingDeleted"
    assert message(response).startswith("The specified pool has been marked for deletion")
    slow.advance("PT10M")
    slow.post("/pools", pool(nodes=1))


def test_pool_exists(batch):
    batch.post("/pools", pool())
    response = batch.attempt("POST", "/pools", pool())
    assert outcome(response) == "409 PoolExists"
    assert message(response) == "The specified pool already exists."


def test_throttled_create_then_exists(batch):
    batch.fault("error", operation="Job_Add", status=429, retryAfter="PT1M", afterWrite=True)
    throttled = batch.call("POST", "/jobs", job())
    assert (throttled.status, throttled.headers["Retry-After"]) == (429, "60")
    batch.advance("PT1M")
    assert outcome(batch.attempt("POST", "/jobs", job())) == "409 JobExists"


def test_terminate_completed_task(batch):
    batch.submit(task())
    batch.advance("PT1M")
    response = batch.attempt("POST", "/jobs/j/tasks/t/terminate")
    assert outcome(response) == "409 TaskCompleted"
    assert message(response) == "The specified task is already in a completed state."


def test_rebind_active_job(batch):
    batch.submit(task(command="linger"))
    batch.post("/pools", pool("p2"))
    response = batch.attempt("PATCH", "/jobs/j", job(None, on="p2"))
    assert outcome(response) == "409 OperationInvalidForCurrentState"


def test_failed_task_is_completed(real):
    real.submit(task(command="/bin/sh -c 'exit 1'"))
    execution = real.finished()
    assert (execution["result"], execution["exitCode"]) == ("failure", 1)


def test_auto_complete_beats_disable(batch):
    disabling = task(command="fail", exitConditions={"default": {"jobAction": "disable"}})
    batch.submit(disabling, **EXIT_ACTIONS)
    batch.ok("PATCH", "/jobs/j", {"onAllTasksComplete": "terminateJob"})
    batch.advance("PT1S")
    assert batch.state("/jobs/j") == "disabled"
    batch.advance("PT1M")
    assert batch.state("/jobs/j") == "completed"


def test_depends_on_without_flag(batch):
    batch.submit(nodes=0)
    tasks = [task("a", dependsOn={"taskIds": []}), task("b", dependsOn={"taskIds": ["a"]})]
    answer = batch.post("/jobs/j/addtaskcollection", {"value": tasks}).json
    results = {result["taskId"]: result for result in answer["value"]}
    assert (results["a"]["status"], results["b"]["status"]) == ("Success", "ClientError")
    assert results["b"]["error"]["code"] == "UnsupportedProperty"
    assert results["b"]["error"]["message"]["value"].startswith(
        "One of the properties specified in the request body is not supported.\n"
    )


def test_dependent_stays_active(batch):
    dependent = task("b", dependsOn={"taskIds": ["t"]})
    batch.submit(task(command="fail"), dependent, usesTaskDependencies=True)
    batch.advance("P1D")
    assert [item["state"] for item in batch.items("/jobs/j/tasks")] == ["active", "completed"]


def test_job_action_needs_on_task_failure(batch):
    batch.submit(onTaskFailure="noAction")
    body = task(exitConditions={"default": {"jobAction": "terminate"}})
    assert outcome(batch.attempt("POST", "/jobs/j/tasks", body)) == "400 InvalidPropertyValue"
    batch.post("/jobs/j/tasks", task(exitConditions={"default": {"jobAction": "none"}}))


def test_body_too_large(batch):
    batch.submit()
    response = batch.attempt("POST", "/jobs/j/tasks", task(resourceFiles=resource_files(20_000)))
    assert outcome(response) == "413 RequestBodyTooLarge"
    assert message(response) == (
        "The request body is too large and exceeds the maximum permissible limit."
    )
    assert values(response) == {"MaxLimit": "1048576"}


def test_resource_files_32k(batch):
    preparation = task(None, resourceFiles=resource_files(1200))
    response = batch.attempt("POST", "/jobs", job(jobPreparationTask=preparation))
    assert outcome(response) == "400 InvalidPropertyValue"
    assert values(response) == {
        "PropertyName": "resourceFiles",
        "Reason": "Total size of resourceFiles cannot be more than 32768 characters",
    }


def test_number_for_enum(batch):
    batch.submit()
    output = {
        "filePattern": "*.txt",
        "destination": {"container": {"containerUrl": "https://store.example/c"}},
        "uploadOptions": {"uploadCondition": 3},
    }
    response = batch.attempt("POST", "/jobs/j/tasks", task(outputFiles=[output]))
    assert outcome(response) == "400 InvalidRequestBody"
    assert message(response) == "The specified Request Body is not syntactically valid."
    assert values(response) == {
        "Reason": "Cannot convert a primitive value to the expected type 'Edm.String'. "
        "See the inner exception for more details."
    }


def test_filter_infix_startswith(batch):
    response = batch.call("GET", "/jobs?$filter=id startswith 'a'")
    assert outcome(response) == "400 InvalidQueryParameterValue"


def test_container_type_required(batch):
    body = pool(vm=DOCKER | {"containerConfiguration": {"containerImageNames": ["ubuntu"]}})
    assert outcome(batch.attempt("POST", "/pools", body)) == "400 MissingRequiredProperty"


def test_formula_without_autoscale(batch):
    body = pool(nodes=1, enableAutoScale=False, autoScaleFormula="$TargetDedicatedNodes=1")
    assert batch.attempt("POST", "/pools", body).status == 400


def test_localised_date_header(batch):
    response = batch.call("GET", "/pools", headers={"ocp-date": "Di, 01 Okt 2030 10:00:00 GMT"})
    assert response.status == 403
    assert response.reason == (
        "Server failed to authenticate the request. Make sure the value of Authorization header "
        "is formed correctly including the signature."
    )


def test_multi_instance_slots(batch):
    batch.post("/pools", pool(nodes=2, taskSlotsPerNode=4, enableInterNodeCommunication=True))
    batch.post("/jobs", job())
    both = {"numberOfInstances": 2, "coordinationCommandLine": "/bin/true"}
    big = task("big", requiredSlots=4, multiInstanceSettings=both)
    assert outcome(batch.attempt("POST", "/jobs/j/tasks", big)) == "400 InvalidPropertyValue"
    batch.post("/jobs/j/tasks", task(requiredSlots=1, multiInstanceSettings=both))
    batch.advance("PT1H")
    assert batch.state("/jobs/j/tasks/t") == "active"


def test_files_before_start(batch):
    batch.submit(task(), nodes=0)
    response = batch.call("GET", "/jobs/j/tasks/t/files")
    assert message(response) == (
        "The specified operation is not valid for the current state of the resource."
    )
    assert values(response) == {"Reason": NO_FILES + "state is still active"}


def test_files_never_ran(batch):
    batch.submit(task(), nodes=0)
    batch.post("/jobs/j/tasks/t/terminate")
    response = batch.call("GET", "/jobs/j/tasks/t/files")
    assert values(response) == {"Reason": NO_FILES + "moved to completed state without running"}


def test_files_node_not_ready(slow):
    slow.submit()
    slow.advance("PT5M")
    slow.post("/jobs/j/tasks", task())
    slow.advance("PT1S")
    assert slow.state("/jobs/j/tasks/t") == "running"
    shrink = {"targetDedicatedNodes": 0, "nodeDeallocationOption": "taskcompletion"}
    slow.post("/pools/p/resize", shrink)
    slow.advance("PT2S")
    assert slow.finished()["result"] == "success"
    response = slow.call("GET", "/jobs/j/tasks/t/files")
    assert outcome(response) == "409 NodeNotReady"
    assert message(response) == (
        "Node is not able to perform the requested operations in its current state"
    )


def test_container_pool_needs_settings(batch):
    batch.submit(task(), vm=DOCKER | {"containerConfiguration": {"type": "dockerCompatible"}})
    assert "Container-enabled compute node requires task container settings" in str(failure(batch))


def test_core_quota_is_silent(start):
    batch = start(quota={"dedicatedCores": 0})
    batch.submit(task(), nodes=2)
    batch.advance("PT1H")
    assert batch.get("/pools/p")["resizeErrors"] == [
        {
            "code": "AccountCoreQuotaReached",
            "message": "The specified account has reached core quota",
        }
    ]
    assert batch.state("/jobs/j/tasks/t") == "active"


def test_stale_resize_error(batch):
    batch.fault("delayAllocation", delay="P1D")
    scaling = autoscaled("$TargetDedicatedNodes=1") | {"autoScaleEvaluationInterval": "PT6M"}
    batch.post("/pools", pool(**scaling))
    batch.advance("PT15M")
    assert batch.get("/pools/p")["allocationState"] == "steady"
    batch.post("/pools/p/enableautoscale", {"autoScaleFormula": "$TargetDedicatedNodes=0"})
    batch.advance("PT1H")
    read = batch.get("/pools/p")
    assert read["currentDedicatedNodes"] == 0
    assert [(error["code"], error["message"]) for error in read["resizeErrors"]] == [(
        "AllocationTimedout",
        "Desired number of dedicated nodes could not be allocated "
        "as the resize timeout was reached",
    )]  # fmt: skip


def test_new_pool_insufficient_samples(batch):
    formula = (
        "x = avg($PendingTasks.GetSample(TimeInterval_Minute * 10));\n"
        "$TargetDedicatedNodes = max(1, x);"
    )
    batch.post("/pools", pool(**autoscaled(formula)))
    read = batch.get("/pools/p")
    error = read["autoScaleRun"]["error"]
    assert error["message"] == "Autoscale evaluation failed due to insufficient sample data"
    assert error["values"][0]["value"].endswith(
        ": Insufficient data from data set: $PendingTasks wanted 70%, received 0%"
    )
    assert read["targetDedicatedNodes"] == 0


def test_fraction_truncated(batch):
    batch.post("/pools", pool(**autoscaled("$TargetDedicatedNodes=2.9")))
    assert batch.get("/pools/p")["targetDedicatedNodes"] == 2


def test_resize_right_after_disable_autoscale(slow):
    slow.post("/pools", pool(**autoscaled("$TargetDedicatedNodes=0")))
    slow.advance("PT1M")
    slow.post("/pools/p/disableautoscale")
    assert slow.attempt("POST", "/pools/p/resize", {"targetDedicatedNodes": 1}).status == 409
    slow.advance("PT5M")
    slow.post("/pools/p/resize", {"targetDedicatedNodes": 1})
