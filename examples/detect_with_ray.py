"""Runs a detector over a folder of images with Ray Data, and writes a Parquet record for each image.

pip install 'ray[data]'
python detect_with_ray.py photos found --model parts.hf
"""

import argparse
import uuid
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import ray

import houghforest as hf

DETECTION = pa.struct([("class_name", pa.string()), ("confidence", pa.float32()), ("xyxy", pa.list_(pa.float32()))])
RECORD = pa.schema([("source", pa.string()), ("error", pa.string()), ("detections", pa.list_(DETECTION))])


class Detect:
    """An actor. Ray makes a new one if it dies, and runs the chunks again that it had not finished."""

    def __init__(self, model: hf.Model, on_gpu: bool, output: Path) -> None:
        # Ray assigns GPUs through CUDA's environment variable, which graphics drivers need not obey.
        adapter = ray.get_gpu_ids()[0] if on_gpu else None
        self.detector = hf.Detector(model, backend="gpu" if on_gpu else "cpu", adapter=adapter, threads=1)
        self.output = output

    def __call__(self, chunk: dict[str, Any]) -> dict[str, int]:
        paths = [str(path) for path in chunk["paths"]]
        try:
            records = [record(found) for found in self.detector.stream(paths) if found.frame == 0]
        except (OSError, ValueError):
            records = [self.record_or_error(path) for path in paths]
        # A chunk's file appears whole, by one rename, and under the same name however often the chunk is run.
        # Readers of Parquet pass over hidden files.
        unfinished = self.output / f".{uuid.uuid4()}"
        pq.write_table(pa.Table.from_pylist(records, RECORD), unfinished)
        unfinished.replace(self.output / f"{chunk['number']:06}.parquet")
        return {"errors": sum("error" in one for one in records)}

    def record_or_error(self, path: str) -> dict[str, Any]:
        try:
            return record(self.detector.detect(path))
        except (OSError, ValueError) as error:
            return {"source": path, "error": str(error)}


def record(found: hf.Detections) -> dict[str, Any]:
    columns = zip(found.class_name.tolist(), found.confidence.tolist(), found.xyxy.tolist(), strict=True)
    return {"source": found.source, "detections": list(columns)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", type=Path, help="a folder that every machine has at this path")
    parser.add_argument("output", type=Path, help="a new folder, which every machine can write to")
    parser.add_argument("--model", default="face", help="a model file, which only this machine needs")
    parser.add_argument("--gpu", action="store_true", help="run an actor a GPU, instead of an actor a core")
    parser.add_argument("--chunk", type=int, default=500, help="the images in a task, and in a Parquet file")
    arguments = parser.parse_args()
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists, and its records would be doubled")
    if arguments.chunk < 1:
        parser.error("--chunk must be at least 1")
    model = hf.Model(arguments.model)
    paths = [str(path) for path in hf.list_images(arguments.images.absolute())]
    if not paths:
        parser.error(f"{arguments.images} holds no images")

    ray.init()
    actors = int(ray.cluster_resources().get("GPU" if arguments.gpu else "CPU", 0))
    if actors == 0:
        parser.error("the cluster has nothing to run an actor on")
    starts = range(0, len(paths), arguments.chunk)
    chunks = [{"number": number, "paths": paths[at : at + arguments.chunk]} for number, at in enumerate(starts)]
    arguments.output.mkdir(parents=True)
    results = ray.data.from_items(chunks, override_num_blocks=len(chunks)).map(
        Detect,
        fn_constructor_args=(model, arguments.gpu, arguments.output.absolute()),
        compute=ray.data.ActorPoolStrategy(size=min(actors, len(chunks))),
        num_cpus=1,
        num_gpus=int(arguments.gpu),
    )
    errors = sum(result["errors"] for result in results.iter_rows())
    print(f"wrote {len(paths)} records to {arguments.output}; {errors} of them name an error")


if __name__ == "__main__":
    main()
