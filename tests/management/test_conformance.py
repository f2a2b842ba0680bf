"""Answers against the specification and against recordings of Azure."""

import json
import re
from urllib.parse import urlsplit

import pytest

from management.test_pools import ASSIGNED, POOL, RICH
from management.wire import HOME, SUBSCRIPTION

# These depend on the time, on chance or on the recorded subscription: only their type is compared.
VARYING = re.compile(
    r"etag|Endpoint|Time$|Modified|KeySync|Quota|storageUrl|primary|secondary|allocationState"
)


def check_schema(value, schema, definitions, place):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    members = dict(schema.get("properties", {}))
    for base in schema.get("allOf", []):
        members |= definitions[base["$ref"].rpartition("/")[2]]["properties"]
    if members:
        for name, member in value.items():
            assert name in members, f"{place}.{name}"
            check_schema(member, members[name], definitions, f"{place}.{name}")
    elif schema.get("type") == "array":
        for item in value:
            check_schema(item, schema["items"], definitions, place)
    else:
        types = {"string": str, "integer": int, "boolean": bool}
        assert isinstance(value, types.get(schema.get("type"), dict)), place
        assert value in schema.get("enum", [value]), place


def test_answers_fit_the_specification(arm, shared):
    definitions = json.loads((shared / "spec/arm-batch-2024-07-01.json").read_text())["definitions"]
    region = f"{SUBSCRIPTION}/providers/Microsoft.Batch/locations/eastus"
    certificate = {"properties": {"format": "Cer", "data": "AAAA"}}
    failing = {
        "scaleSettings": {
            "autoScale": {"formula": "x = $CPUPercent.GetSample(5 * TimeInterval_Minute, 90);"}
        }
    }
    for model, method, path, body in [
        ("BatchAccount", "PATCH", HOME, ASSIGNED),
        ("BatchAccountKeys", "POST", f"{HOME}/listKeys", None),
        ("Pool", "PUT", POOL, RICH | ASSIGNED),
        ("Pool", "PATCH", POOL, {"properties": failing}),
        ("ListPoolsResult", "GET", f"{HOME}/pools", None),
        ("Application", "PUT", f"{HOME}/applications/a", None),
        ("ApplicationPackage", "PUT", f"{HOME}/applications/a/versions/1", None),
        ("Certificate", "PUT", f"{HOME}/certificates/sha1-abc", certificate),
        ("SupportedSkusResult", "GET", f"{region}/virtualMachineSkus?maxresults=9", None),
        ("OperationListResult", "GET", "/providers/Microsoft.Batch/operations", None),
    ]:
        check_schema(arm.ok(method, path, body), definitions[model], definitions, model)


def check_recorded(answer, recorded, place):
    if VARYING.search(place.rpartition(".")[2]):
        assert type(answer) is type(recorded), place
    elif isinstance(recorded, dict):
        for name, member in recorded.items():
            assert name in answer, f"{place}.{name}"
            check_recorded(answer[name], member, f"{place}.{name}")
    elif isinstance(recorded, list):
        assert len(answer) == len(recorded), place
        for pair in zip(answer, recorded, strict=True):
            check_recorded(*pair, place)
    else:
        assert answer == recorded, place


def is_replayable(step):
    """Not another service's, a gateway's hiccup, or a poll that came too early."""
    return (
        step["plane"] == "arm"
        and "/providers/Microsoft.Batch/" in step["url"]
        and step["status"] < 500
        and (step["method"], step["status"]) != ("GET", 202)
    )


@pytest.mark.parametrize(
    "name",
    ["account", "account_name", "application_cmd", "applications", "pools", "subscription_quota"],
)
def test_recordings_replay(arm, shared, name):
    lines = (shared / f"recordings/arm-batch/{name}.jsonl").read_text().splitlines()
    steps = [step for step in map(json.loads, lines) if is_replayable(step)]
    assert steps
    first = urlsplit(steps[0]["url"]).path
    if "/resourceGroups/" in first:
        arm.ok("PUT", first.partition("/providers/")[0], {"location": "eastus"})
    if "/pools/" in first:
        arm.ok("PUT", first.partition("/pools/")[0], {"location": "eastus"})

    link = None
    for step in steps:
        url = urlsplit(step["url"])
        target = link if "perationResults/" in url.path else f"{url.path}?{url.query}"
        response = arm(step["method"], target, step["body"])

        assert response.status == step["status"], (target, response.content)
        for header in {"etag", "location"} & step["response_headers"].keys():
            assert header in response.headers, target
        link = response.headers["Location"]
        if step["response_body"]:
            check_recorded(response.json, step["response_body"], target)
