"""Exceptions and warnings. A bad argument is a plain `ValueError` or `TypeError`, and a missing file an `OSError`."""

import inspect
import warnings
from collections.abc import Iterable


class HoughForestError(Exception):
    """The base of this package's own exceptions."""


class FileError(HoughForestError, ValueError):
    """An image, video, label or model file is damaged, ambiguous or past a limit."""


class TrainingError(HoughForestError, ValueError):
    """The data cannot train a detector. The message says what to add."""


class GpuError(HoughForestError, RuntimeError):
    """No adapter fits, or the device was lost or ran out of memory."""


class HoughForestWarning(UserWarning):
    """Something was skipped or repaired, or a result cannot be relied on."""


def warn(messages: Iterable[str]) -> None:
    """Issues each message as a warning about the nearest caller outside this package."""
    for message in messages:
        level = 1
        frame = inspect.currentframe()
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
            level += 1
        warnings.warn(message, HoughForestWarning, stacklevel=level)
