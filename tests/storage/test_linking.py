"""The options that link storage, and whole programs that use it."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support import offline
from support.recipes import EXAMPLES

PRODUCTION = [sys.executable, str(Path(__file__).parent / "programs/production.py")]
AS_PROD = ["--intercept", "--storage-name", "prod"]


def run_offline(program, *arguments):
    command = [*offline.prefix(), "timeout", "300", program, "exec", "--azurite", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_example(program, azurite_installed):
    counts = run_offline(program, "--", sys.executable, EXAMPLES / "word-count/word_count.py")
    assert counts.splitlines()[:5] == ["5 the", "3 tide", "2 harbour", "2 in", "1 and"]


def test_production_urls_reach_azurite(program, azurite_installed):
    assert run_offline(program, *AS_PROD, "--", *PRODUCTION, "BlobAccessDenied") == "passed\n"


def test_production_urls_reach_an_account_of_another_name(program, azurite_installed):
    inner = shlex.join([*AS_PROD, "--", *PRODUCTION, "None"])
    script = f'exec "$0" exec --storage "$AZURE_STORAGE_CONNECTION_STRING" {inner}'
    assert run_offline(program, "--", "sh", "-c", script, program) == "passed\n"


def test_storage_without_keys(program, azurite_installed):
    names = ["--storage-name", "first", "--storage-name", "second"]
    keyless = Path(__file__).parent / "programs/keyless.py"
    assert run_offline(program, "--intercept", *names, "--", sys.executable, keyless) == "passed\n"


def test_an_azurite_that_is_missing_or_broken_is_named(program, tmp_path):
    def complaint():
        command = [program, "exec", "--azurite", "--", "/bin/true"]
        options = {"env": os.environ | {"PATH": str(tmp_path)}, "cwd": tmp_path}
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert result.returncode == 1 and result.stderr.count("\n") == 1
        return result.stderr

    assert "npm install -g azurite" in complaint()
    stand_in = tmp_path / "node_modules/.bin/azurite-blob"
    stand_in.parent.mkdir(parents=True)
    stand_in.write_text('#!/bin/sh\necho "Node is too old for" >&2\necho "$@"\nexit 1\n')
    stand_in.chmod(0o755)
    assert "Node is too old for --blobHost 127.0.0.1" in complaint()
    assert "--disableTelemetry" in complaint()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"storage": "AccountName=a;SharedAccessSignature=secret"}, "an AccountKey"),
        ({"storage": "AccountName=a;AccountKey=secret!"}, "not base64"),
        ({"storage": "AccountName=a;AccountKey=a2V5;BlobEndpoint=secret"}, "http://"),
        ({"storage": " usedevelopmentstorage=True;\r\n", "azurite": True}, "not both"),
        ({"storageName": "prod"}, "needs storage or azurite"),
        ({"azurite": True, "storageName": "prod:secret!"}, "a key in base64"),
        ({"azurite": True, "storageName": "AccountKey=secret"}, "lower-case letters"),
        ({"azurite": True, "storageName": ["prod", "prod"]}, "the same name"),
        ({"transferTimeout": "PT0S"}, "at most P1D"),
        ({"mounts": {"data": "absent"}}, "a folder that exists"),
        ({"packages": [{"id": "a", "version": "1", "path": "absent"}]}, "zip file that exists"),
        ({"packages": [{"id": "../a", "version": "1", "path": "."}]}, "letters, digits"),
        ({"packages": [{"id": id, "version": "1", "path": "."} for id in "aA"]}, "the same id"),
    ],
)
def test_bad_options_name_their_cause(serve, config, cause):
    with pytest.raises(RuntimeError, match=f"exited with 2: .*{cause}") as refused:
        serve(config=config)
    assert "secret" not in str(refused.value)
