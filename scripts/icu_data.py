"""Cuts ICU's data library down to what the bundled libraries ask of it.

starling does not use ICU, but conda-forge's builds of four libraries link it. libmongoc prepares
passwords with it, libpsl reads host names, DuckDB knows time zones, and libxml2 could convert text
that iconv cannot. Nearly all of the data is locales and code pages, which none of that needs.
"""

import re
import struct
import subprocess
import tempfile
from pathlib import Path

KEPT = re.compile(
    rb"icudt\w+/(cnvalias\.icu|\w+\.(nrm|spp)|coll/res_index\.res|(root|pool|res_index|zoneinfo64"
    rb"|timezoneTypes|keyTypeData|supplementalData|metadata|langInfo)\.res)"
)
ALIGNMENT = 16


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % ALIGNMENT)


def trimmed(package: bytes) -> bytes:
    """A package is a header, a count, pairs of offsets to a name and an item, names and items."""
    (header_size,) = struct.unpack_from("<H", package)
    body = package[header_size:]
    (count,) = struct.unpack_from("<I", body)
    entries = list(struct.iter_unpack("<II", body[4 : 4 + 8 * count]))
    ends = [start for _, start in entries[1:]] + [len(body)]
    items = {
        name + b"\0": padded(body[start:end])
        for (at, start), end in zip(entries, ends, strict=True)
        if KEPT.fullmatch(name := body[at : body.index(0, at)])
    }
    table, names = struct.pack("<I", len(items)), b"".join(items)
    name_at = 4 + 8 * len(items)
    item_at = len(padded(bytes(name_at) + names))
    for name, item in items.items():
        table += struct.pack("<II", name_at, item_at)
        name_at, item_at = name_at + len(name), item_at + len(item)
    return package[:header_size] + padded(table + names) + b"".join(items.values())


def trim(library: Path, copy: Path) -> None:
    """The library holds one symbol, the package, which fills its .rodata."""
    symbol = f"icudt{library.suffix[1:]}_dat"
    source = f'.section .rodata\n.balign {ALIGNMENT}\n.globl {symbol}\n{symbol}: .incbin "data"\n'
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        subprocess.run(["objcopy", "-O", "binary", "-j", ".rodata", library, data], check=True)
        data.write_bytes(trimmed(data.read_bytes()))
        link = ["gcc", "-shared", "-nostdlib", "-Wl,-z,noexecstack", "-x", "assembler", "-"]
        subprocess.run([*link, "-o", copy], input=source, text=True, cwd=scratch, check=True)
