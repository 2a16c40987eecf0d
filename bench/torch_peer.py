"""Times the classifiers in PyTorch and in starling on one GPU, and prints the ratios.

Inputs are already on the device. PyTorch replays a CUDA graph, in float16 and
channels-last, eager and compiled; its fastest form of each architecture is the one compared.
"""

import argparse
import importlib.util
import json
import multiprocessing
import statistics
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier, BrokenBarrierError, Lock
from typing import Any

REPLAYS = 100


def replay_ms(run: Callable[[], object]) -> float:
    """The median time of `run` as a CUDA graph."""
    import torch

    for _ in range(3):
        run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run()
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(REPLAYS + 1)]
    for mark in marks:
        graph.replay()
        mark.record()
    torch.cuda.synchronize()
    return float(statistics.median(marks[i].elapsed_time(marks[i + 1]) for i in range(REPLAYS)))


def time_form(
    build: Callable[[], Any], batch: int, mode: str, everyone: Barrier, gpu: Lock
) -> dict[str, float]:
    """Runs in a process of its own. All compile at once, but each has the GPU to itself while
    cuDNN picks its algorithms and while it is timed."""
    import torch
    from torch_networks import FEATURES, random

    try:
        torch.backends.cudnn.benchmark = True
        torch.set_grad_enabled(False)
        with torch.device("cuda"):
            network = build()
            inputs = random(batch, 3, 63, 63), random(batch, FEATURES)
        everyone.wait()
        with gpu:
            eager = replay_ms(lambda: network(*inputs))
        everyone.wait()
        compiled = torch.compile(network, mode=mode, fullgraph=True, dynamic=False)
        torch.testing.assert_close(compiled(*inputs), network(*inputs), atol=0.02, rtol=0)
        everyone.wait()
        with gpu:
            return {"eager": eager, f"compiled ({mode})": replay_ms(lambda: compiled(*inputs))}
    except BaseException:
        everyone.abort()
        raise


def time_pytorch(batch: int, modes: list[str]) -> dict[str, dict[str, float]]:
    """Milliseconds by architecture, then by form and setting."""
    from torch_networks import FORMS

    jobs = [(name, build, mode) for name in FORMS for build in FORMS[name] for mode in modes]
    context = multiprocessing.get_context("spawn")
    times: dict[str, dict[str, float]] = {name: {} for name in FORMS}
    with context.Manager() as manager, ProcessPoolExecutor(len(jobs), context) as pool:
        turns = manager.Barrier(len(jobs)), manager.Lock()
        futures = [pool.submit(time_form, build, batch, mode, *turns) for _, build, mode in jobs]
    # One failure breaks the barrier for the rest, so the cause is raised first.
    for future in futures:
        if not isinstance(future.exception(), BrokenBarrierError):
            future.result()
    for (name, build, _), future in zip(jobs, futures, strict=True):
        times[name] |= {f"{build.__name__}, {how}": ms for how, ms in future.result().items()}
    return times


def time_starling(program: Path) -> list[dict[str, Any]]:
    """What bench/classifiers reports for its largest batch."""
    output = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout
    rows = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    return [row for row in rows if row["batch"] == max(each["batch"] for each in rows)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--program",
        type=Path,
        default=Path(__file__).resolve().parent.parent / "build/bench/classifiers",
        help="starling's benchmark (default: build/bench/classifiers)",
    )
    parser.add_argument(
        "--modes",
        nargs="+",
        default=["default", "max-autotune-no-cudagraphs"],
        help="torch.compile modes to try (default: %(default)s)",
    )
    options = parser.parse_args()
    if not importlib.util.find_spec("torch"):
        print("PyTorch is not installed, so there is nothing to compare.")
        return
    import torch

    if not torch.cuda.is_available():
        print("PyTorch finds no GPU, so there is nothing to compare.")
        return
    if not options.program.is_file():
        parser.error(f"{options.program} does not exist; `make everything` builds it")

    ours = time_starling(options.program)
    batch = ours[0]["batch"]
    theirs = time_pytorch(batch, options.modes)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, {batch} alerts\n")
    for times in theirs.values():
        for setting, ms in times.items():
            print(f"{ms:8.3f} ms  {setting}")
    print(f"\n{'':10}{'PyTorch, ms':>14}{'starling, ms':>14}{'ratio':>8}")
    for row in ours:
        if row["architecture"] in theirs:
            best = min(theirs[row["architecture"]].values())
            print(f"{row['architecture']:10}{best:14.3f}{row['ms']:14.3f}{best / row['ms']:8.2f}")


if __name__ == "__main__":
    main()
