"""Threads, pickles and other processes."""

import multiprocessing
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import Literal

import numpy as np
import pytest

import houghforest as hf
from support import Pixels, run_python


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_threads_may_share_a_detector(faces: hf.Detector, photo: Pixels, backend: Literal["cpu", "gpu"]) -> None:
    shared = hf.Detector("face", backend=backend, min_size=60)
    frames = [np.roll(photo, 5 * step, axis=1) for step in range(6)]
    expected = faces.detect(frames)
    with ThreadPoolExecutor(4) as pool:
        streams = [pool.submit(list, shared.stream(frames)) for _ in range(2)]
        assert list(pool.map(shared.detect, frames)) == expected
        assert [stream.result() for stream in streams] == [expected] * 2


def test_other_threads_run_while_rust_works(faces: hf.Detector, photo: Pixels) -> None:
    results: list[hf.Detections] = []
    worker = threading.Thread(target=lambda: results.extend(faces.detect(photo) for _ in range(50)))
    usual = sys.getswitchinterval()
    # Now a thread loses the GIL only by giving it up, so `start` returns when the worker does that, or ends.
    sys.setswitchinterval(1000)
    try:
        worker.start()
        done_meanwhile = len(results)
        worker.join()
    finally:
        sys.setswitchinterval(usual)
    assert done_meanwhile < len(results) == 50


def test_a_detector_pickles_into_spawned_processes(faces: hf.Detector, photo: Pixels) -> None:
    strict = hf.Detector("face", backend="gpu", min_size=60, threshold=1)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(faces.detect, photo).result() == faces.detect(photo)
        assert len(pool.submit(strict.detect, photo).result()) == 0
        assert isinstance(pool.submit(hf.Detector, __file__).exception(), hf.FileError)


# Each program has an interpreter of its own, since what a child may do depends on what its parent has done.
FORKING = """
import multiprocessing, support, houghforest as hf

def in_child(work):
    def attempt():
        try:
            print(work())
        except Exception as error:
            print(type(error).__name__, error)
    child = multiprocessing.get_context("fork").Process(target=attempt)
    child.start()
    child.join()
    assert child.exitcode == 0

def count(detector):
    return len(detector.detect(support.PHOTO))
"""


def test_a_forked_child_detects_trains_and_opens_a_gpu() -> None:
    program = """
scenes = support.draw_scenes(range(6))
def train():
    model = hf.train(images=scenes.images, boxes=scenes.boxes, validate=False, **support.QUICK | {"effort": 0.02})
    return model.classes
detector = hf.Detector(min_size=100, threads=2)
count(detector), train()
in_child(lambda: count(detector))
in_child(train)
in_child(lambda: count(hf.Detector(backend="gpu", min_size=100)))
print(count(detector))
"""
    assert run_python(FORKING + program).splitlines() == ["1", "('object',)", "1", "1"]


def test_a_forked_child_refuses_its_parents_gpu_and_stream() -> None:
    program = """
detector = hf.Detector(backend="gpu", min_size=100)
stream = detector.stream([support.PHOTO] * 5)
next(stream)
in_child(lambda: count(detector))
in_child(lambda: next(stream))
in_child(lambda: (hf.adapters(), count(hf.Detector(min_size=100))))
print([len(found) for found in stream])
"""
    refused_gpu, refused_stream, on_cpu, parent = run_python(FORKING + program).splitlines()
    assert refused_gpu.startswith("GpuError") and "before this process forked" in refused_gpu
    assert refused_stream.startswith("ValueError") and "before the process forked" in refused_stream
    assert (on_cpu, parent) == ("([], 1)", "[1, 1, 1, 1]")
