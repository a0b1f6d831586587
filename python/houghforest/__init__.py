"""Train an object detector from a few dozen boxed images, and run it on any GPU, or none.

import houghforest as hf

model = hf.train("labels.json")
found = hf.Detector(model).detect("photo.jpg")
found.xyxy, found.confidence, found.class_id
"""

from . import _native
from .detections import Detections
from .detector import Adapter, Detector, adapters
from .errors import FileError, GpuError, HoughForestError, HoughForestWarning, TrainingError
from .images import list_images, load_image
from .model import Model
from .scores import Figures, Scores
from .tracking import Event, Line, Tracker, Zone
from .training import evaluate, train, update

__version__: str = _native.VERSION

__all__ = [
    "Adapter",
    "Detections",
    "Detector",
    "Event",
    "Figures",
    "FileError",
    "GpuError",
    "HoughForestError",
    "HoughForestWarning",
    "Line",
    "Model",
    "Scores",
    "Tracker",
    "TrainingError",
    "Zone",
    "adapters",
    "evaluate",
    "list_images",
    "load_image",
    "train",
    "update",
]
