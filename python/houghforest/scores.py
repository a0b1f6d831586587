"""How well detections agree with labels."""

import json
import math
from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class Figures:
    """Accuracy, at IoU 0.5 except for `ap`. With no boxes to find, each ratio is NaN.

    Attributes:
        boxes: The labelled boxes, less the ignored ones.
        ap: COCO average precision over IoU 0.5 to 0.95.
        ap50: COCO average precision.
        recall50: The share of boxes found at any confidence.
        best_f: The highest F-measure that any threshold gives.
        best_threshold: A threshold that gives it.
        eer: Recall where it equals precision.
        f: The F-measure at the detector's threshold.
        count_error: How far each image's count of each class is off, summed, as a share of `boxes`.
    """

    boxes: int
    ap: float
    ap50: float
    recall50: float
    best_f: float
    best_threshold: float
    eer: float
    f: float
    count_error: float


@dataclass(frozen=True, repr=False)
class Scores(Figures):
    """The figures of all classes together. It prints as a table.

    Attributes:
        images: How many images were scored.
        threshold: The least confidence that `f` and `count_error` count.
        classes: The figures of each class, by name.
        angle_error: For an oriented model, the median error of its angles in degrees.
        right_heading: For one that tells headings, the share that are right.
    """

    images: int
    threshold: float
    classes: dict[str, Figures]
    angle_error: float | None
    right_heading: float | None
    _table: str = field(compare=False)

    def __repr__(self) -> str:
        return self._table


def parse_scores(text: str, table: str) -> Scores:
    """From the JSON and the table that the command prints."""
    scores = json.loads(text)
    classes = {own["name"]: Figures(**_figures(own)) for own in scores["classes"]}
    return Scores(
        **_figures(scores),
        images=scores["images"],
        threshold=scores["threshold"],
        classes=classes,
        angle_error=scores.get("angle_error"),
        right_heading=scores.get("right_heading"),
        _table=table,
    )


def _figures(values: dict[str, Any]) -> dict[str, Any]:
    return {own.name: math.nan if values[own.name] is None else values[own.name] for own in fields(Figures)}
