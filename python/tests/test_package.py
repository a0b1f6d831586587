"""The command, the dependencies and the page of examples."""

import importlib.metadata
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import houghforest as hf
from support import COMMAND, PHOTO, ROOT, Pixels, command, draw_scenes, run_python, write_video


def test_the_command_has_the_binarys_exit_codes() -> None:
    assert command("--version").split() == ["houghforest", hf.__version__]
    for arguments, status in [(["detect", "gone.jpg"], 1), (["detect", "--bogus"], 2)]:
        ended = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False)
        assert ended.returncode == status and ended.stderr.startswith("error: ") and "Traceback" not in ended.stderr


def test_ctrl_c_ends_the_command() -> None:
    arguments = [str(COMMAND), "detect", "-", "--threads", "1"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin and process.stdout
        print(PHOTO, file=process.stdin, flush=True)
        assert "1 found" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT


def test_ctrl_c_ends_a_count_with_its_totals(photo: Pixels, tmp_path: Path) -> None:
    write_video(tmp_path / "clip.mp4", [photo] * 5)
    arguments = [str(COMMAND), "detect", *["clip.mp4"] * 1000, "--line", "door=9,0,9,99"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert b"door: 0 left, 0 right" in process.communicate()[1] and process.returncode == 130


def test_numpy_is_the_only_dependency() -> None:
    assert [re.split(r"\W", one)[0] for one in importlib.metadata.requires("houghforest") or []] == ["numpy"]
    program = f"""
import sys
sys.modules.update(PIL=None, pandas=None, supervision=None)
import houghforest
print(houghforest.Detector(min_size=100).detect({str(PHOTO)!r}).to_rows()[0]["class_name"])
"""
    assert run_python(program) == "face\n"


def test_the_pages_examples_run(photo: Pixels, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    shutil.copy(PHOTO, "photo.jpg")
    write_video(Path("clip.mp4"), [photo] * 5)
    draw_scenes(range(16)).write(Path("parts"))
    draw_scenes(range(100, 104)).write(Path("test"))
    draw_scenes(range(200, 202)).write(Path("corrections"))
    examples = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL | re.MULTILINE)
    names: dict[str, object] = {}
    for example in examples:
        exec(example, names)  # noqa: S102
    scores = names["scores"]
    assert isinstance(scores, hf.Scores) and scores.ap50 > 0.9
    assert hf.Model("parts.hf").classes == ("cross", "ring")
