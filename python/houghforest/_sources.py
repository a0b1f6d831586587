"""From whatever `Detector.stream` is given to single frames."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from . import _native
from .errors import FileError
from .images import ImageLike, PathLike, is_one_image, is_path, to_native

Source: TypeAlias = ImageLike | Iterable[ImageLike]


class Frame(NamedTuple):
    pixels: _native.Image
    source: str | None = None
    number: int = 0
    time: float | None = None
    is_whole_file: bool = False


def lone_frame(image: object, bgr: bool) -> Frame:
    if not is_path(image):
        return Frame(to_native(image, bgr=bgr))
    if os.path.isdir(image) or _native.is_video(image):
        raise ValueError(f"{os.fspath(image)} is a folder or a video: use stream()")
    return Frame(to_native(image), os.fspath(image), is_whole_file=True)


def frames(source: object, bgr: bool, *, in_sequence: bool = False) -> Iterator[Frame]:
    """With `in_sequence`, a folder's 9.png comes before its 10.png."""
    if is_path(source):
        yield from _frames_at(source, in_sequence)
    elif is_one_image(source) or isinstance(source, bytes) or not isinstance(source, Iterable):
        yield lone_frame(source, bgr)
    else:
        # A generator may write its next frame over this one, as readers of cameras do.
        may_change = not isinstance(source, Sequence | np.ndarray)
        for number, item in enumerate(source):
            if is_path(item):
                yield from _frames_at(item, in_sequence)
            else:
                yield Frame(to_native(item, bgr=bgr, copy=may_change), number=number)


def _frames_at(path: PathLike, in_sequence: bool) -> Iterator[Frame]:
    files: Sequence[PathLike] = _native.list_images(path, in_sequence) if os.path.isdir(path) else [path]
    if not files:
        raise FileError(f"{os.fspath(path)}: holds no images; give a video by its name")
    for file in files:
        for pixels, number, time in _native.Frames(file):
            yield lone_frame(file, False) if pixels is None else Frame(pixels, os.fspath(file), number, time)
