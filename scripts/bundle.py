"""Installs a build into a folder that runs wherever it is moved.

    python scripts/bundle.py BUILD FOLDER

Run it with the environment's Python. Each library taken from the environment gets a name of its
own, so that it never stands in for, or is displaced by, a copy that the host program has loaded.
"""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import icu_data

ENVIRONMENT = Path(sys.prefix)
OPENED_AT_RUN_TIME = ("libonnxruntime.so.1", "libduckdb.so")  # by these names
CERTIFICATES = "ssl/cacert.pem"
CUDA_RUNTIME = "targets/x86_64-linux/lib/libcudart_static.a"


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_from_environment(binary: Path) -> list[str]:
    names = run("patchelf", "--print-needed", binary).split()
    return [name for name in names if (ENVIRONMENT / "lib" / name).exists()]


def private_name(name: str) -> str:
    return name if name in OPENED_AT_RUN_TIME else name.replace(".so", "-starling.so", 1)


def unshare_unique_symbols(library: Path) -> None:
    """Makes each STB_GNU_UNIQUE symbol weak.

    The loader merges those across a whole process, and two copies of libstdc++ that share some of
    their locale ids, but not all, crash.
    """
    weak, unique, symbol_size, info_offset, dynamic_symbols = 2, 10, 24, 4, 11
    elf = bytearray(library.read_bytes())
    (headers,) = struct.unpack_from("<Q", elf, 0x28)
    header_size, count = struct.unpack_from("<HH", elf, 0x3A)
    for header in range(headers, headers + count * header_size, header_size):
        _, kind, _, _, start, size = struct.unpack_from("<IIQQQQ", elf, header)
        if kind == dynamic_symbols:
            for info in range(start + info_offset, start + size, symbol_size):
                if elf[info] >> 4 == unique:
                    elf[info] = weak << 4 | elf[info] & 0xF
    library.write_bytes(elf)


def relink(binary: Path, search_path: str) -> list[str]:
    """Points `binary` at the private libraries, and returns their public names."""
    needed = needed_from_environment(binary)
    renames = [word for name in needed for word in ("--replace-needed", name, private_name(name))]
    if renames:
        run("patchelf", *renames, binary)
    run("patchelf", "--force-rpath", "--set-rpath", search_path, binary)
    return needed


def copy_libraries(folder: Path) -> set[str]:
    private = folder / "lib" / "starling"
    private.mkdir(exist_ok=True)
    wanted = list(OPENED_AT_RUN_TIME)
    wanted += relink(folder / "bin" / "starling", "$ORIGIN/../lib/starling")
    wanted += relink((folder / "lib" / "libstarling.so").resolve(), "$ORIGIN/starling")
    copied = set()
    while wanted:
        if (name := wanted.pop()) in copied:
            continue
        copied.add(name)
        copy = private / private_name(name)
        if name.startswith("libicudata."):
            icu_data.trim(ENVIRONMENT / "lib" / name, copy)
        else:
            run("strip", "--strip-unneeded", "-o", copy, ENVIRONMENT / "lib" / name)
        unshare_unique_symbols(copy)
        run("patchelf", "--set-soname", copy.name, copy)
        wanted += relink(copy, "$ORIGIN")
    return copied


def packages_of(files: Iterable[str]) -> list[dict[str, Any]]:
    real = {
        os.path.relpath((ENVIRONMENT / file).resolve(), ENVIRONMENT.resolve()) for file in files
    }
    records = (json.loads(path.read_text()) for path in ENVIRONMENT.glob("conda-meta/*.json"))
    return sorted((r for r in records if real.intersection(r["files"])), key=lambda r: r["name"])


def copy_licences(packages: list[dict[str, Any]], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    lines = [
        "This distribution carries parts of these conda-forge packages. Each one's recipe, which",
        "names its source, is in its conda-forge feedstock. Their licence texts are beside this.",
        "",
    ]
    for package in packages:
        name = package["name"]
        lines.append(f"{name} {package['version']} {package['build']}: {package.get('license')}")
        unpacked = Path(package["extracted_package_dir"])
        if not unpacked.is_dir():
            print(f"The package cache has lost {name}, so its licence is missing", file=sys.stderr)
        elif (unpacked / "info" / "licenses").is_dir():
            shutil.copytree(unpacked / "info" / "licenses", folder / name, dirs_exist_ok=True)
        for file in package["files"]:
            if file.startswith("share/licenses/"):
                shutil.copy(ENVIRONMENT / file, folder / f"{name}-{Path(file).name}")
    (folder / "README").write_text("\n".join(lines) + "\n")


def bundle(build: Path, folder: Path) -> None:
    run("cmake", "--install", build, "--prefix", folder, "--strip")
    files = [f"lib/{name}" for name in copy_libraries(folder)] + [CERTIFICATES]
    shutil.copy(ENVIRONMENT / CERTIFICATES, folder / "share" / "starling")
    if re.search("^STARLING_CUDA:BOOL=ON", (build / "CMakeCache.txt").read_text(), re.MULTILINE):
        files.append(CUDA_RUNTIME)
    copy_licences(packages_of(files), folder / "share" / "starling" / "licences")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    bundle(Path(sys.argv[1]), Path(sys.argv[2]).expanduser().resolve())
