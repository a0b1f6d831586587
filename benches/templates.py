"""Measure `train --template` on copies at known poses, beside OpenCV's pyramid of turned templates.

    pip install opencv-python-headless
    cargo build --release
    python benches/templates.py TEMPLATE [--scene PHOTO] [--pictures N]

Copies lie at any angle on a mottled ground, each in other light, and every third is a quarter hidden.
With --scene, both are timed on that photo instead.
"""

from __future__ import annotations

import argparse
import json
import math
import statistics
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

cv2 = import_module("cv2")
np = import_module("numpy")

ROOT = Path(__file__).resolve().parent.parent
COLUMNS, ROWS = 3, 2
HIDDEN = 0.25
# OpenCV's search: the template's least side at the top of the pyramid, and the least correlation there and at the end.
TOP_SIDE = 16
TOP_SCORE = 0.5
LEAST_SCORE = 0.6
# Pixels that a match may move from one level to the next.
SLACK = 3


class Pose(NamedTuple):
    x: float
    y: float
    angle: float


def placement(pose: Pose, size: tuple[int, int]) -> Any:
    """The matrix that takes the pixels of a picture of this size to where it lies."""
    cos, sin = math.cos(math.radians(pose.angle)), math.sin(math.radians(pose.angle))
    x, y = ((side - 1) / 2 for side in size)
    return np.array([[cos, -sin, pose.x - 0.5 - cos * x + sin * y], [sin, cos, pose.y - 0.5 - sin * x - cos * y]])


def draw(template: Any, seed: int) -> tuple[Any, list[Pose]]:
    rng = np.random.default_rng(seed)
    height, width = template.shape
    cell = int(1.15 * math.hypot(width, height))
    size = (COLUMNS * cell, ROWS * cell)
    ground = rng.uniform(40, 220, (8 * ROWS, 8 * COLUMNS)).astype("float32")
    picture = cv2.resize(ground, size, interpolation=cv2.INTER_CUBIC)
    poses = []
    for index in range(COLUMNS * ROWS):
        x, y = (np.array([index % COLUMNS, index // COLUMNS]) + 0.5 + rng.uniform(-0.06, 0.06, 2)) * cell
        poses.append(Pose(x, y, rng.uniform(0, 360)))
        copy = template.astype("float32") * rng.uniform(0.55, 1.0) + rng.uniform(-10, 20)
        if index % 3 == 0:
            across, down = np.meshgrid(np.arange(width), np.arange(height))
            way = rng.uniform(0, math.tau)
            depth = across * math.cos(way) + down * math.sin(way)
            copy[depth < np.quantile(depth, HIDDEN)] = rng.uniform(0, 255)
        matrix = placement(poses[-1], (width, height))
        alpha = cv2.warpAffine(np.ones_like(copy), matrix, size)
        picture = picture * (1 - alpha) + cv2.warpAffine(copy, matrix, size)
    return (picture + rng.normal(0, 3, picture.shape)).clip(0, 255).astype("uint8"), poses


def peak(before: float, own: float, after: float) -> float:
    """The top of the parabola through three scores."""
    return min(max((after - before) / (2 * max(2 * own - before - after, 1e-9)), -0.5), 0.5)


def match_near(picture: Any, template: Any, pose: Pose) -> tuple[float, Pose]:
    """The best match within a few pixels of a pose, at its angle."""
    size = (template.shape[1] + 2 * SLACK, template.shape[0] + 2 * SLACK)
    matrix = placement(pose, size)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    scores = cv2.matchTemplate(cv2.warpAffine(picture, matrix, size, flags=flags), template, cv2.TM_CCOEFF_NORMED)
    _, score, _, (x, y) = cv2.minMaxLoc(scores)
    padded = np.pad(scores, 1, "edge")
    step = np.array([x + peak(*padded[y + 1, x : x + 3]), y + peak(*padded[y : y + 3, x + 1])]) - SLACK
    across, down = matrix[:, :2] @ step
    return score, Pose(pose.x + across, pose.y + down, pose.angle)


def distinct(matches: list[tuple[float, Pose]], distance: float, degrees: float) -> list[tuple[float, Pose]]:
    kept: list[tuple[float, Pose]] = []
    for score, pose in sorted(matches, reverse=True):
        if all(math.dist(pose[:2], other[:2]) > distance or turn(pose, other) > degrees for _, other in kept):
            kept.append((score, pose))
    return kept


def turn(a: Pose, b: Pose) -> float:
    return abs((a.angle - b.angle + 180) % 360 - 180)


def opencv(picture: Any, template: Any) -> list[Pose]:
    """Tries every angle at the top of a pyramid, and follows each match down."""
    levels = [(picture, template)]
    while min(levels[-1][1].shape) >= 2 * TOP_SIDE:
        half = [cv2.resize(own, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for own in levels[-1]]
        levels.append((half[0], half[1]))
    picture, top = levels.pop()
    step = math.degrees(2 / max(top.shape))
    side = int(math.hypot(*picture.shape))
    matches = []
    for angle in np.arange(0, 360, step):
        matrix = placement(Pose(picture.shape[1] / 2, picture.shape[0] / 2, angle), (side, side))
        turned = cv2.warpAffine(picture, matrix, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        scores = cv2.matchTemplate(turned, top, cv2.TM_CCOEFF_NORMED)
        for y, x in np.argwhere((scores >= TOP_SCORE) & (scores == cv2.dilate(scores, np.ones((7, 7))))):
            centre = matrix @ [x + (top.shape[1] - 1) / 2, y + (top.shape[0] - 1) / 2, 1] + 0.5
            matches.append((scores[y, x], Pose(centre[0], centre[1], angle)))
    matches = distinct(matches, min(top.shape) / 2, 45)
    for picture, own in reversed(levels):
        step /= 2
        followed = []
        for _, (x, y, angle) in matches:
            three = [match_near(picture, own, Pose(2 * x, 2 * y, angle + way * step)) for way in (-1, 0, 1)]
            score, pose = max(three)
            if pose.angle == angle:
                pose = pose._replace(angle=angle + step * peak(*(score for score, _ in three)))
            if score >= LEAST_SCORE:
                followed.append((score, pose))
        matches = followed
    return [pose for _, pose in distinct(matches, min(template.shape) / 2, 360)]


def report(name: str, found: list[list[Pose]], truth: list[list[Pose]], size: float) -> None:
    shifts, turns = [], []
    for own, poses in zip(found, truth, strict=True):
        for pose in poses:
            near = [other for other in own if math.dist(pose[:2], other[:2]) < size / 10 and turn(pose, other) < 10]
            shifts += [math.dist(pose[:2], other[:2]) for other in near[:1]]
            turns += [turn(pose, other) for other in near[:1]]
    errors = f"{statistics.median(turns):.3f}°, {statistics.median(shifts):.3f} px" if turns else "none"
    false = sum(map(len, found)) - len(turns)
    print(f"{name}: {len(turns)} of {sum(map(len, truth))} found, {false} false; median error {errors}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("template")
    parser.add_argument("--scene")
    parser.add_argument("--pictures", type=int, default=20)
    parser.add_argument("--binary", default=ROOT / "target/release/houghforest")
    args = parser.parse_args()

    def run(*words: str) -> str:
        return subprocess.run([args.binary, *words], check=True, stdout=subprocess.PIPE, text=True).stdout

    template = cv2.imread(args.template, cv2.IMREAD_GRAYSCALE)
    with tempfile.TemporaryDirectory() as folder:
        model = f"{folder}/model.hf"
        run("train", "--template", args.template, "-o", model)
        if args.scene:
            timing = json.loads(run("bench", "-m", model, args.scene, "--backend", "cpu", "--json"))
            print(f"houghforest: {timing['detections']} found in {timing['median_ms']:.0f} ms")
            scene = cv2.imread(args.scene, cv2.IMREAD_GRAYSCALE)
            times = []
            for _ in range(3):
                start = time.perf_counter()
                count = len(opencv(scene, template))
                times.append(time.perf_counter() - start)
            print(f"OpenCV: {count} found in {1000 * min(times):.0f} ms")
            return
        truth, ours, theirs = [], [], []
        for seed in range(args.pictures):
            picture, poses = draw(template, seed)
            cv2.imwrite(f"{folder}/picture.bmp", picture)
            record = json.loads(run("detect", "-m", model, f"{folder}/picture.bmp", "--format", "jsonl"))
            boxes = [(*found["box"], found["angle"]) for found in record["detections"]]
            truth.append(poses)
            ours.append([Pose(x + w / 2, y + h / 2, angle) for x, y, w, h, angle in boxes])
            theirs.append(opencv(picture, template))
        for name, found in (("houghforest", ours), ("OpenCV", theirs)):
            report(name, found, truth, math.sqrt(template.size))


if __name__ == "__main__":
    main()
