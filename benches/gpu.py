"""Measure everything about a graphics card in one run of a few minutes, beside YOLO26n where CUDA is present.

    cargo build --release
    pip install ultralytics-opencv-headless    # only for YOLO26n
    python benches/gpu.py [--adapter NAME] [--json FILE]

The detector is the built-in `face` on the built-in portrait, looking for boxes of 40 px and up.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

ROOT = Path(__file__).resolve().parent.parent
SIZES = ((640, 480), (1920, 1080))
MIN_SIZE = 40
# YOLO finds boxes from about this many pixels, so it may shrink the frame until the smallest has that size.
YOLO_MIN_SIZE = 25
YOLO_STRIDE = 32
FIGURES = {
    "median_ms": "One frame, ms",
    "frames_per_second": "Frames a second, with frames in flight",
    "host_ms": "The host's own time, ms",
    "uploaded_bytes": "Bytes uploaded",
    "readback_bytes": "Bytes read back",
    "submissions": "Submissions",
    "passes": "Passes",
    "allocations": "Allocations once warm",
}


def houghforest(binary: Path, *arguments: str) -> Any:
    """Run a command and read its JSON. A failed check still prints its report."""
    done = subprocess.run([binary, *arguments, "--json"], stdout=subprocess.PIPE, text=True, check=False)
    if not done.stdout:
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def median_ms(run: Callable[[], object]) -> float:
    """Time `run` for two seconds."""
    times = []
    end = time.perf_counter() + 2
    while (start := time.perf_counter()) < end:
        run()
        times.append(1000 * (time.perf_counter() - start))
    return round(statistics.median(times), 3)


def yolo_ms(width: int, height: int, device: str) -> dict[str, float]:
    """Time YOLO26n in half precision, from a frame in memory to boxes in memory.

    It is untrained, which does not change its time. A CUDA graph spares it Python's time between layers.
    """
    torch = import_module("torch")
    torch.backends.cudnn.benchmark = True
    network = import_module("ultralytics").YOLO("yolo26n.yaml").model.eval().fuse(verbose=False).to(device).half()
    shape = [YOLO_STRIDE * -(-side * YOLO_MIN_SIZE // (MIN_SIZE * YOLO_STRIDE)) for side in (height, width)]
    frame = torch.randint(256, (1, height, width, 3), dtype=torch.uint8)
    uploaded = frame.to(device, copy=True)

    def detect() -> Any:
        pixels = torch.nn.functional.interpolate(uploaded.permute(0, 3, 1, 2).half(), shape, mode="bilinear")
        return network(pixels / 255)[0]

    def whole(run: Callable[[], Any]) -> None:
        uploaded.copy_(frame)
        run().cpu()

    with torch.inference_mode():
        for _ in range(3):
            whole(detect)
        times = {"YOLO26n in PyTorch, ms": median_ms(lambda: whole(detect))}
        if device == "cuda":
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                boxes = detect()
            times["YOLO26n as a CUDA graph, ms"] = median_ms(lambda: whole(lambda: graph.replay() or boxes))
    return times


def add_yolo(columns: dict[str, dict[str, float]]) -> str:
    """Add YOLO's rows, and say what it ran on or why it did not."""
    try:
        cuda = import_module("torch").cuda
        if not cuda.is_available():
            return "YOLO26n was not run: PyTorch finds no CUDA device"
        for (width, height), column in zip(SIZES, columns.values(), strict=True):
            times = yolo_ms(width, height, "cuda")
            speedup = min(times.values()) / column[f"{FIGURES['median_ms']}, rgb24"]
            column |= times | {"Times as fast as YOLO26n's best": round(speedup, 2)}
    except (ImportError, RuntimeError) as error:
        return f"YOLO26n was not run: {error}"
    return f"YOLO26n ran on {cuda.get_device_name()}"


def main() -> None:
    """Print the table, and write it as JSON if asked. Exit 1 if the adapter's boxes differ from the CPU's."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/houghforest")
    parser.add_argument("--adapter", default="0", help="a number or name from `houghforest devices`")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    arguments = parser.parse_args()

    check = houghforest(arguments.binary, "devices", "--check", "--adapter", arguments.adapter)
    device = check["devices"][-1]
    notes = [f"{device['adapter']}, driver {device['driver']}", f"Parity: {'exact' if check['parity'] else 'FAILED'}"]
    if not device["hardware"]:
        notes.append("This is a software adapter: its counts hold for a card, and its times do not.")
    columns: dict[str, dict[str, float]] = {}
    for width, height in SIZES:
        column = columns[f"{width}x{height}"] = {}
        for pixels in ("rgb24", "nv12"):
            flags = ["--size", f"{width}x{height}", "--pixel-format", pixels, "--min-size", str(MIN_SIZE)]
            bench = houghforest(arguments.binary, "bench", "--backend", "gpu", "--adapter", arguments.adapter, *flags)
            column |= {f"{name}, {pixels}": bench[key] for key, name in FIGURES.items()}
            column |= {f"Stage {name}, ms, {pixels}": value for name, value in bench["stages"].items()}
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": folder}
        notes.append(add_yolo(columns))

    rows = [["", *columns], ["---"] * (len(columns) + 1)]
    names = next(iter(columns.values()))
    rows += [[name, *(str(column.get(name, "")) for column in columns.values())] for name in names]
    sys.stdout.writelines(f"{note}\n" for note in [*notes, ""])
    sys.stdout.writelines(f"| {' | '.join(row)} |\n" for row in rows)
    if arguments.json:
        arguments.json.write_text(json.dumps({"notes": notes, "figures": columns, "check": check}, indent=2) + "\n")
    sys.exit(not check["parity"])


if __name__ == "__main__":
    main()
