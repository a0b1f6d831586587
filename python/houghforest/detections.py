"""What was found in one frame, as arrays."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from .images import ImageLike, to_native

if TYPE_CHECKING:
    import pandas
    import supervision

# The fields that have an entry for each object.
_COLUMNS = ("xyxy", "confidence", "class_id", "angle", "sides", "corners", "tracker_id")
# What a table calls the parts of those that have several numbers an object.
_TITLES = {
    "xyxy": ["x1", "y1", "x2", "y2"],
    "sides": ["width", "height"],
    "corners": [f"corner{number}_{axis}" for number in range(1, 5) for axis in "xy"],
}


@dataclass(eq=False)
class Detections:
    """The objects in one frame, best first. Index it as an array: `found[found.confidence > 0.9]`.

    In a notebook it shows as its picture with the boxes drawn. A pickle leaves the pixels out.

    Attributes:
        xyxy: The left, top, right and bottom of each box in pixels, of shape (n, 4). A box may cross the image's edge.
        confidence: The probability that each is right.
        class_id: The place of each one's class in `names`.
        names: The model's classes.
        size: The frame's width and height.
        angle: How far each is turned clockwise, in degrees, if the model is oriented. `xyxy` then encloses it.
        sides: The width and height of each turned box, of shape (n, 2). Its width lies along its angle.
        corners: The own top left, top right, bottom right and bottom left of each turned box, of shape (n, 4, 2).
        tracker_id: The track that each belongs to, from `Detector.track` or a `Tracker`.
        source: The file that the frame came from, if any.
        frame: The frame's place in its video, stack or list of arrays.
        time: Seconds from the start of its video.
    """

    xyxy: NDArray[np.float32]
    confidence: NDArray[np.float32]
    class_id: NDArray[np.int64]
    names: tuple[str, ...]
    size: tuple[int, int]
    angle: NDArray[np.float32] | None = None
    sides: NDArray[np.float32] | None = None
    corners: NDArray[np.float32] | None = None
    tracker_id: NDArray[np.int64] | None = None
    source: str | None = None
    frame: int = 0
    time: float | None = None
    _image: _native.Image | str | None = field(default=None, repr=False)
    _tracks: _native.Tracks | None = field(default=None, repr=False)

    @property
    def xywh(self) -> NDArray[np.float32]:
        """The left, top, width and height of each box, as in COCO and the command's output."""
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])

    @property
    def class_name(self) -> NDArray[np.str_]:
        """The name of each one's class."""
        return np.array(self.names, dtype=np.str_)[self.class_id]

    @property
    def image(self) -> NDArray[np.uint8]:
        """A copy of the frame in 8-bit RGB, as the detector saw it."""
        return self._pixels().to_array()

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, index: int | slice | list[int] | NDArray[Any]) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[index])
        return replace(self, **{name: column[rows] for name, column in self._columns().items()}, _tracks=None)

    def __eq__(self, other: object) -> bool:
        """Whether they hold the same objects, whatever frames those are from."""
        if not isinstance(other, Detections):
            return NotImplemented
        return self.names == other.names and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in _COLUMNS
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_image": self._image if isinstance(self._image, str) else None, "_tracks": None}

    def to_rows(self) -> list[dict[str, Any]]:
        """A dict of plain values for each object, ready for `pandas.DataFrame`, `csv.DictWriter` or JSON."""
        table = self._table()
        rows = zip(*(column.tolist() for column in table.values()), strict=True)
        return [dict(zip(table, row, strict=True)) for row in rows]

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows of `to_rows` as a data frame, which has its columns even if it is empty. It needs pandas."""
        import pandas

        return pandas.DataFrame(self._table())

    def to_supervision(self) -> "supervision.Detections":
        """A copy for supervision's annotators, zones and metrics. It needs supervision."""
        import supervision

        columns = {name: column.copy() for name, column in self._columns().items()}
        data: dict[str, Any] = {"class_name": self.class_name}
        # The last is where supervision looks for turned boxes.
        for name, key in [("angle", "angle"), ("sides", "sides"), ("corners", "xyxyxyxy")]:
            if name in columns:
                data[key] = columns.pop(name)
        return supervision.Detections(**columns, data=data)

    def plot(self, image: ImageLike | None = None, *, bgr: bool = False, captions: bool = True) -> NDArray[np.uint8]:
        """A copy of the frame, or of `image`, with the boxes drawn. It is RGB, or with `bgr` in OpenCV's order."""
        pixels = self._pixels() if image is None else to_native(image, bgr=bgr)
        drawn = self._drawn_on(pixels, captions).to_array()
        return np.ascontiguousarray(drawn[:, :, ::-1]) if bgr else drawn

    def _repr_jpeg_(self) -> bytes | None:
        return None if self._image is None else self._drawn_on(self._pixels(), True).to_jpeg()

    def _drawn_on(self, pixels: _native.Image, captions: bool) -> _native.Image:
        ids = [] if self.tracker_id is None else self.tracker_id.tolist()
        return pixels.draw(self, ids, self.names if captions else [])

    def _pixels(self) -> _native.Image:
        if self._image is None:
            raise ValueError("these detections have no pixels, as after pickling; give the image to plot()")
        return to_native(self._image) if isinstance(self._image, str) else self._image

    def _columns(self) -> dict[str, Any]:
        return {name: column for name in _COLUMNS if (column := getattr(self, name)) is not None}

    def _table(self) -> dict[str, NDArray[Any]]:
        table = {name: np.full(len(self), getattr(self, name)) for name in ("source", "frame", "time")}
        table["class_name"] = self.class_name
        columns = self._columns()
        for name, titles in _TITLES.items():
            if name in columns:
                table |= zip(titles, columns.pop(name).reshape(-1, len(titles)).T, strict=True)
        return table | columns
