"""Drawn scenes, and running the command."""

import json
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

import houghforest as hf

Pixels: TypeAlias = NDArray[np.uint8]

ROOT = Path(__file__).parents[2]
PHOTO = ROOT / "assets" / "astronaut.jpg"
COMMAND = Path(sysconfig.get_path("scripts"), "houghforest")
CLASSES = ["cross", "ring"]
QUICK: dict[str, Any] = {"effort": 0.1, "regress_trees": 64, "verify_trees": 192, "refine_trees": 32, "name_trees": 16}


@dataclass
class Scenes:
    images: list[Pixels] = field(default_factory=list)
    boxes: list[list[list[int]]] = field(default_factory=list)
    labels: list[list[str]] = field(default_factory=list)

    def write(self, folder: Path) -> Path:
        """Saves them with a COCO label file, and returns its path."""
        folder.mkdir(parents=True, exist_ok=True)
        images = []
        annotations: list[dict[str, Any]] = []
        for index, pixels in enumerate(self.images):
            Image.fromarray(pixels).save(folder / f"{index:02}.png")
            images.append({"id": index, "file_name": f"{index:02}.png"})
            for (left, top, right, bottom), label in zip(self.boxes[index], self.labels[index], strict=True):
                box = [left, top, right - left, bottom - top]
                annotations.append({"image_id": index, "category_id": CLASSES.index(label), "bbox": box})
        categories = [{"id": index, "name": name} for index, name in enumerate(CLASSES)]
        path = folder / "labels.json"
        path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
        return path


def draw_scenes(seeds: Iterable[int]) -> Scenes:
    """Each has a bright ring and a bright cross on a dark, noisy ground."""
    scenes = Scenes()
    for seed in seeds:
        random = np.random.default_rng(seed)
        ground = random.integers(20, 90, 3) + random.integers(0, 16, (150, 200, 3))
        picture = Image.fromarray(ground.astype(np.uint8))
        pen = ImageDraw.Draw(picture)
        labels = [CLASSES[index] for index in random.permutation(2)]
        boxes = []
        for half, label in enumerate(labels):
            side = int(random.integers(40, 70))
            x = 100 * half + int(random.integers(2, 98 - side))
            y = int(random.integers(2, 148 - side))
            colour = tuple(random.integers(150, 256, 3).tolist())
            if label == "ring":
                pen.ellipse([x, y, x + side, y + side], outline=colour, width=side // 5)
            else:
                pen.line([x, y + side // 2, x + side, y + side // 2], colour, side // 4)
                pen.line([x + side // 2, y, x + side // 2, y + side], colour, side // 4)
            boxes.append([x, y, x + side, y + side])
        scenes.images.append(np.array(picture))
        scenes.boxes.append(boxes)
        scenes.labels.append(labels)
    return scenes


def write_video(path: Path, frames: list[Pixels]) -> None:
    """At 10 frames a second."""
    height, width, _ = frames[0].shape
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-r", "10", "-i", "-"]
    arguments = ["ffmpeg", "-v", "error", *raw, "-pix_fmt", "yuv420p", "-c:v", "mpeg4", "-q:v", "2", str(path)]
    subprocess.run(arguments, input=np.stack(frames).tobytes(), check=True)


def command(*arguments: object) -> str:
    """What the installed command prints."""
    return subprocess.run([COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True).stdout


def command_records(*arguments: object) -> list[dict[str, Any]]:
    return [json.loads(line) for line in command("detect", "--format", "jsonl", *arguments).splitlines()]


def assert_same(found: hf.Detections, record: dict[str, Any]) -> None:
    """The command rounds boxes to a hundredth of a pixel."""
    boxes = record["detections"]
    assert found.size == (record["width"], record["height"])
    assert found.class_name.tolist() == [one["class"] for one in boxes]
    assert found.confidence.tolist() == [np.float32(one["score"]) for one in boxes]
    np.testing.assert_allclose(found.xywh, np.reshape([one["box"] for one in boxes], (-1, 4)), atol=0.0051, rtol=0)


def run_python(program: str) -> str:
    """Runs a program in a new interpreter that can import this module, and returns what it prints."""
    arguments = [sys.executable, "-c", program]
    return subprocess.run(arguments, cwd=Path(__file__).parent, stdout=subprocess.PIPE, text=True, check=True).stdout
