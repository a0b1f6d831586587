"""Training, updating and evaluating, from a dataset's path or from arrays."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

from . import _native
from ._data import Boxes, Images, Labels, Templates, add_background, dataset_of, each, templates_of
from ._options import OptionKeywords, Options, check_threads
from ._progress import Progress, listener_for
from .errors import warn
from .images import ImageLike, PathLike
from .model import Model, ModelLike, as_model
from .scores import Scores, parse_scores


def train(
    data: PathLike | None = None,
    *,
    images: Images | None = None,
    boxes: Boxes | None = None,
    labels: Labels | None = None,
    names: Sequence[str] | None = None,
    templates: Templates | None = None,
    partial: bool = False,
    bgr: bool = False,
    background: ImageLike | Iterable[ImageLike] | None = None,
    preset: Literal["gall", "weighted"] | None = None,
    config: PathLike | None = None,
    masks: PathLike | None = None,
    unlabelled: PathLike | Iterable[PathLike] | None = None,
    video: PathLike | Iterable[PathLike] | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **settings: str | float | bool,
) -> Model:
    """Learns a detector from boxed images, or from one picture a class. Ctrl-C cancels it.

    Args:
        data: A label file, a folder, an export's zip or a folder of crops. Its test split is left out.
        images: Without `data`, the images, in any form that `Detector.detect` takes. With `data`, the folder of its
            images if they lie elsewhere.
        boxes: For each image, its boxes as rows of left, top, right and bottom in pixels. With none it is background.
            Turned boxes are their corners, of shape (n, 4, 2) or (n, 8), and train an oriented model.
        labels: For each image, the class of each box, or one class for them all. A class is a name or a number.
            The default is one class, "object".
        names: The classes in order, which numbers in `labels` then index. The default is those of `labels`, sorted.
        templates: Instead of boxed images, one tight picture a class, to find at any angle. Alpha is its mask. Give
            files, which name their classes, or one image, or a dict from names to images.
        partial: Not every object has a box. Without this, whatever has none is learned as background.
        bgr: The arrays are in OpenCV's order of colours.
        background: Images, or folders of them, that hold none of the objects.
        preset: A paper's own method, instead of the defaults.
        config: A YAML or JSON file of settings.
        masks: For the papers' methods, a folder of object masks, each named as its image file.
        unlabelled: For the papers' methods, folders of images that nobody has labelled.
        video: For the papers' methods, videos of anything.
        threads: The most threads to use. It does not change the model.
        progress: Whether to show a line of progress, which by default shows in a terminal or a notebook. Or a
            function to call with the stage and the share that is done; an exception from it cancels.
        **settings: Any setting of `houghforest train --set`, such as `seed=1`, `effort=2` or `flip="never"`.

    Raises:
        TrainingError: The data cannot train a detector.
    """
    check_threads(threads)
    chosen = _native.Settings(preset, config, [(name, str(value)) for name, value in settings.items()])
    if templates is not None:
        others = (data, images, boxes, labels, names, background, preset, masks, unlabelled, video)
        if partial or any(given is not None for given in others):
            raise TypeError("templates= is learned alone, with no other data, no preset and no partial=")
        pictures = templates_of(templates, bgr)
        with listener_for(progress) as listener:
            trained = _native.train_templates(pictures, chosen, threads, listener)
        return _model_of(trained)
    if data is None and images is None:
        raise TypeError("train needs a path to labels, images= and boxes=, or templates=")
    dataset = dataset_of(data, images, boxes, labels, names, bgr=bgr, for_training=True)
    dataset.set_partial(partial)
    add_background(dataset, background, bgr)
    if masks is not None:
        dataset.add_masks(masks)
    for folder in each(unlabelled):
        dataset.add_unlabelled(folder)
    for path in each(video):
        dataset.add_video(path)
    warn(dataset.warnings)
    with listener_for(progress) as listener:
        trained = _native.train(dataset, chosen, threads, listener)
    return _model_of(trained)


def update(
    model: ModelLike,
    data: PathLike | None = None,
    *,
    images: Images | None = None,
    boxes: Boxes | None = None,
    labels: Labels | None = None,
    names: Sequence[str] | None = None,
    partial: bool = False,
    bgr: bool = False,
    background: ImageLike | Iterable[ImageLike] | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Model:
    """Returns a model that has learned new examples too, without its old images. The arguments are as in `train`.

    `background` alone teaches it that what it finds there are false alarms. `names` defaults to the model's classes.
    """
    check_threads(threads)
    model = as_model(model)
    if data is None and images is None and background is None:
        raise TypeError("update needs a path to labels, images= and boxes=, or background=")
    dataset = dataset_of(data, images, boxes, labels, names, known=model.classes, bgr=bgr, for_training=True)
    dataset.set_partial(partial)
    add_background(dataset, background, bgr)
    warn(dataset.warnings)
    with listener_for(progress) as listener:
        trained = _native.update(model._model, dataset, threads, listener)
    return _model_of(trained)


def evaluate(
    model: ModelLike,
    data: PathLike | None = None,
    *,
    images: Images | None = None,
    boxes: Boxes | None = None,
    labels: Labels | None = None,
    names: Sequence[str] | None = None,
    bgr: bool = False,
    map: Mapping[str, str] | None = None,
    report: PathLike | None = None,
    progress: Progress = None,
    **options: Unpack[OptionKeywords],
) -> Scores:
    """Scores a model against boxed images, by COCO's rules. The data is given as in `update`.

    Of a dataset with splits it reads the test split, or else the validation split.

    Args:
        map: Other names to score classes under, such as `{"pedestrian": "person"}`.
        report: A folder to write `index.html` in, with curves, confusions and the worst mistakes.
        **options: Those of `Detector`.
    """
    chosen = Options(**options)
    model = as_model(model)
    if data is None and images is None:
        raise TypeError("evaluate needs a path to labels, or images= and boxes=")
    dataset = dataset_of(data, images, boxes, labels, names, known=model.classes, bgr=bgr, for_training=False)
    warn(dataset.warnings)
    subject = "images in memory" if data is None else os.path.basename(os.path.abspath(data))
    page = None if report is None else (Path(report, "index.html"), f"Evaluation on {subject}")
    with listener_for(progress) as listener:
        scores, warnings = _native.evaluate(model._model, chosen, dataset, list((map or {}).items()), page, listener)
    warn(warnings)
    return parse_scores(*scores)


def _model_of(trained: dict[str, Any]) -> Model:
    model = Model._of(trained["model"])
    model.validation = None if trained["validation"] is None else parse_scores(*trained["validation"])
    model.notes = tuple(trained["notes"])
    warn(trained["warnings"])
    return model
