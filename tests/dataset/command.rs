//! `houghforest dataset`.

use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};

use crate::support::Folder;
use crate::writers::{CAT, cat, coco, write_all};

fn run(folder: &Folder, args: &[&str]) -> Assert {
    cargo_bin_cmd!("houghforest").current_dir(folder.path("")).arg("dataset").args(args).assert()
}

#[test]
fn reports_counts_sizes_and_warnings() {
    let folder = Folder::with(&["a.png"]);
    let rects = [[0, 0, 10, 5], [0, 0, 5, 30], [0, 0, 20, 20], [0, 0, 0, 9]];
    write_all(&folder, "", &coco("a.png", &rects.map(|rect| ("cat".into(), rect))));
    let output = run(&folder, &[".", "--json"]).success().get_output().clone();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["images"] == 1 && report["boxes"] == 3 && report["skipped_boxes"] == 1);
    let class = json!({"id": 0, "name": "cat", "images": 1, "boxes": 3, "ignored": 0, "turned": 0, "sizes": [10.0, 20.0, 30.0]});
    assert_eq!(report["classes"], json!([class]));
    assert!(String::from_utf8_lossy(&output.stderr).contains(report["warnings"][0].as_str().unwrap()));
    let text = run(&folder, &["coco.json"]).success().get_output().stdout.clone();
    assert!(String::from_utf8_lossy(&text).contains("10, 20, 30 px"));
}

#[test]
fn an_export_replaces_only_an_earlier_export() {
    let folder = Folder::with(&["images/a.png"]);
    write_all(&folder, "", &coco("a.png", &cat()));
    folder.write("out/other.json", "{}");
    for output in ["coco.json", "images/a.png", "out/other.json"] {
        let before = std::fs::read(folder.path(output)).unwrap();
        run(&folder, &["coco.json", "--export", output]).code(1);
        assert_eq!(std::fs::read(folder.path(output)).unwrap(), before);
    }
    for _ in 0..2 {
        run(&folder, &["coco.json", "--export", "out/new.json"]).success();
    }
    assert!(std::fs::read_to_string(folder.path("out/new.json")).unwrap().contains("\"../images/a.png\""));
    assert_eq!(folder.clean("out/new.json"), [CAT]);
}

#[test]
fn an_export_gives_every_box_the_segmentation_that_cvat_asks_for() {
    let folder = Folder::with(&["a.png"]);
    write_all(&folder, "", &coco("a.png", &cat()));
    run(&folder, &["coco.json", "--export", "new.json"]).success();
    let export: Value = serde_json::from_str(&folder.text("new.json")).unwrap();
    assert_eq!(export["annotations"][0]["segmentation"], json!([]));
}

/// A limit on the size of files cuts a write short, as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_only_whole_records() {
    let folder = Folder::with(&["a.png"]);
    for output in ["-o found", "> found"] {
        let script =
            format!("ulimit -f 1; exec \"$0\" detect {} --backend cpu --format jsonl {output}", "a.png ".repeat(20));
        let mut shell = assert_cmd::Command::new("sh");
        let failed = shell
            .current_dir(folder.path(""))
            .args(["-c", &script, env!("CARGO_BIN_EXE_houghforest")])
            .assert()
            .code(1);
        assert!(String::from_utf8_lossy(&failed.get_output().stderr).contains("disk is full"));
        let found = folder.text("found");
        assert!(found.ends_with('\n') && (5..20).contains(&found.lines().count()), "{found}");
        assert!(found.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    }
}

#[test]
fn draws_the_boxes_of_images_that_share_a_name() {
    let folder = Folder::with(&["one/a.png", "two/a.png"]);
    write_all(&folder, "one/", &coco("a.png", &cat()));
    write_all(&folder, "two/", &coco("a.png", &cat()));
    run(&folder, &[".", "--save", "one"]).code(1);
    run(&folder, &[".", "--save", "../drawn"]).success();
    let drawn = houghforest::images::list(folder.path("../drawn")).unwrap();
    assert_eq!(drawn.len(), 2);
    let picture = houghforest::images::load(&drawn[0]).unwrap();
    assert!(picture[(50, 49)].0.iter().any(|&value| value > 80) && picture[(150, 80)].0 == [0; 3]);
}
