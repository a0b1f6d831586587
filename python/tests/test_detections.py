"""Results as arrays, tables and pictures."""

import io
import json
import pickle

import numpy as np
import pytest
import supervision
from PIL import Image

import houghforest as hf
from support import PHOTO, Pixels, Scenes


@pytest.fixture
def found(shapes: hf.Model, scenes: Scenes) -> hf.Detections:
    return hf.Detector(shapes).detect(scenes.images[0])


def test_indexing_keeps_the_columns_together(found: hf.Detections) -> None:
    rings = found[found.class_name == "ring"]
    assert len(found) == 2 and rings.class_id.tolist() == [1] and rings.xyxy.shape == (1, 4)
    assert found[-1] == found[1:] == found[[1]] != found[0]
    assert found.confidence[0] >= found.confidence[1] and found.angle is None and found.tracker_id is None
    with pytest.raises(IndexError):
        found[2]


def test_rows_are_plain_values_and_an_empty_table_keeps_its_columns(found: hf.Detections) -> None:
    rows = found.to_rows()
    columns = ["source", "frame", "time", "class_name", "x1", "y1", "x2", "y2", "confidence", "class_id"]
    assert json.loads(json.dumps(rows)) == rows
    assert list(rows[0]) == list(found[:0].to_pandas().columns) == columns
    assert [[row[edge] for edge in ("x1", "y1", "x2", "y2")] for row in rows] == found.xyxy.tolist()
    assert found.to_pandas()["class_name"].tolist() == found.class_name.tolist()


def test_supervision_takes_them(found: hf.Detections) -> None:
    converted = found.to_supervision()
    np.testing.assert_array_equal(converted.xyxy, found.xyxy)
    np.testing.assert_array_equal(converted.confidence, found.confidence)
    np.testing.assert_array_equal(converted["class_name"], found.class_name)
    assert (supervision.BoxAnnotator().annotate(found.image, converted) != found.image).any()
    assert len(found[:0].to_supervision()) == 0


def test_boxes_are_drawn_on_a_copy(faces: hf.Detector, photo: Pixels) -> None:
    original = photo.copy()
    found = faces.detect(photo)
    drawn = found.plot()
    left, top, right, bottom = found.xyxy[0].round().astype(int)
    assert len(np.unique(drawn[top + 5 : bottom - 5, left], axis=0)) == 1
    np.testing.assert_array_equal(drawn[top + 5 : bottom - 5, right - 9], photo[top + 5 : bottom - 5, right - 9])
    np.testing.assert_array_equal(photo, original)
    np.testing.assert_array_equal(found.plot(photo[:, :, ::-1], bgr=True), drawn[:, :, ::-1])
    np.testing.assert_array_equal(found[:0].plot(), photo)
    shown = Image.open(io.BytesIO(found._repr_jpeg_() or b""))
    assert np.abs(np.asarray(shown, int) - drawn)[top:bottom, left].mean() < 20


def test_a_pickle_leaves_out_the_pixels_unless_a_file_has_them(faces: hf.Detector, photo: Pixels) -> None:
    found = faces.detect(photo)
    data = pickle.dumps(found)
    copy = pickle.loads(data)
    assert copy == found and len(data) < 2000 and copy._repr_jpeg_() is None
    with pytest.raises(ValueError, match="give the image to plot"):
        copy.plot()
    np.testing.assert_array_equal(copy.plot(photo), found.plot())
    assert pickle.loads(pickle.dumps(faces.detect(PHOTO))).plot().shape == (512, 512, 3)
