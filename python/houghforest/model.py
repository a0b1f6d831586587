"""A trained detector and its file."""

import json
from typing import Any, Self, TypeAlias

from . import _native
from .images import PathLike, is_path
from .scores import Scores


class Model:
    """What `train` learns, and a `Detector` runs. It never changes, and it pickles.

    Args:
        path: A model file, or the built-in "face" or "person". A file of either name is "./face".

    Attributes:
        validation: From `train`, how a quicker run did on images held out of it. The file does not keep it.
        notes: From `update`, what became of the false alarms and of the old objects' scores.
    """

    validation: Scores | None = None
    notes: tuple[str, ...] = ()

    def __init__(self, path: PathLike) -> None:
        self._model = _native.Model.open(path)

    @classmethod
    def _of(cls, native: _native.Model) -> Self:
        model = cls.__new__(cls)
        model._model = native
        return model

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Reads the contents of a model file."""
        return cls._of(_native.Model.from_bytes(data))

    def to_bytes(self) -> bytes:
        """The contents of its file."""
        return self._model.to_bytes()

    def save(self, path: PathLike) -> None:
        """Writes its file. This replaces only another model, which stays whole if writing fails."""
        self._model.save(path)

    @property
    def classes(self) -> tuple[str, ...]:
        """The names that `class_id` indexes."""
        return tuple(self._model.classes)

    @property
    def thresholds(self) -> tuple[float, ...]:
        """For each class, the confidence from which an object is reported by default."""
        return tuple(self._model.class_thresholds)

    def with_threshold(self, threshold: float, class_name: str | None = None) -> Self:
        """The same model with another default threshold, for one class or for all."""
        return self._of(self._model.with_threshold(class_name, threshold))

    def summary(self) -> dict[str, Any]:
        """Its sizes, trees and settings, as `houghforest inspect --json` prints them."""
        return dict(json.loads(self._model.summary_json()))

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.classes)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_model": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _model=_native.Model.from_bytes(state["_model"]))


ModelLike: TypeAlias = Model | PathLike


def as_model(model: ModelLike) -> Model:
    if isinstance(model, Model):
        return model
    if not is_path(model):
        raise TypeError(f"a model is a Model, a path, 'face' or 'person', not {type(model).__name__}")
    return Model(model)
