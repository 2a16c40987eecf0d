"""The part of ICU's data that an installed copy carries serves the libraries that link ICU."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

from locations import ROOT

LIBRARIES = Path(sys.prefix, "lib")
# In a process of its own, where the trimmed library is loaded before the whole one can be.
USES = r"""
import sys
from ctypes import *

trimmed, libraries, major = sys.argv[1:]
CDLL(trimmed)
icu, duckdb = CDLL(f"{libraries}/libicuuc.so.{major}"), CDLL(f"{libraries}/libduckdb.so")
assert f"{libraries}/libicudata" not in open("/proc/self/maps").read()

saslprep, status, password, out = 10, c_int(), "p\u00adw\u2168", create_string_buffer(64)
open_profile, prepare = icu[f"usprep_openByType_{major}"], icu[f"usprep_prepare_{major}"]
open_profile.restype = c_void_p
profile = c_void_p(open_profile(saslprep, byref(status)))
size = prepare(profile, password.encode("utf-16le"), len(password), out, 32, 0, None, byref(status))
print(out.raw[: 2 * size].decode("utf-16le"))

database, connection, result = c_void_p(), c_void_p(), create_string_buffer(256)
assert duckdb.duckdb_open(None, byref(database)) == 0
assert duckdb.duckdb_connect(database, byref(connection)) == 0
assert duckdb.duckdb_query(connection, b"SELECT to_timestamp(0)::VARCHAR", result) == 0
duckdb.duckdb_value_varchar.restype = c_char_p
print(duckdb.duckdb_value_varchar(result, c_uint64(0), c_uint64(0)).decode())
"""


def test_passwords_and_time_zones_work_with_the_trimmed_data(tmp_path):
    whole = min(LIBRARIES.glob("libicudata.so.*"))
    trimmed = tmp_path / whole.name
    runpy.run_path(ROOT / "scripts/icu_data.py")["trim"](whole, trimmed)
    subprocess.run(["patchelf", "--set-soname", whole.name, trimmed], check=True)
    assert trimmed.stat().st_size < whole.stat().st_size / 10

    command = [sys.executable, "-c", USES, trimmed, LIBRARIES, whole.suffix[1:]]
    variables = os.environ | {"TZ": "Asia/Tokyo"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["pwIX", "1970-01-01 09:00:00+09"], done.stderr
