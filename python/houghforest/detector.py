"""Finding objects in images, and in streams of them."""

import json
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, overload

from . import _native
from ._options import Options
from ._sources import Frame, Source, frames, lone_frame
from .detections import Detections
from .errors import warn
from .images import ImageLike, is_one_image, is_path
from .model import Model, ModelLike, as_model
from .tracking import Tracker


class Detector:
    """Runs a model on images. It keeps its working memory, so make one and use it again.

    Threads may share one, and then take turns. It pickles, and a forked child may go on using it.

    Args:
        model: A `Model`, a model file, or the built-in "face" or "person".
        backend: "auto" starts on the CPU and moves to a real GPU if that proves faster. "gpu" accepts a software
            adapter and never falls back. Every choice gives the same boxes.
        adapter: A place in `adapters()`, or part of an adapter's name.
        threads: The most CPU threads to use. The default is one a core.
        threshold: The least confidence to report, from 0 to 1. The default is the model's own for each class.
        classes: The names of the classes to report. The default is all.
        min_size: The least longer side of a box, in pixels. A larger one is faster.
        max_size: The greatest longer side of a box, in pixels.
        second_choices: Also reports a box under its less likely classes.
        memory_budget: The working memory for a frame, in bytes. It does not change the result.
    """

    def __init__(
        self,
        model: ModelLike = "face",
        *,
        backend: Literal["auto", "gpu", "cpu"] = "auto",
        adapter: str | int | None = None,
        threads: int | None = None,
        threshold: float | None = None,
        classes: Sequence[str] | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        second_choices: bool = False,
        memory_budget: int | None = None,
    ) -> None:
        options = Options(
            backend=backend,
            adapter=adapter,
            threads=threads,
            threshold=threshold,
            classes=classes,
            min_size=min_size,
            max_size=max_size,
            second_choices=second_choices,
            memory_budget=memory_budget,
        )
        self.__setstate__((as_model(model), options))

    def __getstate__(self) -> tuple[Model, Options]:
        return self._model, self._options

    def __setstate__(self, state: tuple[Model, Options]) -> None:
        self._model, self._options = state
        self._names = self._model.classes
        self._detector = _native.Detector(self._model._model, self._options)

    def __repr__(self) -> str:
        return f"Detector({self._model!r}, backend={self._options.backend!r})"

    @property
    def model(self) -> Model:
        """The model that it runs."""
        return self._model

    @property
    def thresholds(self) -> tuple[float, ...]:
        """For each of the model's classes, the least confidence that is reported."""
        return tuple(self._detector.class_thresholds)

    @property
    def adapter(self) -> str:
        """What ran the last frame: "CPU", or a description of the GPU."""
        return self._own_detector().adapter

    @overload
    def detect(self, image: ImageLike, *, bgr: bool = False) -> Detections: ...
    @overload
    def detect(self, image: list[Any] | tuple[Any, ...] | Iterator[Any], *, bgr: bool = False) -> list[Detections]: ...
    def detect(self, image: Source, *, bgr: bool = False) -> Detections | list[Detections]:
        """Finds the objects in an image. For a list or generator of images, it returns a list.

        Args:
            image: A path, a PIL image, or an array of shape (height, width) or (height, width, 1 to 4) with any
                strides. A contiguous 8-bit array is not copied. Deeper ones are mapped by the range that they fill.
            bgr: The array is in OpenCV's order of colours.
        """
        if not (is_path(image) or is_one_image(image)):
            return list(self.stream(image, bgr=bgr))
        frame = lone_frame(image, bgr)
        return self._result(frame, self._own_detector().detect(frame.pixels))

    def stream(self, source: Source, *, bgr: bool = False) -> Iterator[Detections]:
        """Yields the objects of each frame in order, with frames in flight to keep a GPU busy.

        Args:
            source: A video, a folder, a TIFF stack, or a list or generator of images and such paths.
                A generator's arrays are copied, so it may reuse its buffer.
            bgr: The arrays are in OpenCV's order of colours.
        """
        return self._stream(frames(source, bgr))

    def track(self, source: Source, *, fps: float = 30, bgr: bool = False) -> Iterator[Detections]:
        """Like `stream` for one video or sequence of images, with steadied boxes and a `tracker_id` for each object.

        An object is reported once a few frames have shown it, and then even at a confidence below the threshold.

        Args:
            fps: The frames a second of images, which have no times of their own.
        """
        if not 0 < fps < math.inf:
            raise ValueError(f"fps is {fps}, and must be above 0")
        tracker = Tracker(self.thresholds)
        for count, found in enumerate(self._stream(frames(source, bgr, in_sequence=True), tracker.least_score)):
            if found.time is not None and found.frame != count:
                raise ValueError(f"{found.source} follows other frames; track one video at a time")
            yield tracker.update(found, count / fps if found.time is None else found.time)

    def _stream(self, upcoming: Iterator[Frame], lowered: float | None = None) -> Iterator[Detections]:
        """`lowered` takes the place of the thresholds."""
        detector = self._own_detector()
        in_flight: deque[tuple[Frame, _native.Pending]] = deque()

        def oldest() -> Detections:
            frame, pending = in_flight.popleft()
            return self._result(frame, detector.collect(pending, lowered))

        while True:
            try:
                frame = next(upcoming, None)
            except Exception:
                # The frames before a bad one are still owed.
                while in_flight:
                    yield oldest()
                raise
            if frame is None:
                break
            in_flight.append((frame, detector.submit(frame.pixels)))
            # The CPU gains nothing by holding a frame back.
            while in_flight and (len(in_flight) == _native.FRAMES_IN_FLIGHT or not in_flight[0][1].is_on_gpu):
                yield oldest()
        while in_flight:
            yield oldest()

    def _own_detector(self) -> _native.Detector:
        """A forked child has none of its parent's threads, so it starts a detector of its own."""
        if self._detector.is_inherited:
            self._detector = _native.Detector(self._model._model, self._options)
        return self._detector

    def _result(self, frame: Frame, found: tuple[dict[str, Any], list[str]]) -> Detections:
        columns, warnings = found
        warn(warnings)
        return Detections(
            **columns,
            names=self._names,
            size=frame.pixels.size,
            source=frame.source,
            frame=frame.number,
            time=frame.time,
            # A file can be read again, so the results of a large folder take little memory.
            _image=frame.source if frame.is_whole_file else frame.pixels,
        )


@dataclass(frozen=True)
class Adapter:
    """A graphics adapter that can run the shaders.

    Attributes:
        name: What its driver calls it.
        api: "vulkan", "metal", "dx12" or "gl".
        driver: The driver's name and version.
        software: Whether it is a CPU that acts as a GPU.
    """

    name: str
    api: str
    driver: str
    software: bool


def adapters() -> list[Adapter]:
    """The adapters, the most promising first. This loads their drivers, which a forked child then cannot use."""
    return [Adapter(one["name"], one["api"], one["driver"], one["software"]) for one in json.loads(_native.adapters())]
