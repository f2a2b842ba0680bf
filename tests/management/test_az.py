"""The az recipes of docs/batch/az-and-terraform.md, run with the real az."""

import pytest

from support.recipes import EXAMPLES, ROOT, run_recipe

TOOLS = ROOT / "build/az/bin"
# What `batchite exec` sets for signing in.
IDENTITY = ["AZURE_CLIENT_SECRET", "AZURE_AUTHORITY_HOST", "IDENTITY_ENDPOINT", "IDENTITY_HEADER"]

pytestmark = pytest.mark.skipif(
    not (TOOLS / "az").exists(), reason="needs the az that ./dev test installs in build/az"
)


def test_with_only_the_shared_key(program, tmp_path):
    keyed = ["env", *(f"--unset={name}" for name in IDENTITY)]
    output = run_recipe(program, TOOLS, tmp_path, [*keyed, EXAMPLES / "az/run.sh"])

    assert output.endswith("One of 2 nodes said: Hello from az\n")


def test_after_signing_in(program, tmp_path):
    output = run_recipe(program, TOOLS, tmp_path, [EXAMPLES / "az/run.sh", "--sign-in"])

    assert '"type": "servicePrincipal"' in output
    assert output.endswith("One of 2 nodes said: Hello from az\n")


@pytest.mark.long
def test_an_account_with_its_storage(program, tmp_path):
    output = run_recipe(program, TOOLS, tmp_path, [EXAMPLES / "az/account.sh"])

    assert output.endswith("The account's storage was labstore\n")
