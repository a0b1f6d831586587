"""Ids, lines and zones."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import houghforest as hf
from support import Pixels, assert_same, command_records, write_video


@pytest.fixture
def walk(photo: Pixels) -> list[Pixels]:
    """The face's centre goes from x = 68 to x = 218, at 10 pixels a frame."""
    return [np.roll(photo, 10 * step - 60, axis=1) for step in range(16)]


def test_a_face_keeps_its_id_and_is_counted_once(faces: hf.Detector, walk: list[Pixels]) -> None:
    door = hf.Line((143, 0), (143, 256))
    middle = hf.Zone([(113, 0), (163, 0), (163, 256), (113, 256)])
    results = list(faces.track(walk, fps=10))
    [crossing] = [event for found in results for event in door.update(found)]
    visit = [event for found in results for event in middle.update(found)]

    np.testing.assert_array_equal([found.to_supervision().tracker_id for found in results[3:]], [[1]] * 13)
    assert crossing[:3] == (1, "face", "right") and crossing.time == pytest.approx(0.75, abs=0.1)
    assert door.counts == {"face": {"left": 0, "right": 1}}
    assert [event.action for event in visit] == ["enter", "exit"] and middle.visits == {"face": 1}
    assert middle.mean_seconds["face"] == visit[1].seconds == pytest.approx(0.5, abs=0.1)
    assert [middle.contains(faces.detect(walk[step])).tolist() for step in (0, 7)] == [[False], [True]]
    assert pickle.loads(pickle.dumps(results[5])).to_rows()[0]["tracker_id"] == 1


def test_numbered_images_give_the_commands_tracks(faces: hf.Detector, walk: list[Pixels], tmp_path: Path) -> None:
    for number, frame in enumerate(walk):
        Image.fromarray(frame).save(tmp_path / f"{number}.png")
    records = command_records(tmp_path, "--track", "--fps", 10, "--min-size", 60)
    for found, record in zip(faces.track(tmp_path, fps=10), records, strict=True):
        assert_same(found, record)
    assert found.source == str(tmp_path / "15.png") and found.to_rows()[0]["tracker_id"] == 1
    assert (found.plot() != replace(found, tracker_id=None).plot()).any()
    assert (found.plot(captions=False) == replace(found, tracker_id=None).plot(captions=False)).all()


def test_a_tracker_of_ones_own_bridges_dropped_frames(faces: hf.Detector, walk: list[Pixels]) -> None:
    tracker = hf.Tracker(faces.thresholds)
    door = hf.Line((143, 0), (143, 256))
    events = []
    for step in (0, 1, 2, 3, 4, 12, 13):
        events += door.update(tracker.update(faces.detect(walk[step]), step / 10))
    [crossing] = events
    assert crossing.tracker_id == 1 and crossing.time == pytest.approx(0.75, abs=0.1)


def test_a_low_score_continues_a_track_and_the_detector_keeps_its_threshold(photo: Pixels) -> None:
    faint = photo.copy()
    faint[110:150] = 128
    [clear_score, faint_score] = [hf.Detector(threshold=0).detect(image).confidence[0] for image in (photo, faint)]
    detector = hf.Detector(threshold=(clear_score + faint_score) / 2)
    for found in detector.track([photo] * 4 + [faint]):
        assert len(detector.detect(faint)) == 0
    assert found.confidence.tolist() == [faint_score]


def test_misuse_is_named(faces: hf.Detector, photo: Pixels, tmp_path: Path) -> None:
    write_video(tmp_path / "clip.mp4", [photo] * 2)
    with pytest.raises(ValueError, match="one video at a time"):
        list(faces.track([tmp_path / "clip.mp4"] * 2))
    with pytest.raises(ValueError, match="fps"):
        list(faces.track([photo], fps=0))
    with pytest.raises(ValueError, match="Detector.track"):
        hf.Line((0, 0), (9, 9)).update(faces.detect(photo))
    with pytest.raises(ValueError, match="from 0 to 1"):
        hf.Tracker(50)
    with pytest.raises(ValueError, match="time is nan"):
        hf.Tracker(0.5).update(faces.detect(photo), np.nan)
    with pytest.raises(ValueError, match="three or more corners"):
        hf.Zone([(0, 0), (9, 9)])
    with pytest.raises(ValueError, match="an x and a y"):
        hf.Zone([0, 0, 9, 9, 0, 9])
