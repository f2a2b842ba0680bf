"""Uses TLS and a data folder in a process whose own OpenSSL and SQLite every library can see."""

import ctypes
import json
import sqlite3
import ssl
import sys
import urllib.request

import batchite

for name in ("libcrypto.so.3", "libssl.so.3", "libsqlite3.so.0", "libexpat.so.1", "libz.so.1"):
    ctypes.CDLL(name, ctypes.RTLD_GLOBAL)

with batchite.Emulator(json.loads(sys.argv[1]), data="/data") as emulator:
    emulator.wait_until_at_rest()
    trust = ssl.create_default_context(cafile=emulator.environment()["BATCHITE_CA_FILE"])
    secure = emulator.endpoint.replace("http:", "https:")
    urllib.request.urlopen(f"{secure}/_batchite/health", context=trust)
    assert sqlite3.connect(":memory:").execute("SELECT 1").fetchone() == (1,)
