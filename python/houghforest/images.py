"""From arrays, PIL images and paths to the pixels that Rust reads."""

import os
import sys
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from . import _native
from .errors import warn


class HasArrayInterface(Protocol):
    """Such as a NumPy array or a PIL image."""

    @property
    def __array_interface__(self) -> Any: ...


class HasArray(Protocol):
    """Such as a tensor on the CPU."""

    def __array__(self) -> NDArray[Any]: ...


PathLike: TypeAlias = str | os.PathLike[str]
ImageLike: TypeAlias = HasArrayInterface | HasArray | PathLike

_MOST_CHANNELS = 4
_EXIF_ORIENTATION = 0x0112
# In other modes the array does not hold the colours, as with a palette or CMYK.
_PLAIN_PIL_MODES = {"L", "LA", "RGB", "RGBA", "I", "I;16", "I;16L", "I;16B", "I;16N", "F"}


def load_image(path: PathLike) -> NDArray[np.uint8]:
    """Reads an image file as the detector does: upright, in 8-bit RGB, of shape (height, width, 3)."""
    return _native.Image.load(path).to_array()


def list_images(folder: PathLike) -> list[Path]:
    """The image files in a folder and below it, sorted."""
    return _native.list_images(folder, False)


def is_path(value: object) -> TypeGuard[PathLike]:
    return isinstance(value, str | os.PathLike)


def is_one_image(value: object) -> bool:
    """Whether `value` is the pixels of one image, rather than a path or several images."""
    if _is_pil(value):
        return True
    return (hasattr(value, "__array_interface__") or hasattr(value, "__array__")) and not _holds_images(value)


def _holds_images(array: Any) -> bool:
    """Whether an array is a batch of images, or a column of paths or arrays."""
    kind = getattr(getattr(array, "dtype", None), "kind", None)
    dimensions = getattr(array, "ndim", None)
    return dimensions == 4 or (dimensions == 1 and kind in ("O", "U"))


def _is_pil(value: object) -> bool:
    pil = sys.modules.get("PIL.Image")
    return pil is not None and isinstance(value, pil.Image)


def to_native(image: object, *, bgr: bool = False, copy: bool = False) -> _native.Image:
    """`bgr` applies to arrays alone. Unless `copy` is set, a contiguous 8-bit array is borrowed."""
    if is_path(image):
        return _native.Image.load(image)
    if _is_pil(image):
        return _native.Image.from_array(_samples(_pil_array(image)), False)
    if not is_one_image(image):
        raise TypeError(f"an image is an array, a PIL image or a path, not {type(image).__name__}")
    array = np.array(image, order="C") if copy else np.asarray(image)
    return _native.Image.from_array(_samples(array), bgr)


def with_alpha_apart(image: object, *, bgr: bool) -> tuple[_native.Image, bytes]:
    """The colours of an array or a PIL image, and a byte of opacity for each pixel if it has alpha."""
    if not is_one_image(image):
        return to_native(image), b""
    array = _samples(_pil_array(image) if _is_pil(image) else np.asarray(image))
    alpha = b""
    if array.shape[2] in (2, _MOST_CHANNELS):
        opacity = np.nan_to_num(array[:, :, -1].astype(np.float64)).clip(0)
        alpha = (255 * opacity / (opacity.max(initial=0) or 1)).round().astype(np.uint8).tobytes()
        array = array[:, :, :-1]
    return to_native(array, bgr=bgr and not _is_pil(image)), alpha


def _pil_array(image: Any) -> NDArray[Any]:
    if image.getexif().get(_EXIF_ORIENTATION, 1) > 1:
        warn(["this PIL image is stored turned or mirrored; give its path, or use PIL.ImageOps.exif_transpose"])
    if image.mode not in _PLAIN_PIL_MODES or "transparency" in image.info:
        image = image.convert("RGBA")
    return np.asarray(image)


def _samples(array: NDArray[Any]) -> NDArray[Any]:
    """The array as contiguous height, width and channels, of a type that Rust takes."""
    dtype = _sample_type(array.dtype)
    if array.ndim == 2:
        array = array[:, :, np.newaxis]
    if array.ndim != 3 or not 1 <= array.shape[2] <= _MOST_CHANNELS:
        is_planar = array.ndim == 3 and array.shape[0] <= _MOST_CHANNELS
        remedy = "; move the channels last with transpose(1, 2, 0)" if is_planar else ""
        raise ValueError(f"an image has shape (height, width) or (height, width, 1 to 4), not {array.shape}{remedy}")
    if array.dtype.kind == "b":
        array = array * np.uint8(255)
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def _sample_type(dtype: np.dtype[Any]) -> type[np.generic]:
    match dtype.kind, dtype.itemsize:
        case "b" | "u", 1:
            return np.uint8
        case "u", 2:
            return np.uint16
        case "u" | "i", _:
            return np.int64
        case "f", 2 | 4:
            return np.float32
        case "f", _:
            return np.float64
    raise TypeError(f"an image holds whole or real numbers, not {dtype}")
