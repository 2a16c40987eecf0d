"""The GPU decodes stamps, and must judge them as the CPU does."""

import gzip
import io
import os
import random
import struct

import fastavro
import pytest
from packets import container, read_tar, write_tar


def resized(fits, columns, rows):
    for key, side in ((b"NAXIS1  =", columns), (b"NAXIS2  =", rows)):
        at = fits.index(key) + len(key)
        fits = fits[:at] + b"%21d" % side + fits[at + 21 :]
    return fits + bytes(max(0, 4 * columns * rows - 4 * 63 * 63))


def flipped(data, chance):
    at = chance.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]


CHANGES = [
    lambda fits, chance: gzip.compress(fits, chance.randrange(10)),
    lambda fits, chance: flipped(gzip.compress(fits), chance),
    lambda fits, chance: gzip.compress(fits)[: chance.randrange(9000)],
    lambda fits, chance: gzip.compress(flipped(fits[:400], chance) + fits[400:]),
    lambda fits, chance: gzip.compress(resized(fits, chance.randint(1, 70), chance.randint(1, 70))),
    lambda fits, chance: gzip.compress(resized(fits, 900, 900)),
    lambda fits, chance: gzip.compress(fits[:2880] + bytes(len(fits) - 2880)),
    lambda fits, chance: gzip.compress(fits[:2880] + struct.pack(">f", float("nan")) * 4320),
    lambda fits, chance: gzip.compress(fits[: chance.randrange(len(fits))]),
    lambda fits, chance: fits,
]


@pytest.mark.parametrize("edge", ["corner", "centre"])
def test_odd_stamps_get_the_same_reasons(gpu, enrich, night, generated_models, tmp_path, edge):
    chance, members = random.Random(1), {}
    for number, packet in enumerate(read_tar(night)):
        reader = fastavro.reader(io.BytesIO(packet))
        alert = next(reader)
        stamp = alert[chance.choice(["cutoutScience", "cutoutTemplate", "cutoutDifference"])]
        fits = gzip.decompress(stamp["stampData"])
        stamp["stampData"] = CHANGES[number % len(CHANGES)](fits, chance)
        members[f"{number}.avro"] = container([alert], reader.writer_schema)
    arguments = [write_tar(tmp_path / "odd.tar", members), "--models", generated_models]
    on_gpu, on_cpu = (
        enrich(*arguments, "--no-fit", "--edge-stamps", edge, device=device)
        for device in ("cuda", "cpu")
    )
    assert [row["reasons"] for row in on_gpu] == [row["reasons"] for row in on_cpu]
    assert 20 < sum(row["classifications"]["acai_h"] is None for row in on_gpu) < 100
    for ours, expected in zip(on_gpu, on_cpu, strict=True):
        assert ours["classifications"] == pytest.approx(expected["classifications"], abs=1e-3)


def test_a_start_without_the_self_check_says_so(gpu, starling, night, generated_models):
    arguments = ["enrich", night, "--models", generated_models, "--device", "cuda", "-o", "-"]
    without = starling(*arguments, env=os.environ | {"STARLING_ONNXRUNTIME": "absent.so"})
    assert "scores were not checked at start-up" in without.stderr and "absent.so" in without.stderr
    assert "not checked" not in starling(*arguments).stderr
