"""Every form of image gives what its file gives, and a wrong one names its fault."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray
from PIL import Image

import houghforest as hf
from support import PHOTO, Pixels, assert_same, command_records


def with_alpha(pixels: NDArray[Any], alpha: Any) -> NDArray[Any]:
    return np.dstack([pixels, np.broadcast_to(alpha, pixels.shape[:2]).astype(pixels.dtype)])


def test_a_path_gives_the_commands_boxes(faces: hf.Detector) -> None:
    found = faces.detect(PHOTO)
    [record] = command_records(PHOTO, "--min-size", 60)
    assert_same(found, record)
    assert found.source == str(PHOTO)
    np.testing.assert_allclose(found.xyxy, [[176, 35, 273, 178]], atol=15)


SAME_PIXELS: dict[str, Callable[[Pixels], Any]] = {
    "fortran": np.asfortranarray,
    "crop": lambda pixels: np.pad(pixels, [(3, 3), (5, 5), (0, 0)])[3:-3, 5:-5],
    "negative strides": lambda pixels: pixels[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "read-only": lambda pixels: np.frombuffer(pixels.tobytes(), np.uint8).reshape(pixels.shape),
    "opaque": lambda pixels: with_alpha(pixels, 255),
    "unused alpha": lambda pixels: with_alpha(pixels, 0),
    "16-bit": lambda pixels: pixels.astype(np.uint16) * 257,
    "big-endian": lambda pixels: (pixels.astype(np.uint16) * 256).astype(">u2"),
    "unaligned": lambda pixels: np.frombuffer(b"0" + pixels.astype("u2").tobytes(), "u2", offset=1).reshape(256, -1, 3),
    "int64": lambda pixels: pixels.astype(np.int64),
    "float 0 to 1": lambda pixels: pixels / 255,
    "float 0 to 255": lambda pixels: pixels.astype(np.float32),
    "float with alpha": lambda pixels: with_alpha(pixels / 255, 1),
    "float16": lambda pixels: pixels.astype(np.float16),
    "PIL": Image.fromarray,
    "PIL CMYK": lambda pixels: Image.fromarray(pixels).convert("CMYK"),
}


@pytest.mark.parametrize("form", SAME_PIXELS)
def test_the_form_of_an_array_changes_nothing(faces: hf.Detector, photo: Pixels, form: str) -> None:
    found = faces.detect(SAME_PIXELS[form](photo))
    np.testing.assert_array_equal(found.image, photo)
    assert len(found) == 1 and found == faces.detect(photo)


@pytest.mark.parametrize("form", ["fortran", "opaque", "16-bit", "float 0 to 1"])
def test_bgr_when_told_so(faces: hf.Detector, photo: Pixels, form: str) -> None:
    assert faces.detect(SAME_PIXELS[form](photo[:, :, ::-1]), bgr=True) == faces.detect(photo)
    assert faces.detect(SAME_PIXELS[form](photo[:, :, ::-1])) != faces.detect(photo)


LIKE_ITS_FILE: dict[str, Callable[[Pixels], NDArray[Any]]] = {
    "grey.png": lambda pixels: pixels[:, :, 1],
    "fading.png": lambda pixels: with_alpha(pixels, np.linspace(255, 100, pixels.shape[1])),
    "grey-fading.png": lambda pixels: with_alpha(pixels[:, :, 1], np.linspace(255, 100, pixels.shape[1])),
    "thermal.png": lambda pixels: pixels[:, :, 1].astype(np.uint16) * 3 + 29000,
    "signed.tif": lambda pixels: pixels[:, :, 1].astype(np.int32) * 9 - 1000,
    "celsius.tif": lambda pixels: np.where(pixels[:, :, 1] == 7, np.nan, pixels[:, :, 1] / 10 - 5).astype(np.float32),
}


@pytest.mark.parametrize("name", LIKE_ITS_FILE)
def test_depth_and_alpha_are_treated_as_in_a_file(faces: hf.Detector, photo: Pixels, tmp_path: Path, name: str) -> None:
    array = LIKE_ITS_FILE[name](photo)
    Image.fromarray(array).save(tmp_path / name)
    found = faces.detect(array)
    np.testing.assert_array_equal(found.image, hf.load_image(tmp_path / name))
    with Image.open(tmp_path / name) as opened:
        assert len(found) == 1 and found == faces.detect(tmp_path / name) == faces.detect(opened)


def test_palettes_and_masks_show_their_colours(faces: hf.Detector, photo: Pixels) -> None:
    indexed = Image.fromarray(photo).quantize()
    np.testing.assert_array_equal(faces.detect(indexed).image, np.asarray(indexed.convert("RGB")))
    mask = photo[:, :, 0] > 128
    np.testing.assert_array_equal(faces.detect(mask).image[:, :, 0], mask * 255)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_contiguous_array_is_borrowed_and_given_back(faces: hf.Detector, channels: int) -> None:
    array = np.full((40, 50, channels), 255, np.uint8)
    references = sys.getrefcount(array)
    found = faces.detect(array)
    array[0, 0, 0] = 77
    assert found.image[0, 0, 0] == 77
    del found
    assert sys.getrefcount(array) == references


def test_a_pil_image_that_is_stored_turned_gets_a_warning(faces: hf.Detector, photo: Pixels) -> None:
    image = Image.fromarray(photo)
    image.getexif()[0x0112] = 6
    with pytest.warns(hf.HoughForestWarning, match="exif_transpose") as caught:
        faces.detect(image)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("image", "error", "cause"),
    [
        (np.zeros((3, 40, 50), np.uint8), ValueError, r"not \(3, 40, 50\); move the channels last"),
        (np.zeros(9, np.uint8), ValueError, r"not \(9,\)"),
        (np.zeros((0, 50, 3), np.uint8), ValueError, "50x0 pixels"),
        (np.zeros((1, 40000), np.uint8), ValueError, "40000x1 pixels is outside the limit"),
        (np.zeros((9, 9), complex), TypeError, "not complex128"),
        (np.full((9, 9), "a"), TypeError, "not <U1"),
        (None, TypeError, "not NoneType"),
        (b"\xff\xd8", TypeError, "not bytes"),
        ([[1, 2], [3, 4]], TypeError, "not list"),
        ("gone.jpg", FileNotFoundError, "gone.jpg"),
        (__file__, hf.FileError, "test_images.py: not a BMP"),
        (Path(__file__).parent, ValueError, "use stream"),
    ],
)
def test_a_wrong_image_names_its_fault(faces: hf.Detector, image: Any, error: type[Exception], cause: str) -> None:
    with pytest.raises(error, match=cause):
        faces.detect(image)


@pytest.mark.parametrize("fill", [0.0, np.nan, np.inf, 1e300])
@pytest.mark.parametrize("shape", [(1, 1), (2, 300, 4), (90, 90, 3)])
def test_an_image_with_nothing_to_see_gives_nothing(faces: hf.Detector, shape: tuple[int, ...], fill: float) -> None:
    assert faces.detect(np.full(shape, fill)).xyxy.shape == (0, 4)
