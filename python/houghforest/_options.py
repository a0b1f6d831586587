"""How a detector is set up. `Detector` documents the fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict


class OptionKeywords(TypedDict, total=False):
    backend: Literal["auto", "gpu", "cpu"]
    adapter: str | int | None
    threads: int | None
    threshold: float | None
    second_choices: bool
    classes: Sequence[str] | None
    min_size: float | None
    max_size: float | None
    memory_budget: int | None


@dataclass
class Options:
    """Rust reads these attributes, and checks their values."""

    backend: str = "auto"
    adapter: str | int | None = None
    threads: int | None = None
    threshold: float | None = None
    second_choices: bool = False
    classes: Sequence[str] | None = None
    min_size: float | None = None
    max_size: float | None = None
    memory_budget: int | None = None

    def __post_init__(self) -> None:
        check_threads(self.threads)
        if self.adapter is not None:
            self.adapter = str(self.adapter)
        if self.classes is not None:
            self.classes = [self.classes] if isinstance(self.classes, str) else list(self.classes)
            if not self.classes:
                raise ValueError("classes is empty, so nothing would be found; None stands for all")


def check_threads(threads: int | None) -> None:
    if threads is not None and threads < 1:
        raise ValueError(f"threads is {threads}, and at least one is needed; None stands for one a core")
