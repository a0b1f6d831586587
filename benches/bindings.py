"""Times the Python package beside `houghforest bench`, for docs/python.md. It needs an installed release build.

python benches/bindings.py [IMAGE] [--min-size PIXELS]
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import houghforest as hf

# As long as `bench` times single frames for.
SECONDS = 2.0


def frame_times(image: Path, min_size: float) -> list[float]:
    """The milliseconds of each frame, for a new detector on one thread."""
    detector = hf.Detector(backend="cpu", threads=1, min_size=min_size)
    frame = hf.load_image(image)
    detector.detect(frame)
    times: list[float] = []
    end = time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < end:
        detector.detect(frame)
        times.append(1000 * (time.perf_counter() - start))
    return times


def command_time(image: Path, min_size: float) -> float:
    flags = ["--backend=cpu", "--threads=1", f"--min-size={min_size}", "--json"]
    printed = subprocess.check_output([sys.executable, "-m", "houghforest", "bench", str(image), *flags])
    return float(json.loads(printed)["median_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("image", type=Path, nargs="?", default=Path(__file__).parents[1] / "assets" / "astronaut.jpg")
    parser.add_argument("--min-size", type=float, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    # The three take turns, so that a change in the machine's speed falls on all alike.
    rounds = []
    print("bench ms  Python ms   ratio  two threads over one")
    for _ in range(arguments.rounds):
        native = command_time(arguments.image, arguments.min_size)
        alone = frame_times(arguments.image, arguments.min_size)
        with ThreadPoolExecutor(2) as pool:
            pair = list(pool.map(frame_times, [arguments.image] * 2, [arguments.min_size] * 2))
        python = statistics.median(alone)
        rounds.append([native, python, python / native, sum(map(len, pair)) / len(alone)])
        print(*(f"{figure:9.3f}" for figure in rounds[-1]))
    print(*(f"{statistics.median(column):9.3f}" for column in zip(*rounds, strict=True)), " medians")


if __name__ == "__main__":
    main()
