"""From the arguments of `train`, `update` and `evaluate` to a dataset."""

import atexit
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .images import ImageLike, PathLike, is_one_image, is_path, to_native, with_alpha_apart

Images: TypeAlias = PathLike | Iterable[ImageLike]
Boxes: TypeAlias = Iterable[ArrayLike]
Labels: TypeAlias = str | Iterable[str | int | Iterable[str | int]]
Templates: TypeAlias = ImageLike | Iterable[PathLike] | Mapping[str, ImageLike]

# What label files call a class that has no name.
_UNNAMED = "object"

# Work that was interrupted may still hold an unpacked zip.
atexit.register(_native.remove_temporary_folders)


def dataset_of(
    data: PathLike | None,
    images: Images | None,
    boxes: Boxes | None,
    labels: Labels | None,
    names: Sequence[str] | None,
    *,
    known: Sequence[str] | None = None,
    bgr: bool,
    for_training: bool,
) -> _native.Dataset:
    """`known` are the classes of a model, which say what numbers mean if `names` does not."""
    if data is not None:
        if not is_path(data):
            raise TypeError(f"data is a path, not {type(data).__name__}; give arrays as images=, boxes= and labels=")
        if any(given is not None for given in (boxes, labels, names)) or not (images is None or is_path(images)):
            raise TypeError("give either a path to labels, or images= and boxes=, but not both")
        return _native.Dataset.open(data, images if is_path(images) else None, for_training)
    if images is None and boxes is None and labels is None:
        return _native.Dataset()
    if images is None or boxes is None:
        raise TypeError("images= and boxes= go together")
    if isinstance(images, str | os.PathLike) or is_one_image(images):
        raise TypeError("images= is a list of images; put a single one in a list, and its boxes too")
    if isinstance(names, str | Mapping):
        raise TypeError(f"names is a list of the classes in order, not a {type(names).__name__}")
    edges = [_edges(own, f"boxes[{index}]") for index, own in enumerate(boxes)]
    classes = _classes_of_images(labels, edges, known if names is None else names)
    dataset = _with_classes(classes, names)
    _add_images(dataset, images, edges, classes, bgr)
    return dataset


def add_background(dataset: _native.Dataset, background: ImageLike | Iterable[ImageLike] | None, bgr: bool) -> None:
    for index, item in enumerate(each(background)):
        name = f"background[{index}]"
        if is_path(item) and os.path.isdir(item):
            dataset.add_background(item)
            continue
        with _blamed_on(name):
            pixels = to_native(item, bgr=bgr)
        dataset.add_background_image(name, pixels)


def templates_of(templates: Templates, bgr: bool) -> list[_native.Template]:
    """A file names its class, unless it is given a name. A lone array needs none."""
    named: list[tuple[str | None, object]]
    if isinstance(templates, Mapping):
        named = list(templates.items())
    else:
        named = [(None, item) for item in each(templates)]
    converted = []
    for name, item in named:
        if is_path(item):
            converted.append(_native.Template.open(name, item))
            continue
        if name is None and len(named) > 1:
            raise TypeError('several arrays need names: give templates={"name": image, ...}')
        with _blamed_on("templates" if name is None else f"templates[{name!r}]"):
            pixels, alpha = with_alpha_apart(item, bgr=bgr)
        converted.append(_native.Template.from_image(_UNNAMED if name is None else name, pixels, alpha))
    return converted


def each(value: Any) -> Iterable[Any]:
    """The items of an argument that takes none, one or several."""
    if value is None:
        return []
    return [value] if is_path(value) or is_one_image(value) or not isinstance(value, Iterable) else value


def _classes_of_images(
    labels: Labels | None, edges: list[NDArray[np.float32]], names: Sequence[str] | None
) -> list[list[str | int]]:
    if labels is None:
        if names is not None and len(names) != 1:
            raise TypeError(f"labels= is needed to say which of {', '.join(names)} each box is")
        labels = _UNNAMED if names is None else names[0]
    given = [labels] * len(edges) if isinstance(labels, str) else list(labels)
    if len(given) != len(edges):
        raise ValueError(f"labels has {len(given)} entries and boxes has {len(edges)}; each needs one an image")
    return [_classes(own, len(edges[index]), names, f"labels[{index}]") for index, own in enumerate(given)]


def _with_classes(classes: list[list[str | int]], names: Sequence[str] | None) -> _native.Dataset:
    """An empty dataset whose classes are in an order that does not depend on that of the images."""
    dataset = _native.Dataset()
    for place, name in enumerate([] if names is None else names):
        if dataset.add_class(name) != place:
            raise ValueError(f"names has {name!r} twice, or in two spellings")
    used = {label for own in classes for label in own}
    for label in sorted(used, key=lambda label: (isinstance(label, str), label)):
        place = dataset.add_class(str(label))
        if names is not None and place >= len(names):
            raise ValueError(f"labels has {label!r}, which is not among the names")
    return dataset


def _add_images(
    dataset: _native.Dataset,
    images: Iterable[ImageLike],
    edges: list[NDArray[np.float32]],
    classes: list[list[str | int]],
    bgr: bool,
) -> None:
    count = 0
    for index, image in enumerate(images):
        name = f"images[{index}]"
        if index == len(edges):
            raise ValueError(f"there are more images than the {len(edges)} entries of boxes; give [] for an empty one")
        with _blamed_on(name):
            pixels = to_native(image, bgr=bgr)
        add = dataset.add_image if edges[index].ndim == 2 else dataset.add_turned_image
        add(name, pixels, edges[index], [str(label) for label in classes[index]])
        count += 1
    if count < len(edges):
        raise ValueError(f"boxes has {len(edges)} entries, and there are {count} images")


def _edges(boxes: ArrayLike, name: str) -> NDArray[np.float32]:
    """Upright boxes in the shape (n, 4), or the corners of turned ones in the shape (n, 4, 2)."""
    with _blamed_on(name):
        edges = np.array(boxes, dtype=np.float32)
    match edges.shape:
        case (0,) | (4,) | (_, 4):
            return edges.reshape(-1, 4)
        case (8,) | (_, 8) | (4, 2) | (_, 4, 2):
            return edges.reshape(-1, 4, 2)
        case _ if edges.size == 0:
            return edges.reshape(0, 4)
    raise ValueError(
        f"{name} has shape {edges.shape}: give (n, 4) for each box's left, top, right and bottom, "
        "or (n, 4, 2) for the corners of turned boxes"
    )


def _classes(labels: object, count: int, names: Sequence[str] | None, name: str) -> list[str | int]:
    """The class of each of an image's `count` boxes. Numbers are looked up in `names`, if there are any."""
    given = list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels] * count
    if len(given) != count:
        raise ValueError(f"{name} has {len(given)} classes for {count} boxes")
    with _blamed_on(name):
        return [_class(label, names) for label in given]


def _class(label: object, names: Sequence[str] | None) -> str | int:
    if isinstance(label, str):
        return str(label)
    if not isinstance(label, Integral):
        raise TypeError(f"a class is a name or a whole number, not {type(label).__name__}")
    if names is not None and not 0 <= int(label) < len(names):
        raise ValueError(f"there is no class {label} among {len(names)} names")
    return int(label) if names is None else names[int(label)]


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    """Starts the message of a bad value with the argument that holds it."""
    try:
        yield
    except (TypeError, ValueError) as error:
        error.args = (f"{name}: {error}",)
        raise
