"""The JUnit extension: installed by Maven, and used by another project as its page says."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

from support.mapped_port import remote_variables
from support.outside import assert_nothing_outlives, copy_checkout, run
from support.pages import code_in

QUICK_JVM = {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}


def private_repository(folder):
    """A local Maven repository that shares the user's downloads, and nothing that is installed."""
    folder.mkdir()
    for group in ("com", "io", "org"):
        shared = Path.home() / ".m2/repository" / group
        shared.mkdir(parents=True, exist_ok=True)
        (folder / group).symlink_to(shared)
    return folder


def install_extension(program, clone, maven):
    copy_checkout(clone, "fixtures/java")
    (clone / "build/bin").mkdir(parents=True)
    shutil.copy(program, clone / "build/bin/batchite")
    run(*maven, "--file", "fixtures/java", "install", cwd=clone, env=QUICK_JVM)
    shutil.rmtree(clone)


def write_project(project):
    shutil.copytree(Path(__file__).with_name("java"), project)
    pom = (project / "pom.xml").read_text()
    dependency = code_in("testing/junit.md", "Install", "xml")
    pom = pom.replace("<!-- The manual's dependency goes here. -->", dependency)
    (project / "pom.xml").write_text(pom)
    (project / "src/test/java/GreetingTest.java").write_text(
        code_in("testing/junit.md", "A test", "java")
    )


# One test, since parallel workers would each repeat a fixture's installing.
def test_a_dependent_project(program, serve, tmp_path):
    repository, project = private_repository(tmp_path / "repository"), tmp_path / "project"
    maven = ["mvn", "--batch-mode", "--quiet", f"-Dmaven.repo.local={repository}"]
    install_extension(program, tmp_path / "clone", maven)
    write_project(project)

    settings = QUICK_JVM | {"XDG_CONFIG_HOME": str(tmp_path / "config")}
    run(*maven, "test", "-Dmaven.test.failure.ignore", cwd=project, env=settings)

    reports = [ElementTree.parse(path) for path in project.glob("target/surefire-reports/*.xml")]
    cases = [case for report in reports for case in report.iter("testcase")]
    failures = {
        case.get("name").partition("(")[0]: problem.text
        for case in cases
        for problem in case
        if problem.tag in ("failure", "error")
    }
    assert (len(cases), sorted(failures)) == (13, ["failsOnANotice", "failsOnPurpose"]), failures
    assert "[FaultNeverStruck] fault 1" in failures["failsOnANotice"]
    shown = failures["failsOnPurpose"]
    assert all(part in shown for part in ("j/broken", "out of 4 disks", "j/endless")), shown
    assert "j/fine" not in shown
    assert not (tmp_path / "config").exists()

    class_path = reports[0].find(".//property[@name='surefire.test.class.path']").get("value")
    java = ["java", f"-Djava.io.tmpdir={tmp_path}", "-cp", class_path.rstrip(os.pathsep)]
    assert_nothing_outlives(*java, "LastingHost", cwd=project)

    server = serve("--clock", "manual", "--start-time", "2030-01-01T00:00:00Z")
    with remote_variables(server) as remote:
        settings |= remote | {"BATCHITE_PROGRAM": str(tmp_path / "absent")}
        run(*maven, "surefire:test", "-Dtest=GreetingTest,RemoteChecks", cwd=project, env=settings)
