"""Accounts, and what lies around them."""

from contextlib import closing

import pytest

from management.wire import ACCOUNTS, GROUP, HOME, SUBSCRIPTION, Arm, pool, refusal

OTHER = f"{ACCOUNTS}/other"
EAST = {"location": "eastus"}
REGION = f"{SUBSCRIPTION}/providers/Microsoft.Batch/locations/eastus"


def test_the_default_account_shows_the_real_quotas(serve):
    quota = {"dedicatedCores": 160, "lowPriorityCores": 7, "pools": 3, "activeJobs": 5}
    arm = Arm(serve(config={"quota": quota | {"familyCores": {"standardGFamily": 16}}}))

    account = arm.ok("GET", HOME)

    shown = account["properties"]
    assert (account["id"], account["location"]) == (HOME, "eastus")
    assert f"http://{shown['accountEndpoint']}" == arm.server.endpoint
    names = "dedicatedCoreQuota lowPriorityCoreQuota poolQuota activeJobAndJobScheduleQuota"
    assert [shown[name] for name in names.split()] == list(quota.values())
    families = {item["name"]: item["coreQuota"] for item in shown["dedicatedCoreQuotaPerVMFamily"]}
    assert (families["standardGFamily"], families["standardDSv3Family"]) == (16, 160)
    assert arm.ok("POST", f"{HOME}/listKeys")["primary"] == arm.server.key


def test_the_endpoint_follows_the_host_name(arm):
    port = arm.server.endpoint.rpartition(":")[2]
    for host in (f"localhost:{port}", f"[::1]:{port}"):
        assert arm.ok("GET", HOME, headers={"Host": host})["properties"]["accountEndpoint"] == host


def test_the_endpoint_is_azures_for_a_request_to_azures_host(serve):
    account = Arm(serve("--intercept")).ok("GET", HOME, headers={"Host": "management.azure.com"})

    assert account["properties"]["accountEndpoint"] == "batchite.eastus.batch.azure.com"


@pytest.mark.parametrize("path", [HOME, GROUP])
def test_the_default_account_cannot_be_deleted(arm, path):
    response = arm("DELETE", path)

    assert refusal(response) == (409, "ScopeLocked")
    assert "default account" in response.json["error"]["message"]


def test_an_account_has_its_own_state_and_keys(arm):
    arm.ok("PUT", OTHER, EAST)
    arm.ok("PUT", f"{OTHER}/pools/p", pool())

    with closing(arm.data_plane(OTHER)) as other:
        assert other.call("GET", "/pools/p").status == 200
        assert arm.server.call("GET", "/pools/p").status == 404
        other.key, arm.server.key = arm.server.key, other.key
        assert other.call("GET", "/pools").status == 403
        assert arm.server.call("GET", "/pools").status == 403


def test_regenerating_a_key_revokes_only_that_one(arm):
    with closing(arm.data_plane(HOME, "secondary")) as secondary:
        keys = arm.ok("POST", f"{HOME}/regenerateKeys", {"keyName": "Primary"})

        assert arm.server.call("GET", "/pools").status == 403
        assert secondary.call("GET", "/pools").status == 200
        arm.server.key = keys["primary"]
        assert arm.server.call("GET", "/pools").status == 200


def test_authentication_modes_take_effect(arm):
    def allow(*modes):
        arm.ok("PATCH", HOME, {"properties": {"allowedAuthenticationModes": modes}})
        return (
            arm.server.call("GET", "/pools").status,
            arm("GET", "/pools", version="2025-06-01").status,
            arm("POST", f"{HOME}/listKeys").status,
        )

    assert allow("aad") == (403, 200, 409)
    assert allow("SharedKey") == (200, 403, 200)


def test_deleting_a_group_closes_its_accounts(arm):
    group = "/subscriptions/any/resourceGroups/mine"
    account = f"{group}/providers/Microsoft.Batch/batchAccounts/other"
    assert refusal(arm("PUT", account, EAST)) == (404, "ResourceGroupNotFound")
    assert arm("PUT", group, {"location": "West Europe"}).json["location"] == "westeurope"
    arm.ok("PUT", account, EAST)
    assert [item["id"] for item in arm.ok("GET", f"{group}/resources")["value"]] == [account]
    assert len(arm.ok("GET", "/subscriptions")["value"]) == 2
    assert refusal(arm("PUT", OTHER, EAST)) == (409, "AccountAlreadyExists")
    client = arm.data_plane(account)

    arm.ok("DELETE", group)

    assert arm("HEAD", group).status == 404
    with closing(client), pytest.raises(ConnectionError):
        client.call("GET", "/pools")
    assert arm.ok("PUT", OTHER, EAST)["name"] == "other"


def test_a_reset_forgets_accounts(arm):
    arm.ok("PUT", OTHER, EAST)

    arm.server.control("POST", "/_batchite/reset")

    assert [item["id"] for item in arm.ok("GET", ACCOUNTS)["value"]] == [HOME]
    assert refusal(arm("GET", OTHER)) == (404, "ResourceNotFound")
    assert arm("DELETE", OTHER).status == 204


def test_bad_accounts_are_refused_and_not_made(arm):
    vault = {"keyVaultReference": {"id": "abc", "url": "https://vault"}}
    for name, body, code in [
        ("ab", EAST, "InvalidAccountName"),
        ("has-dash", EAST, "InvalidAccountName"),
        ("other", {}, "LocationRequired"),
        ("other", b"{", "InvalidRequestContent"),
        ("other", b"[]", "InvalidRequestContent"),
        ("other", b'{"a": 1e999}', "InvalidRequestContent"),
        ("other", b'{"a":' * 100_000, "InvalidRequestContent"),
        ("other", EAST | {"tags": {"a": 1}}, "InvalidPropertyValue"),
        ("other", EAST | {"properties": 1}, "InvalidPropertyValue"),
        ("other", EAST | {"properties": vault}, "LinkedInvalidPropertyId"),
        ("other", EAST | {"identity": {"type": "UserAssigned"}}, "MissingRequiredProperty"),
    ]:
        assert refusal(arm("PUT", f"{ACCOUNTS}/{name}", body)) == (400, code)

    assert len(arm.ok("GET", ACCOUNTS)["value"]) == 1


def test_a_name_in_use_is_not_available(arm):
    body = {"name": "batchite", "type": "Microsoft.Batch/batchAccounts"}

    assert arm.ok("POST", f"{REGION}/checkNameAvailability", body)["reason"] == "AlreadyExists"


def test_needs_an_api_version_and_names_what_it_lacks(arm):
    assert refusal(arm("GET", HOME, version=None)) == (400, "MissingApiVersionParameter")
    for version in ("2015-12-01", "2099-01-01-preview", "banana"):
        assert arm("PUT", f"{HOME}/pools/p", pool(), version=version).status == 200

    response = arm("GET", f"{HOME}/detectors")

    assert response.status == 501
    assert f"GET {HOME}/detectors" in response.json["error"]["message"]


def test_sizes_include_the_users_own(serve):
    size = {"name": "Standard_Mine", "family": "mineFamily", "cores": 3, "memoryGiB": 1.5}
    arm = Arm(serve(config={"vmSizes": [size]}))

    sizes = arm.ok("GET", f"{SUBSCRIPTION}/providers/Microsoft.Compute/locations/x/vmSizes")
    skus = arm.ok("GET", f"{REGION}/virtualMachineSkus?$filter=familyName eq 'mineFamily'")

    assert {"name": "Standard_Mine", "numberOfCores": 3, "memoryInMB": 1536} in sizes["value"]
    assert [sku["name"] for sku in skus["value"]] == ["Standard_Mine"]


def test_the_clouds_description_needs_no_token(arm):
    cloud = arm.server.send("GET", "/metadata/endpoints").json

    assert cloud["resourceManager"] == f"{arm.server.endpoint}/"
