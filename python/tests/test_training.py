"""Training, updating and evaluating, and model files."""

import json
import os
import pickle
import signal
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import houghforest as hf
from support import CLASSES, Pixels, Scenes, command, draw_scenes

VOTES_ONLY: dict[str, Any] = {"regress_trees": 0, "verify_trees": 0, "refine_trees": 0, "name_trees": 0}
QUICKEST: dict[str, Any] = {"effort": 0.02, "validate": False, **VOTES_ONLY}


def in_memory(scenes: Scenes) -> dict[str, Any]:
    return {"images": scenes.images, "boxes": scenes.boxes, "labels": scenes.labels}


def test_a_model_from_arrays_finds_new_objects(shapes: hf.Model) -> None:
    scores = hf.evaluate(shapes, **in_memory(draw_scenes(range(100, 120))))
    assert shapes.classes == ("cross", "ring")
    assert scores.ap50 > 0.9 and (scores.images, scores.boxes, scores.classes["ring"].boxes) == (20, 40, 20)
    assert shapes.validation is not None and shapes.validation.ap50 > 0.8 and "ring" in str(shapes.validation)


def test_arrays_a_path_and_the_command_train_the_same_model(scenes: Scenes, tmp_path: Path) -> None:
    labels = scenes.write(tmp_path)
    changes = [f"--set={name}={value}" for name, value in QUICKEST.items()]
    command("train", labels, "-o", tmp_path / "model.hf", "--seed", 3, *changes)
    from_path = hf.train(labels, seed=3, **QUICKEST)
    assert from_path.to_bytes() == (tmp_path / "model.hf").read_bytes()

    from_arrays = hf.train(
        images=(image[:, :, ::-1] for image in scenes.images),
        boxes=np.array(scenes.boxes),
        labels=np.array([[CLASSES.index(label) for label in own] for own in scenes.labels]),
        names=CLASSES,
        bgr=True,
        threads=1,
        seed=3,
        **QUICKEST,
    )
    found = [hf.Detector(model, threshold=0).detect(scenes.images[0]) for model in (from_path, from_arrays)]
    assert len(found[0]) > 0 and found[0] == found[1]


def test_a_preset_then_a_file_then_keywords_apply(scenes: Scenes, tmp_path: Path) -> None:
    config = tmp_path / "settings.yaml"
    config.write_text("trees: 2\ndepth: 9\ntests: 32\npatches: 1000\n")
    model = hf.train(
        images=scenes.images[:4], boxes=scenes.boxes[:4], preset="gall", config=config, depth=4, **QUICKEST
    )
    settings = model.summary()["settings"]
    assert (settings["channels"], settings["trees"], settings["depth"]) == ("gall", "2", "4")
    assert model.classes == ("object",)


def test_an_update_unlearns_a_false_alarm(shapes: hf.Model, scenes: Scenes) -> None:
    dark_rings = [255 - image for image in draw_scenes(range(200, 206)).images]
    more = draw_scenes(range(300, 303))
    numbers = [[CLASSES.index(label) for label in own] for own in more.labels]
    updated = hf.update(shapes, images=more.images, boxes=more.boxes, labels=numbers, background=dark_rings)

    def doubt(model: hf.Model) -> float:
        return sum(found.confidence.sum() for found in hf.Detector(model, threshold=0).stream(dark_rings))

    assert doubt(updated) < doubt(shapes) / 2
    assert len(hf.Detector(updated).detect(scenes.images[0])) == 2 and "false alarms" in updated.notes[0].lower()


def test_evaluation_equals_the_commands_and_writes_a_report(shapes: hf.Model, tmp_path: Path) -> None:
    labels = draw_scenes(range(100, 106)).write(tmp_path)
    shapes.save(tmp_path / "model.hf")
    expected = json.loads(command("eval", "-m", tmp_path / "model.hf", labels, "--json", "--threshold", 0.3))
    scores = hf.evaluate(tmp_path / "model.hf", labels, threshold=0.3, report=tmp_path / "report")
    assert (scores.ap, scores.f, scores.threshold) == (expected["ap"], expected["f"], 0.3)
    assert "Confusion matrix" in (tmp_path / "report" / "index.html").read_text()
    with pytest.warns(hf.HoughForestWarning, match="not scored: ring"):
        assert hf.evaluate(shapes, labels, map={"ring": "cross"}).classes["cross"].boxes == 12


def test_what_is_skipped_or_flattering_is_a_warning(shapes: hf.Model, scenes: Scenes, tmp_path: Path) -> None:
    labels = scenes.write(tmp_path)
    (tmp_path / "03.png").unlink()
    with pytest.warns(hf.HoughForestWarning) as caught:
        hf.evaluate(shapes, labels)
    assert "03.png" in str(caught[0].message) and "has learned from 23 of these 23" in str(caught[1].message)
    assert {warning.filename for warning in caught} == {__file__}


BLANK: Pixels = np.zeros((50, 60, 3), np.uint8)
BOX = [10, 10, 40, 40]


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        (
            {"boxes": [[BOX], [[70, 0, 90, 9]]]},
            ValueError,
            r"images\[1\]: the box .* outside the image, which is 60x50",
        ),
        ({"boxes": [[BOX], [[30, 30, 20, 20]]]}, ValueError, r"images\[1\]: the box .* has no area"),
        ({"boxes": [[BOX], [[0, 0, np.nan, 9]]]}, ValueError, "not a finite number"),
        ({"boxes": [[BOX], [[1, 2, 3]]]}, ValueError, r"boxes\[1\] has shape \(1, 3\)"),
        ({"boxes": [[BOX], [BOX, [1]]]}, ValueError, r"boxes\[1\]: "),
        ({"boxes": [[BOX]]}, ValueError, "more images than the 1 entries"),
        ({"boxes": [[BOX]] * 3}, ValueError, "3 entries, and there are 2 images"),
        ({"boxes": [[], []]}, hf.TrainingError, "there are no boxes"),
        ({"boxes": None}, TypeError, "go together"),
        ({"labels": [["a"], ["a", "b"]]}, ValueError, r"labels\[1\] has 2 classes for 1 boxes"),
        ({"labels": [["a"]]}, ValueError, "labels has 1 entries"),
        ({"labels": [[0], [0.5]]}, TypeError, r"labels\[1\]: a class is a name or a whole number"),
        ({"labels": [[0], [-1]], "names": ["a"]}, ValueError, "no class -1 among 1 names"),
        ({"labels": ["a", "b"], "names": ["a"]}, ValueError, "'b', which is not among the names"),
        ({"labels": [0, 1], "names": ["bolt", "Bolt"]}, ValueError, "two spellings"),
        ({"images": BLANK}, TypeError, "a list of images"),
        ({"images": [BLANK, None]}, TypeError, r"images\[1\]: an image is"),
        ({"data": "labels.json"}, TypeError, "not both"),
        ({"efort": 2}, ValueError, 'no setting is called "efort"'),
        ({"effort": 100}, ValueError, "setting effort: it must be from"),
        ({"threads": 0}, ValueError, "threads is 0"),
    ],
)
def test_wrong_training_data_names_its_fault(changes: dict[str, Any], error: type[Exception], cause: str) -> None:
    with pytest.raises(error, match=cause):
        hf.train(**{"images": [BLANK, BLANK], "boxes": [[BOX], [BOX]], **changes})


def test_progress_rises_and_ctrl_c_cancels(scenes: Scenes) -> None:
    shares = []

    def interrupt(stage: str, done: float) -> None:
        shares.append(done)
        if len(shares) == 5:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        hf.train(**in_memory(scenes), effort=2, progress=interrupt)
    assert len(shares) == 5 and shares == sorted(shares) and shares[-1] < 1


@pytest.mark.parametrize(("progress", "is_shown"), [(None, False), (False, False), (True, True)])
def test_a_line_of_progress_needs_a_viewer(
    scenes: Scenes, capsys: pytest.CaptureFixture[str], progress: bool | None, is_shown: bool
) -> None:
    hf.train(**in_memory(scenes), progress=progress, **QUICKEST)
    out, err = capsys.readouterr()
    assert out == "" and ("% " in err) == is_shown


def test_a_model_survives_a_file_and_a_pickle(shapes: hf.Model, tmp_path: Path) -> None:
    shapes.save(tmp_path / "model.hf")
    copy = pickle.loads(pickle.dumps(shapes))
    assert hf.Model(tmp_path / "model.hf").to_bytes() == copy.to_bytes() == shapes.to_bytes()
    assert copy.validation == shapes.validation
    assert shapes.summary() == json.loads(command("inspect", tmp_path / "model.hf", "--json"))


def test_a_damaged_model_is_refused_and_saving_spares_other_files(shapes: hf.Model, tmp_path: Path) -> None:
    (tmp_path / "cut.hf").write_bytes(shapes.to_bytes()[:-9])
    (tmp_path / "labels.json").write_text("{}")
    with pytest.raises(hf.FileError, match="cut.hf: damaged model"):
        hf.Model(tmp_path / "cut.hf")
    with pytest.raises(ValueError, match="not a houghforest model"):
        hf.Model.from_bytes(b"")
    with pytest.raises(FileNotFoundError) as missing:
        hf.Model(tmp_path / "gone.hf")
    assert missing.value.filename == str(tmp_path / "gone.hf")
    with pytest.raises(hf.FileError, match="already holds something else"):
        shapes.save(tmp_path / "labels.json")
    assert (tmp_path / "labels.json").read_text() == "{}"
