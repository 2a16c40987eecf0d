"""What Kafka adds to an alert's cost, on librdkafka's mock cluster over loopback.

Usage: python bench/kafka.py   (after `make everything`)
Runs `enrich` without scores or fits on the same simulated alerts, from and to files and topics.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from locations import PROGRAM
from mock_kafka import MockKafka
from packets import read_tar

PARTITIONS = 100
ALERTS = 50 * PARTITIONS  # the mock keeps about 5 MB of each partition
ROUNDS = 3


def microseconds_per_alert(source: str, output: str, group: str) -> float:
    flags = ["--group", group, "--until-end"] if source.startswith("kafka:") else []
    command = [PROGRAM, "enrich", source, *flags, "--no-classify", "--no-fit", "--device", "cpu"]
    with subprocess.Popen(
        [*command, "-o", output], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as run:
        log = run.stderr.read() if run.stderr else ""
        usage = os.wait4(run.pid, 0)[2]
    if f"enriched {ALERTS} alerts" not in log.replace(",", ""):
        sys.exit(log)
    return 1e6 * (usage.ru_utime + usage.ru_stime) / ALERTS


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, MockKafka() as kafka:
        night = f"{folder}/night.tar"
        subprocess.run([PROGRAM, "simulate", "--alerts", str(ALERTS), "-o", night], check=True)
        packets = read_tar(night)
        kafka.command(f"topic alerts {PARTITIONS}")
        kafka.produce("alerts", packets, PARTITIONS)
        print(f"{ALERTS} packets of {sum(map(len, packets)) / ALERTS / 1000:.0f} kB")
        for name, source, output in (
            ("archive to a pipe", night, "-"),
            ("topic to a pipe", kafka.url("alerts"), "-"),
            ("topic to a topic", kafka.url("alerts"), kafka.url("rows")),
        ):
            best = min(microseconds_per_alert(source, output, f"{name} {i}") for i in range(ROUNDS))
            print(f"{name}: {best:.0f} us of CPU per alert")


if __name__ == "__main__":
    main()
