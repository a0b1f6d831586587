"""The Ray Data example, on a cluster of its own."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet
from PIL import Image

import houghforest as hf
from support import ROOT, Pixels

IMAGES = 120


def private_cluster(home: Path) -> dict[str, str]:
    """An environment in which Ray starts a new cluster on the loopback address, and asks nothing of the network."""
    # Without this file, Ray asks the clouds' metadata services where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return os.environ | {
        "HOME": str(home),
        "RAY_ADDRESS": "local",
        "RAY_TMPDIR": str(home),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
    }


def kill_actors_at_work(job: psutil.Process) -> bool:
    """Kills every actor of the job, if one is in the middle of a chunk."""
    titles = {}
    for process in job.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            titles[process] = " ".join(process.cmdline())
    actors = [process for process, title in titles.items() if title.startswith("ray::MapWorker")]
    if not any(".submit" in titles[actor] for actor in actors):
        return False
    for actor in actors:
        actor.kill()
    return True


def test_no_record_is_lost_or_doubled_when_workers_die(photo: Pixels, tmp_path: Path) -> None:
    folder = tmp_path / "photos"
    output = tmp_path / "found"
    folder.mkdir()
    for index in range(IMAGES):
        Image.fromarray(np.roll(photo, index, axis=1) if index % 10 else photo[:9]).save(folder / f"{index:03}.jpg")
    (folder / "broken.jpg").write_text("not a picture")

    arguments = [sys.executable, str(ROOT / "examples" / "detect_with_ray.py"), str(folder), str(output), "--chunk=4"]
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory() as home, subprocess.Popen(arguments, env=private_cluster(Path(home))) as job:
        try:
            while not (any(output.glob("*.parquet")) and kill_actors_at_work(psutil.Process(job.pid))):
                assert job.poll() is None, "the job ended before a worker could be killed"
                time.sleep(0.01)
            assert job.wait() == 0
        finally:
            job.terminate()

    *records, broken = pyarrow.parquet.read_table(output).sort_by("source").to_pylist()
    assert broken["source"].endswith("broken.jpg") and "not a BMP" in broken["error"]
    expected = hf.Detector(backend="cpu").detect(hf.list_images(folder)[:-1])
    assert len(records) == IMAGES and sum(map(len, expected)) > IMAGES // 2
    for record, found in zip(records, expected, strict=True):
        assert (record["source"], record["error"]) == (found.source, None)
        assert [one["xyxy"] for one in record["detections"]] == found.xyxy.tolist()
