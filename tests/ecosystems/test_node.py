"""The Node package: packed, installed in a project of its own, and used as its page says."""

import shutil
from pathlib import Path

from support import offline
from support.mapped_port import remote_variables
from support.outside import NODE_MODULES, assert_nothing_outlives, copy_checkout, run
from support.pages import code_in

NPM = ["npm", "--offline", "--no-audit", "--no-fund", "--no-update-notifier"]
TSC = [NODE_MODULES / ".bin/tsc", "--strict", "--skipLibCheck", "--types", "node"]
START = "const { start } = require('batchite');"


def install_packed(program, folder):
    """Returns a project that has the package, whose sources are gone."""
    clone, project = folder / "clone", folder / "project"
    copy_checkout(clone, "fixtures/node")
    (clone / "build/bin").mkdir(parents=True)
    (clone / "build/bin/batchite").symlink_to(program)
    (clone / "fixtures/node/node_modules").symlink_to(NODE_MODULES)
    run(*NPM, "pack", "--pack-destination", folder, cwd=clone / "fixtures/node")
    shutil.rmtree(clone)

    project.mkdir()
    (project / "package.json").write_text("{}")
    run(*NPM, "install", *folder.glob("batchite-*.tgz"), cwd=project)
    for scope in ("@azure", "@types"):
        (project / "node_modules" / scope).symlink_to(NODE_MODULES / scope)
    return project


# One test, since parallel workers would each repeat a fixture's installing.
def test_the_installed_package(program, serve, tmp_path):
    project = install_packed(program, tmp_path)
    (project / "manual.test.mts").write_text(code_in("testing/node.md", "A test", "ts"))
    for name in ("controls.test.mts", "remote.checks.mts"):
        shutil.copy(Path(__file__).with_name("programs") / name, project)
    run(*TSC, "--module", "nodenext", "--target", "es2022", *project.glob("*.mts"), cwd=project)

    config_home = {"XDG_CONFIG_HOME": str(tmp_path / "config")}
    node_test = [*offline.prefix(), "node", "--test", "--test-reporter=tap"]
    report = run(*node_test, cwd=project, env=config_home)

    assert "# pass 8\n# fail 0\n" in report
    assert not (tmp_path / "config").exists()
    assert run(project / "node_modules/.bin/batchite", "--version") == run(program, "--version")
    forgetful = START + "start().then((emulator) => console.log(emulator.account))"
    assert run("timeout", "60", "node", "-e", forgetful, cwd=project) == "batchite\n"
    lasting = forgetful + "; setInterval(() => {}, 1000)"
    assert_nothing_outlives("node", "-e", lasting, cwd=project)

    next(project.glob("node_modules/batchite/dist/linux-*/batchite")).unlink()
    with remote_variables(serve("--clock", "manual")) as remote:
        # It ends without a stop, which must free the emulator for the tests that follow.
        assert run("timeout", "60", "node", "-e", forgetful, cwd=project, env=remote)
        for file, count in [("manual.test.mjs", 1), ("remote.checks.mjs", 4)]:
            report = run("node", "--test", "--test-reporter=tap", file, cwd=project, env=remote)
            assert f"# pass {count}\n# fail 0\n" in report
