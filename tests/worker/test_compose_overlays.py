"""The overlays in deploy/, merged by Compose with files of the shape that BOOM's have."""

import json
import os
import subprocess

import pytest
from locations import ROOT

SCHEDULER = {
    "image": "boom",
    "build": {"context": "."},
    "command": ["/app/scheduler", "ztf"],
    "healthcheck": {"test": ["CMD", "/app/check"]},
    "profiles": ["prod"],
    "networks": ["boom"],
    "volumes": ["./config.yaml:/app/config.yaml", "./data/models:/app/data/models:ro"],
    "environment": {
        "BOOM_DATABASE__HOST": "mongo",
        "BOOM_DATABASE__PASSWORD": "${BOOM_DATABASE__PASSWORD:?}",
        "BOOM_CUTOUTS_STORAGE__TYPE": "mongo",
        "BOOM_CUTOUTS_STORAGE__HOST": "mongo",
    },
}
STORES = {
    "mongo": {"BOOM_CUTOUTS_STORAGE__HOST": "mongo-cutouts"},
    "s3-external": {
        "BOOM_CUTOUTS_STORAGE__TYPE": "s3",
        "BOOM_CUTOUTS_STORAGE__ENDPOINT_URL": "${BOOM_CUTOUTS_STORAGE__ENDPOINT_URL:-}",
    },
}


def merged_services(folder, files):
    names = [word for file in files for word in ("-f", file)]
    command = ["docker-compose", *names, "--profile", "prod", "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], "HOME": folder}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("store", [None, *STORES])
def test_starling_gets_the_schedulers_settings_and_its_work(tmp_path, store):
    booms = {
        "docker-compose.yaml": SCHEDULER,
        "docker-compose.cuda.yaml": {"environment": {"BOOM_GPU__ENABLED": "true"}},
    }
    ours, cutouts = ["compose.starling.yaml"], f"docker-compose.cutouts-{store}.yaml"
    if store:
        booms[cutouts] = {"environment": STORES[store]}
        ours.append("compose.starling-cutouts.yaml")
    for name, scheduler in booms.items():
        content = {"services": {"scheduler-ztf": scheduler}, "networks": {"boom": None}}
        (tmp_path / name).write_text(json.dumps(content))
    (tmp_path / ".env").write_text(f"BOOM_DATABASE__PASSWORD=p\nSTARLING_CUTOUTS_FILE={cutouts}\n")

    before = merged_services(tmp_path, booms)["scheduler-ztf"]
    after = merged_services(tmp_path, [*booms, *(ROOT / "deploy" / name for name in ours)])
    off = {"BOOM_WORKERS__ZTF__ENRICHMENT__N_WORKERS": "0", "BOOM_GPU__ENABLED": "false"}
    assert after["scheduler-ztf"] == before | {"environment": before["environment"] | off}
    starling = after["starling"]
    assert starling["environment"].items() >= before["environment"].items()
    assert (starling["volumes"], starling["networks"]) == (before["volumes"], before["networks"])
    assert [starling["image"], *starling["command"]] == ["starling", "worker"]
    assert not starling.keys() & {"build", "healthcheck", "ports"}


def test_the_lsst_overlay(tmp_path):
    base = tmp_path / "docker-compose.yaml"
    base.write_text(
        json.dumps({"services": {"scheduler-lsst": SCHEDULER}, "networks": {"boom": {}}})
    )
    files = ["-f", base, "-f", ROOT / "deploy" / "compose.starling-lsst.yaml"]
    merged = subprocess.check_output(
        ["docker-compose", *files, "--profile", "prod", "config", "--format", "json"],
        env=os.environ | {"BOOM_DATABASE__PASSWORD": "secret"},
    )
    services = json.loads(merged)["services"]
    assert services["starling-lsst"]["command"] == ["worker", "--survey", "lsst"]
    assert services["starling-lsst"]["environment"]["BOOM_DATABASE__HOST"] == "mongo"
    assert (
        services["scheduler-lsst"]["environment"]["BOOM_WORKERS__LSST__ENRICHMENT__N_WORKERS"]
        == "0"
    )
