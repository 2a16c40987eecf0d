"""Times `starling worker` from a filled queue, on real servers that it starts on loopback.

The last line is alerts per second, from the worker's first claim to its exit. Without further
options the worker runs with --no-classify --no-fit, and still reads every cutout.
"""

import argparse
import itertools
import os
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests" / "worker"))

from deployment import FILTER_QUEUE, PROPERTIES_ONLY, Deployment
from ingest import Stored, ingest, read_packets
from servers import Minio, Mongo, Valkey

TEMPLATES = 100
DEFAULT_ALERTS = {"mongo": 2000, "s3": 500}  # MinIO is slow to fill


def make_alerts(program: Path, packets: Path | None, count: int, folder: Path) -> list[Stored]:
    """The packets over and over, each time under a new candid and object."""
    if not packets:
        packets = folder / "night.tar"
        simulate = ["simulate", "--alerts", str(TEMPLATES), "-o", str(packets)]
        subprocess.run([program, *simulate], check=True, capture_output=True)
    templates = itertools.cycle(map(ingest, read_packets(packets)))
    return [next(templates).renumbered(10**18 + i, f"ZTF99b{i:07}") for i in range(count)]


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def time_worker(boom: Deployment, alerts: list[Stored], options: str, mongod: int) -> float:
    boom.db.ZTF_alerts.drop()  # rewriting the same results would cost the server less
    boom.db.ZTF_alerts.insert_many([one.alert for one in alerts])
    boom.db.client.admin.command("fsync")
    boom.valkey.flushall()
    boom.enqueue(alerts)
    own_before, mongod_before = sum(os.times()[2:4]), cpu_seconds(mongod)
    log = boom.drain(*shlex.split(options))
    own, server = sum(os.times()[2:4]) - own_before, cpu_seconds(mongod) - mongod_before
    if boom.valkey.llen(FILTER_QUEUE) != len(alerts):
        raise SystemExit(f"not every alert was forwarded:\n{log}")
    rate = float(re.findall(r"\((\d+) alerts/s\)", log)[0])
    micro = 1e6 / len(alerts)
    print(
        f"{options}\n{log}CPU us an alert: starling {own * micro:.0f}, mongod {server * micro:.0f}"
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the starling to time")
    parser.add_argument("store", choices=["mongo", "s3"], help="where the cutouts are")
    parser.add_argument("--alerts", type=int, help=f"how many (default: {DEFAULT_ALERTS})")
    parser.add_argument("--packets", type=Path, help="alerts to repeat (default: simulated ones)")
    parser.add_argument("--options", action="append", help="the worker's; repeat for more runs")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    count = arguments.alerts or DEFAULT_ALERTS[arguments.store]

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        alerts = make_alerts(program, arguments.packets, count, folder)
        mongo = Mongo(folder / "mongo")
        mongo.cache_gb = 0.5 + len(alerts) / 8000  # holds them all
        stack.enter_context(mongo)
        valkey = stack.enter_context(Valkey(folder / "valkey"))
        boom = stack.enter_context(Deployment(program, folder, valkey, mongo))
        if arguments.store == "s3":  # the cache starts empty, so every object comes from S3
            boom.use_s3(stack.enter_context(Minio(folder / "minio")), cache=valkey)
        boom.store(alerts)
        for options in arguments.options or [" ".join(PROPERTIES_ONLY)]:
            print(time_worker(boom, alerts, options, mongo.process.pid), flush=True)


if __name__ == "__main__":
    main()
