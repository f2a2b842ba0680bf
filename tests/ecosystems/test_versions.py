"""The packages that repeat the project's version."""

import json
from xml.etree import ElementTree

from support.outside import ROOT, run


def test_the_packages_have_the_programs_version(program):
    version = run(program, "--version").split()[-1]
    assert json.loads((ROOT / "fixtures/node/package.json").read_text())["version"] == version
    assert ElementTree.parse(ROOT / "fixtures/java/pom.xml").findtext("{*}version") == version
