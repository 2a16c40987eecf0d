"""Draws the file that `starling enrich --trace` writes.

Usage: python bench/plot_trace.py TRACE.csv PICTURE.png
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

trace = pd.read_csv(sys.argv[1])
figure, (terms, depth) = plt.subplots(
    2, sharex=True, figsize=(8, 4.5), height_ratios=(3, 1), layout="constrained"
)
paced = trace[trace.bootstrapping == 0]
for name in ("interval", "feed_forward", "proportional", "integral"):
    terms.plot(paced.time_ms, paced[f"{name}_ms"], label=name.replace("_", "-"), linewidth=1)
terms.set_ylabel("ms")
terms.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
depth.step(trace.time_ms, trace.depth, where="post", color="black", linewidth=1)
depth.set(xlabel="time, ms", ylabel="batches\nwaiting", yticks=range(trace.depth.max() + 2))
figure.savefig(sys.argv[2], dpi=100)
