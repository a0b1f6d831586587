"""A line of progress, in a terminal or a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO, TypeAlias

Listener: TypeAlias = Callable[[str, float], object]
Progress: TypeAlias = bool | Listener | None

_BAR_WIDTH = 30


@contextmanager
def listener_for(progress: Progress) -> Iterator[Listener | None]:
    """With `None`, the line shows only where someone is watching."""
    # A notebook shows standard error as a failure.
    in_notebook = "ipykernel" in sys.modules
    stream = sys.stdout if in_notebook else sys.stderr
    if callable(progress):
        yield progress
    elif stream is None or not (in_notebook or stream.isatty() if progress is None else progress):
        yield None
    else:
        line = _Line(stream)
        try:
            yield line.show
        finally:
            line.clear()


class _Line:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._start = time.monotonic()
        self._shown = ""

    def show(self, stage: str, done: float) -> None:
        bar = "#" * round(done * _BAR_WIDTH)
        self._write(f"[{bar:.<{_BAR_WIDTH}}] {done:4.0%} {time.monotonic() - self._start:.0f} s {stage}")

    def clear(self) -> None:
        self._write("", end="\r")

    def _write(self, text: str, end: str = "") -> None:
        if text != self._shown:
            print("\r" + text.ljust(len(self._shown)), end=end, file=self._stream, flush=True)
            self._shown = text
