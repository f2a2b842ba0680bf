"""The Terraform recipe of docs/az-and-terraform.md, run with the real azurerm provider."""

import pytest

from support.recipes import EXAMPLES, ROOT, run_recipe

PREFIX = ROOT / "build/terraform"


@pytest.mark.skipif(
    not (PREFIX / "bin/terraform").exists(),
    reason="needs Terraform in build/terraform, which ./dev test installs if it finds micromamba",
)
def test_apply_plan_and_destroy(program, tmp_path):
    command = [EXAMPLES / "terraform/run.sh", f"-plugin-dir={PREFIX / 'plugins'}"]
    output = run_recipe(program, PREFIX / "bin", tmp_path, command)

    assert "Apply complete! Resources: 4 added, 0 changed, 0 destroyed." in output
    assert "No changes. Your infrastructure matches the configuration." in output
    assert "Destroy complete! Resources: 4 destroyed." in output
