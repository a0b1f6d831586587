"""Pictures, drawn scenes and a small trained model, shared by the tests."""

import pytest

import houghforest as hf
from support import PHOTO, QUICK, Pixels, Scenes, draw_scenes


@pytest.fixture
def photo() -> Pixels:
    """A portrait of 288x256 pixels with one face."""
    return hf.load_image(PHOTO)[:256, 96:384].copy()


@pytest.fixture(scope="session")
def faces() -> hf.Detector:
    return hf.Detector("face", backend="cpu", min_size=60)


@pytest.fixture(scope="session")
def scenes() -> Scenes:
    return draw_scenes(range(24))


@pytest.fixture(scope="session")
def shapes(scenes: Scenes) -> hf.Model:
    return hf.train(images=scenes.images, boxes=scenes.boxes, labels=scenes.labels, **QUICK)
