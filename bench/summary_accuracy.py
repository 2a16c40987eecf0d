"""Compares the summary's peaks, and the brightest points, with simulated supernovae's true peaks.

The truth is one time for each supernova, and each band's magnitude then. A band that peaks later
therefore seems too bright by either method.
"""

import argparse
import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd


def summaries(program: str, curves: Path) -> pd.DataFrame:
    command = [program, "fit", str(curves), "--device", "cpu", "--fields", "summary", "-o", "-"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = pd.read_json(io.StringIO(lines), lines=True, dtype=False)
    return pd.json_normalize(rows["summary"].tolist()).set_index(rows["object_id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with curves.csv and labels.csv")
    parser.add_argument("--program", default="build/starling")
    parser.add_argument("--type", default="SN", help="how the type's name starts")
    options = parser.parse_args()
    points = pd.read_csv(options.folder / "curves.csv")
    truth = pd.read_csv(options.folder / "labels.csv", index_col="object_id")
    truth = truth[truth["type"].str.startswith(options.type) & truth["true_peak_mag_r"].notna()]
    ours = summaries(options.program, options.folder / "curves.csv").reindex(truth.index)

    tables = []
    for band in "ugrizy":
        own = points[points["band"] == band]
        top = own.loc[own.groupby("object_id")["flux_njy"].idxmax()].set_index("object_id")
        top = top[top["flux_njy"] > 0].reindex(truth.index)
        mag, mjd = truth[f"true_peak_mag_{band}"], truth["true_peak_mjd"]
        misses = {
            "summary, mag": ours[f"{band}.peak_mag"] - mag,
            "brightest, mag": 31.4 - 2.5 * np.log10(top["flux_njy"]) - mag,
            "summary, days": ours[f"{band}.peak_jd"] - 2400000.5 - mjd,
            "brightest, days": top["mjd"] - mjd,
        }
        table = pd.DataFrame(misses).abs().dropna(subset=["summary, mag", "brightest, mag"])
        covered = table["summary, mag"] < ours[f"{band}.peak_mag_err"][table.index]
        tables.append(table.assign(band=band, covered=covered))
    every = pd.concat(tables)
    groups = pd.concat([every, every.assign(band="all")]).groupby("band", sort=False)
    report = groups[list(misses)].median().assign(peaks=groups.size())
    print(f"Median absolute errors on {len(truth)} supernovae, where both give a peak")
    print(report.assign(within_1_sigma=groups["covered"].mean()).round(3).to_string())
    print("Mean:", every[list(misses)].mean().round(3).to_dict())


if __name__ == "__main__":
    main()
