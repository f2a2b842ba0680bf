"""The manual's Terraform recipes, run with the real azurerm provider."""

import os

import pytest

from storage.parts import AZURITE_FOLDER
from support.recipes import EXAMPLES, ROOT, run_recipe

PREFIX = ROOT / "build/terraform"


pytestmark = pytest.mark.skipif(
    not (PREFIX / "bin/terraform").exists(),
    reason="needs Terraform in build/terraform, which ./dev test installs if it finds micromamba",
)


def test_apply_plan_and_destroy(program, tmp_path):
    command = [EXAMPLES / "terraform/run.sh", f"-plugin-dir={PREFIX / 'plugins'}"]
    output = run_recipe(program, PREFIX / "bin", tmp_path, command)

    assert "Apply complete! Resources: 4 added, 0 changed, 0 destroyed." in output
    assert "No changes. Your infrastructure matches the configuration." in output
    assert "Destroy complete! Resources: 4 destroyed." in output


@pytest.mark.long
@pytest.mark.parametrize(
    "options", [[], ["--azurite", "--storage-name", "labstore"]], ids=["no storage", "azurite"]
)
def test_a_whole_deployment(program, tmp_path, monkeypatch, options):
    monkeypatch.setenv("PATH", f"{AZURITE_FOLDER}{os.pathsep}{os.environ['PATH']}")
    configuration = EXAMPLES / "terraform/deployment/main.tf"
    command = [EXAMPLES / "terraform/run.sh", configuration, f"-plugin-dir={PREFIX / 'plugins'}"]
    output = run_recipe(program, PREFIX / "bin", tmp_path, command, options)

    assert "Apply complete! Resources: 13 added, 0 changed, 0 destroyed." in output
    assert "No changes. Your infrastructure matches the configuration." in output
    assert "Destroy complete! Resources: 13 destroyed." in output
