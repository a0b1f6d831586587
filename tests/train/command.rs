//! Settings as people give them, and the commands that train.

use houghforest::Settings;
use houghforest::scenes::Scenes;

use crate::support::drawn;

#[test]
fn settings_are_read_as_people_type_them_and_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.yaml");
    let mut read = Settings::default();
    let mut set = Settings::default();
    std::fs::write(&path, "\u{feff}# mine\r\nTrees: 4\r\n\r\nmin-leaf: \"9\"\r\nflip: Never\r\neffort: 0,5\r\n")
        .unwrap();
    read.read(&path).unwrap();
    for (name, value) in [
        ("trees", " 4"),
        ("min_leaf", "9"),
        ("flip", "never"),
        ("effort", ".5"),
        ("patches", "5.5e4"),
        ("depth", "+13"),
    ]
    .iter()
    {
        set.set(name, value).unwrap();
    }
    assert!(read == set && set != Settings::default());
    for (name, value, expected) in [
        ("tres", "4", "no setting is called \"tres\""),
        ("trees", "0", "trees: it must be from 1 to 64"),
        ("flip", "4", "setting flip"),
    ] {
        let message = set.set(name, value).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(read, set);
}

#[test]
fn the_command_trains_inspects_and_never_loses_a_file() {
    use std::process::Command;
    let (folder, dataset) = drawn(&Scenes::default(), 8);
    dataset.export_coco(folder.path().join("labels.json")).unwrap();
    let shell = |line: &str| {
        let line = line
            .replace("TRAIN", "\"$0\" train labels.json --set effort=0.03 --set verify_trees=64 --set refine_trees=8");
        let output = Command::new("sh")
            .args(["-c", &line, env!("CARGO_BIN_EXE_houghforest")])
            .current_dir(folder.path())
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let (code, printed, _) = shell("TRAIN -o shapes.hf --seed 3 && \"$0\" inspect shapes.hf");
    assert!(
        code == Some(0)
            && printed.contains("AP50")
            && printed.contains("classes    ring, cross")
            && printed.contains("seed=3"),
        "{printed}"
    );

    let (code, printed, error) = shell("\"$0\" update shapes.hf labels.json -o more.hf && \"$0\" inspect more.hf");
    assert!(code == Some(0) && printed.contains("taxonomy") && printed.contains("ring + cross"), "{printed}{error}");
    assert!(printed.contains("False alarms in the new images: ") && printed.contains("old examples: "), "{printed}");

    let (code, printed, error) = shell("\"$0\" eval -m shapes.hf labels.json --map ring=shape --map cross=shape");
    assert!(code == Some(1) && error.contains("no class to score"), "{printed}{error}");
    let (_, printed, error) = shell("\"$0\" eval -m shapes.hf labels.json; \"$0\" eval -m more.hf labels.json --json");
    assert!(printed.contains("8 images, 8 of them learned") && printed.contains("\"learned_images\": 8"), "{printed}");
    assert!(error.contains("warning: the model has learned from 8 of these 8 images"), "{error}");

    let read = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
    let before = [read("shapes.hf"), read("labels.json"), read("scene-0.bmp")];
    // The last is a disk that fills as the model is written.
    let failures = [
        ("TRAIN -o labels.json", "labels.json"),
        ("TRAIN -o scene-0.bmp", "scene-0.bmp"),
        ("TRAIN -o shapes.hf --seed 1 --set seed=2", "disagree"),
        ("TRAIN -o no/such.hf", "such.hf"),
        ("\"$0\" update shapes.hf labels.json -o shapes.hf", "shapes.hf"),
        ("trap '' XFSZ; ulimit -f 8; TRAIN -o shapes.hf", "shapes.hf"),
    ];
    for (line, named) in failures {
        let (code, _, error) = shell(line);
        assert!(code == Some(1) && error.lines().count() == 1 && error.contains(named), "{line}: {error}");
    }
    assert_eq!(shell("timeout -s INT 0.3 \"$0\" train labels.json --set effort=16 -o shapes.hf").0, Some(124));
    assert!(before == [read("shapes.hf"), read("labels.json"), read("scene-0.bmp")]);
}
