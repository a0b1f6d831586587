"""Following objects between frames, and counting those that cross a line or visit a zone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .detections import Detections


class Tracker:
    """Gives each object an id that lasts through low scores and short occlusions, and steadies its box.

    `Detector.track` runs one for you. Make your own where you fetch the frames and know their times.

    Args:
        thresholds: The confidence that starts a track, for all classes or for each. Those are usually the model's.
    """

    def __init__(self, thresholds: float | Sequence[float]) -> None:
        values = np.array(thresholds, dtype=np.float64).reshape(-1).tolist()
        if not values or not all(0 <= value <= 1 for value in values):
            raise ValueError(f"thresholds is {thresholds}, and each must be from 0 to 1")
        self._tracker = _native.Tracker(values)

    @property
    def least_score(self) -> float:
        """The least confidence that continues a track. Make it the detector's threshold."""
        return self._tracker.least_score

    def update(self, found: Detections, time: float) -> Detections:
        """Takes the objects of the frame at `time` seconds, and returns those of confirmed tracks, with their ids."""
        if not math.isfinite(time):
            raise ValueError(f"time is {time}, and must be a number of seconds")
        columns, ids, tracks = self._tracker.update(found, found.size, time)
        return replace(found, **columns, tracker_id=ids, time=time, _tracks=tracks)


class Event(NamedTuple):
    """Something that a tracked object did.

    Attributes:
        tracker_id: Its track.
        class_name: Its class at the time.
        action: At a line, "left", "right", "up" or "down". At a zone, "enter" or "exit".
        time: When it happened, in seconds. That may lie between two frames.
        seconds: For "exit", the length of the visit.
    """

    tracker_id: int
    class_name: str
    action: str
    time: float
    seconds: float | None = None


class _Counter:
    _counter: _native.Line | _native.Zone
    _names: tuple[str, ...] = ()

    def update(self, found: Detections) -> list[Event]:
        """Takes a tracker's next result, and returns what happened. It needs every result of that tracker, in order."""
        if found._tracks is None:
            raise ValueError("counting needs a result of Detector.track or Tracker.update, not indexed or pickled")
        self._names = found.names
        events = self._counter.update(found._tracks)
        return [Event(event[0], found.names[event[1]], *event[2:]) for event in events]


class Line(_Counter):
    """Counts the objects whose centre crosses between two points, each x and y. One that wavers counts once."""

    _counter: _native.Line

    def __init__(self, start: ArrayLike, end: ArrayLike) -> None:
        self._counter = _native.Line(*_points([start, end]))

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """The crossings so far, by class and direction: `{"car": {"left": 3, "right": 5}}`."""
        return {name: self._counter.counts(class_id) for class_id, name in enumerate(self._names)}


class Zone(_Counter):
    """Counts and times the objects whose centre is in a polygon. `corners` are rows of x and y, in order around it."""

    _counter: _native.Zone

    def __init__(self, corners: ArrayLike) -> None:
        self._counter = _native.Zone(_points(corners))

    def contains(self, found: Detections) -> NDArray[np.bool_]:
        """Whether each object is inside. This needs no tracks, and serves still images."""
        return np.array(self._counter.contains(found), dtype=np.bool_)

    @property
    def visits(self) -> dict[str, int]:
        """How many visits have begun, by class."""
        return {name: self._counter.visits(class_id) for class_id, name in enumerate(self._names)}

    @property
    def mean_seconds(self) -> dict[str, float | None]:
        """The mean length of the visits that are over, by class."""
        return {name: self._counter.mean_seconds(class_id) for class_id, name in enumerate(self._names)}


def _points(points: object) -> list[list[float]]:
    array = np.array(points, dtype=np.float64)
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"each point is an x and a y, and these have shape {array.shape}")
    return list(array.tolist())
