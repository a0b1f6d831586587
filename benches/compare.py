"""Time houghforest beside the detectors that a user would pick instead, on this machine.

    pip install dlib-bin 'opencv-python-headless<5' onnxruntime onnx ultralytics-opencv-headless
    cargo build --release
    python benches/compare.py [--image PHOTO] [--json FILE]

Every detector gets the same decoded frame and all cores, and looks for boxes of about 100 px and up.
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
    from collections.abc import Callable, Sequence

ROOT = Path(__file__).resolve().parent.parent
SIZES = ((640, 480), (1920, 1080))
FRAMES = 200
cv2 = import_module("cv2")


def haar() -> Callable[[Any], object]:
    """Prepare OpenCV's cascade. Its box of 77 px holds a face whose box here is 100 px tall."""
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    return lambda frame: cascade.detectMultiScale(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), 1.1, 3, minSize=(77, 77))


def output(command: Sequence[str | Path], folder: Path | None = None) -> str:
    """Run a command and return what it prints."""
    quiet = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(folder)}
    environment = os.environ | quiet
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def median_ms(run: Callable[[], object], repeats: int) -> float:
    """Time `run`, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        run()
        times.append(1000 * (time.perf_counter() - start))
    return round(statistics.median(times[1:]), 2)


def yolo(frame: Any, folder: Path) -> Callable[[], object]:
    """Prepare YOLO26n for the frame shrunk 4x. It is untrained, which does not change its time."""
    runtime = import_module("onnxruntime")
    height, width = (32 * -(-side // 128) for side in frame.shape[:2])
    script = "import ultralytics; ultralytics.YOLO('yolo26n.yaml')"
    script += f".export(format='onnx', imgsz=({height}, {width}), simplify=False)"
    output([sys.executable, "-c", script], folder)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    # Untrained weights underflow, and spinning threads would slow the next detector.
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    network = runtime.InferenceSession(str(folder / "yolo26n.onnx"), options)
    blob = cv2.dnn.blobFromImage
    return lambda: network.run(None, {"images": blob(frame, 1 / 255, (width, height), swapRB=True)})


def one_size(frame: Any, binary: Path, folder: Path) -> dict[str, float]:
    """Give each detector's milliseconds for one frame, and for whole processes over many."""
    cascade = haar()
    people = cv2.HOGDescriptor()
    people.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    faces = import_module("dlib").get_frontal_face_detector()
    peers = {
        "OpenCV HOG": lambda: people.detectMultiScale(frame, winStride=(8, 8), scale=1.1),
        "dlib HOG": lambda: faces(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), 0),
        "OpenCV Haar": lambda: cascade(frame),
        "YOLO26n, frame shrunk 4x": yolo(frame, folder),
    }
    times = {name: median_ms(run, 31) for name, run in peers.items()}

    path = folder / "frame.ppm"
    cv2.imwrite(str(path), frame)
    runs = [(model, flags) for flags in (["--min-size", "100"], []) for model in ("face", "person")]
    for model, flags in runs:
        bench = json.loads(output([binary, "bench", path, "--json", "--backend", "cpu", "-m", model, *flags]))
        times[f"houghforest {' '.join([model, *flags])}, {bench['adapter']}"] = bench["median_ms"]

    processes: dict[str, list[str | Path]] = {
        "OpenCV Haar": [sys.executable, __file__, "--haar"],
        "houghforest face --min-size 100": [binary, "detect", "--min-size", "100"],
    }
    for name, command in processes.items():
        start = time.perf_counter()
        output([*command, *[path] * FRAMES])
        times[f"whole process, {FRAMES} frames: {name}"] = round(1000 * (time.perf_counter() - start))
    return times


def main() -> None:
    """Print the table, and write it as JSON if asked."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--image", type=Path, default=ROOT / "assets/astronaut.jpg")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/houghforest")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    parser.add_argument("--haar", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.haar:
        cascade = haar()
        sys.stdout.writelines(f"{cascade(cv2.imread(path))}\n" for path in arguments.haar)
        return
    photo = cv2.imread(str(arguments.image))
    if photo is None:
        parser.error(f"{arguments.image}: not a readable image")
    with tempfile.TemporaryDirectory() as folder:
        columns = {
            f"{width}x{height}": one_size(cv2.resize(photo, (width, height)), arguments.binary, Path(folder))
            for width, height in SIZES
        }
    rows = [["Milliseconds", *columns], ["---"] * (len(columns) + 1)]
    rows += [[name, *(str(column[name]) for column in columns.values())] for name in next(iter(columns.values()))]
    sys.stdout.writelines(f"| {' | '.join(row)} |\n" for row in rows)
    if arguments.json:
        arguments.json.write_text(json.dumps(columns, indent=2) + "\n")


if __name__ == "__main__":
    main()
