"""Options, back ends and streams."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import Image

import houghforest as hf
from support import Pixels, Scenes, assert_same, command_records, write_video


def shifted(photo: Pixels, count: int) -> list[Pixels]:
    return [np.roll(photo, 6 * step, axis=1) for step in range(count)]


@pytest.fixture(scope="module", params=["cpu", "gpu"])
def detector(request: pytest.FixtureRequest) -> hf.Detector:
    return hf.Detector("face", backend=request.param, min_size=60)


@pytest.mark.parametrize("api", ["vulkan", "gl"])
def test_a_software_adapter_gives_the_cpus_boxes(faces: hf.Detector, photo: Pixels, api: str) -> None:
    number = [(adapter.api, adapter.software) for adapter in hf.adapters()].index((api, True))
    on_gpu = hf.Detector("face", backend="gpu", adapter=number, min_size=60)
    assert on_gpu.detect(photo) == faces.detect(photo)
    assert f"[{api}, software" in on_gpu.adapter and faces.adapter == "CPU"


def test_options_narrow_the_search(shapes: hf.Model, scenes: Scenes) -> None:
    def names(**options: Any) -> list[str]:
        return sorted(hf.Detector(shapes, **options).detect(scenes.images[0]).class_name.tolist())

    assert names() == names(threads=1, memory_budget=1) == ["cross", "ring"]
    assert names(classes=["ring"]) == names(classes="ring") == ["ring"]
    assert names(min_size=100) == names(max_size=30) == names(threshold=1) == []
    assert len(names(threshold=0, second_choices=True)) > len(names(threshold=0))


def test_each_class_has_its_own_threshold(shapes: hf.Model, scenes: Scenes, tmp_path: Path) -> None:
    model = shapes.with_threshold(1).with_threshold(0.5, "ring")
    detector = hf.Detector(model)
    tracked = list(detector.track([scenes.images[0]] * 3))[-1]
    assert detector.thresholds == model.thresholds == (1, 0.5)
    assert tracked.class_name.tolist() == detector.detect(scenes.images[0]).class_name.tolist() == ["ring"]

    model.save(tmp_path / "model.hf")
    Image.fromarray(scenes.images[0]).save(tmp_path / "scene.png")
    [record] = command_records(tmp_path / "scene.png", "-m", tmp_path / "model.hf")
    assert_same(detector.detect(scenes.images[0]), record)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"backend": "cuda"}, ValueError, "use auto, gpu or cpu"),
        ({"backend": "gpu", "adapter": "abacus"}, hf.GpuError, 'no adapter matches "abacus"'),
        ({"threshold": 50}, ValueError, "from 0 to 1"),
        ({"threads": -1}, ValueError, "threads is -1"),
        ({"min_size": "large"}, TypeError, "min_size"),
        ({"classes": ["cat"]}, ValueError, 'no class "cat", only face'),
        ({"classes": []}, ValueError, "classes is empty"),
        ({"model": 3}, TypeError, "not int"),
    ],
)
def test_a_wrong_option_is_named(options: dict[str, Any], error: type[Exception], cause: str) -> None:
    with pytest.raises(error, match=cause):
        hf.Detector(**options)


def test_a_list_or_a_batch_gives_each_frames_boxes(detector: hf.Detector, faces: hf.Detector, photo: Pixels) -> None:
    frames = shifted(photo, 5)
    expected = [faces.detect(frame) for frame in frames]
    assert expected[0] != expected[1]
    assert detector.detect(frames) == expected == list(detector.stream(np.stack(frames)))
    assert [found.frame for found in detector.stream(frames)] == [0, 1, 2, 3, 4]


def test_a_generator_is_read_just_ahead_and_may_reuse_its_buffer(detector: hf.Detector, photo: Pixels) -> None:
    frames = shifted(photo, 6)
    drawn = []

    def camera() -> Iterator[Pixels]:
        buffer = np.empty_like(photo)
        for frame in frames:
            buffer[:] = frame
            drawn.append(frame)
            yield buffer

    stream = detector.stream(camera())
    results = [next(stream)]
    assert len(drawn) == (1 if detector.adapter == "CPU" else 3)
    results.extend(stream)
    assert results == detector.detect(frames)
    np.testing.assert_array_equal(results[0].image, photo)


def test_frames_before_a_bad_one_are_given(detector: hf.Detector, photo: Pixels) -> None:
    stream = detector.stream([photo, photo, "gone.png", photo])
    assert [len(next(stream)), len(next(stream))] == [1, 1]
    with pytest.raises(FileNotFoundError):
        next(stream)
    assert len(detector.detect(photo)) == 1


@pytest.mark.parametrize("name", ["clip.mp4", "stack.tif", "folder"])
def test_files_give_the_commands_records(detector: hf.Detector, photo: Pixels, tmp_path: Path, name: str) -> None:
    frames = shifted(photo, 4)
    pages = [Image.fromarray(frame) for frame in frames]
    write_video(tmp_path / "clip.mp4", frames)
    pages[0].save(tmp_path / "stack.tif", save_all=True, append_images=pages[1:])
    (tmp_path / "folder").mkdir()
    for index, page in enumerate(pages):
        page.save(tmp_path / "folder" / f"{index}.png")

    records = command_records(tmp_path / name, "--min-size", 60)
    assert [len(record["detections"]) for record in records] == [1] * 4
    for found, record in zip(detector.stream(tmp_path / name), records, strict=True):
        assert_same(found, record)
        assert (found.source, found.frame, found.time) == (record["source"], record["frame"], record.get("time"))


def test_an_empty_folder_and_a_damaged_video_are_errors(faces: hf.Detector, tmp_path: Path) -> None:
    (tmp_path / "clip.mp4").write_text("not a video")
    with pytest.raises(hf.FileError, match="holds no images"):
        list(faces.stream(tmp_path))
    with pytest.raises(hf.FileError, match="clip.mp4"):
        list(faces.stream(tmp_path / "clip.mp4"))
