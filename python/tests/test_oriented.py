"""Turned boxes, templates and partial labels."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
import supervision
from PIL import Image, ImageDraw

import houghforest as hf
from support import QUICK, Pixels, assert_same, command, command_records

SIDES = (64, 28)
# The centre and the angle of each key in the picture that the tests search.
POSES = [(55, 60, 30), (150, 85, 250)]


def key() -> Image.Image:
    """A ring with a toothed shaft to its right, on a transparent ground."""
    picture = Image.new("RGBA", SIDES)
    pen = ImageDraw.Draw(picture)
    pen.ellipse([1, 1, 26, 26], outline="gold", width=6)
    pen.rectangle([25, 10, 62, 16], "gold")
    pen.rectangle([48, 16, 56, 26], "gold")
    return picture


def scene(poses: list[tuple[int, int, int]], size: tuple[int, int] = (210, 150)) -> tuple[Pixels, Any]:
    """A picture of keys at these poses, and their corners."""
    ground = np.random.default_rng(poses[0]).integers(40, 60, (size[1], size[0], 3), dtype=np.uint8)
    picture = Image.fromarray(ground)
    corners = []
    for x, y, angle in poses:
        turned = key().rotate(-angle, Image.Resampling.BICUBIC, expand=True)
        picture.paste(turned, (x - turned.width // 2, y - turned.height // 2), turned)
        own = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
        points = (own.real * SIDES[0] + 1j * own.imag * SIDES[1]) / 2 * np.exp(1j * np.radians(angle)) + x + 1j * y
        corners.append(np.c_[points.real, points.imag])
    return np.array(picture), np.array(corners)


def left_to_right(found: hf.Detections) -> hf.Detections:
    return found[np.argsort(found.xyxy[:, 0])]


@pytest.fixture(scope="module")
def keys() -> hf.Model:
    return hf.train(templates={"key": key()})


def test_a_template_is_found_at_its_angles(keys: hf.Model) -> None:
    image, corners = scene(POSES)
    found = left_to_right(hf.Detector(keys).detect(image))
    assert found.angle is not None and found.sides is not None and found.corners is not None
    assert found.class_name.tolist() == ["key", "key"]
    np.testing.assert_allclose(found.angle, [30, 250], atol=2)
    np.testing.assert_allclose(found.sides, [SIDES] * 2, atol=3)
    np.testing.assert_allclose(found.corners, corners, atol=3)
    np.testing.assert_allclose(found.xyxy, np.c_[found.corners.min(1), found.corners.max(1)], atol=0.01)


def test_corners_reach_tables_supervision_pictures_and_tracks(keys: hf.Model) -> None:
    detector = hf.Detector(keys)
    image, _ = scene(POSES)
    found = detector.detect(image)
    assert found.corners is not None and found.angle is not None
    row = found.to_rows()[0]
    assert [row["corner2_x"], row["corner2_y"], row["angle"]] == [*found.corners[0, 1], found.angle[0]]
    assert list(detector.detect(np.zeros((4, 4))).to_pandas()) == list(row)
    assert (supervision.OrientedBoxAnnotator().annotate(image.copy(), found.to_supervision()) != image).any()

    is_drawn = (found.plot(captions=False) != image).any(axis=2)
    x, y = found.corners[0, :2].mean(axis=0).astype(int)
    left, top = found.xyxy[0, :2].astype(int)
    assert is_drawn[y - 1 : y + 2, x - 1 : x + 2].any() and not is_drawn[top, left]
    tracked = list(detector.track([image] * 3))[-1]
    assert tracked.corners is not None
    np.testing.assert_allclose(tracked.corners, found.corners, atol=0.01)


def test_the_command_gives_the_same_turned_boxes(keys: hf.Model, tmp_path: Path) -> None:
    path = tmp_path / "scene.png"
    Image.fromarray(scene(POSES)[0]).save(path)
    keys.save(tmp_path / "keys.hf")
    found = hf.Detector(keys).detect(path)
    [record] = command_records(path, "-m", tmp_path / "keys.hf")
    assert_same(found, record)
    assert found.corners is not None and found.angle is not None
    np.testing.assert_allclose(
        found.corners.reshape(-1, 8), [one["corners"] for one in record["detections"]], atol=0.01
    )
    table = command("detect", path, "-m", tmp_path / "keys.hf", "--format", "csv")
    assert ",angle,x1," in table and f",{record['detections'][0]['angle']:g}," in table
    command("explain", path, "-m", tmp_path / "keys.hf", "-o", tmp_path)
    assert f"{found.angle[0]:.1f}°" in (tmp_path / "scene.html").read_text()


def test_a_templates_file_and_its_bgra_array_train_the_same_model(tmp_path: Path) -> None:
    key().save(tmp_path / "object.png")
    from_file = hf.train(templates=tmp_path / "object.png", effort=0.1)
    from_array = hf.train(templates=np.array(key())[:, :, [2, 1, 0, 3]], bgr=True, effort=0.1)
    assert from_file.classes == ("object",) and from_file.to_bytes() == from_array.to_bytes()


def test_corners_in_memory_train_an_oriented_model() -> None:
    scenes = [scene([(55, 50 + 2 * step, 37 * step % 360), (150, 85, 53 * step % 360)]) for step in range(16)]
    model = hf.train(images=[image for image, _ in scenes], boxes=[corners for _, corners in scenes], **QUICK)
    image, corners = scene(POSES)
    found = left_to_right(hf.Detector(model).detect(image))
    assert found.angle is not None
    np.testing.assert_allclose(found.angle % 180, [30, 70], atol=10)
    scores = hf.evaluate(model, images=[image], boxes=[corners.reshape(-1, 8)])
    assert scores.ap50 == 1 and scores.angle_error is not None and scores.angle_error < 10


def test_with_partial_labels_the_unboxed_copies_are_found() -> None:
    image, corners = scene([(x, y, 0) for x in range(50, 400, 90) for y in range(35, 200, 50)], (380, 220))
    boxes = corners[:3, [0, 2]].reshape(-1, 4)
    with pytest.warns(hf.HoughForestWarning) as caught:
        model = hf.train(images=[image], boxes=[boxes], partial=True, **QUICK)
    assert any("took 13 objects" in str(warning.message) for warning in caught)
    assert len(hf.Detector(model).detect(image)) == len(corners) == 16


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"templates": key(), "data": "labels.json"}, TypeError, "learned alone"),
        ({"templates": [key(), key()]}, TypeError, "need names"),
        ({"templates": {"key": None}}, TypeError, r"templates\['key'\]: an image is"),
        ({"templates": {"dot": np.zeros((3, 3))}}, ValueError, "dot: a template is at least"),
        ({"templates": "gone.png"}, FileNotFoundError, "gone.png"),
        ({"images": [key()], "boxes": [np.ones((1, 4, 2))]}, ValueError, r"images\[0\]: the corners .* no area"),
        ({"images": [key()], "boxes": [np.ones((1, 5))]}, ValueError, "the corners of turned boxes"),
    ],
)
def test_a_wrong_template_or_turned_box_is_named(arguments: dict[str, Any], error: type[Exception], cause: str) -> None:
    with pytest.raises(error, match=cause):
        hf.train(**arguments)
