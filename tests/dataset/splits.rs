//! What names a split, and which splits training and evaluation read.

use houghforest::dataset::Purpose;

use crate::support::{Folder, boxes, splits};
use crate::writers::{CAT, ROW, WRITERS, cat, coco, voc, write_all};

/// The images `a`, `b` and so on, each with its labels in one of `folders`.
fn in_folders(folders: &[&str]) -> Folder {
    let folder = Folder::with(&[]);
    for (within, image) in folders.iter().zip(["a.png", "b.png", "c.png"]) {
        folder.write(&format!("{within}/{image}"), crate::support::png(200, 100));
        write_all(&folder, &format!("{within}/"), &coco(image, &cat()));
    }
    folder
}

#[test]
fn every_format_keeps_the_scored_split_out_of_training() {
    for writer in WRITERS {
        let folder = Folder::with(&["train/a.png", "valid/b.png", "test/c.png"]);
        for (within, image) in [("train/", "a.png"), ("valid/", "b.png"), ("test/", "c.png")] {
            write_all(&folder, within, &writer(image, &cat()));
        }
        assert_eq!(splits(&folder, ""), ["ab", "c", "test"]);
        assert_eq!(splits(&folder, "test")[..2], ["c", "c"]);
        std::fs::remove_dir_all(folder.path("test")).unwrap();
        assert_eq!(splits(&folder, ""), ["a", "b", "valid"]);
        assert_eq!(folder.read("", Purpose::Train).unwrap().origin.images_of_other_splits, 1);
        assert_eq!(splits(&folder, "valid")[..2], ["b", "b"]);
        std::fs::remove_dir_all(folder.path("train")).unwrap();
        assert!(folder.read("", Purpose::Train).unwrap_err().to_string().contains("only a valid split"));
    }
}

#[test]
fn a_test_split_with_no_boxes_leaves_the_validation_split_to_be_scored() {
    let folder = in_folders(&["train", "val", "test"]);
    write_all(&folder, "test/", &coco("c.png", &[]));
    assert_eq!(splits(&folder, ""), ["a", "b", "valid"]);
}

#[test]
fn vocs_trainval_does_not_bring_the_validation_split_back() {
    let folder = Folder::with(&["JPEGImages/a.jpg", "JPEGImages/b.jpg"]);
    write_all(&folder, "Annotations/", &[voc("a", &cat()), voc("b", &cat())].concat());
    folder.write("ImageSets/Main/trainval.txt", "a\nb\n").write("ImageSets/Main/val.txt", "b\n");
    assert_eq!(splits(&folder, ""), ["a", "b", "valid"]);
    assert_eq!(splits(&folder, "ImageSets/Main/trainval.txt")[0], "ab");
}

#[test]
fn the_training_images_named_again_are_no_split() {
    let folder = Folder::with(&["images/a.png"]);
    folder.write("labels/a.txt", ROW).write("data.yaml", "train: images\nval: images\ntest: images\nnames: [cat]");
    assert_eq!(splits(&folder, ""), ["a", "a", "train"]);
    assert!(folder.read("", Purpose::Eval).unwrap().warnings[0].contains("training split again"));
}

#[test]
fn a_split_without_any_label_file_is_not_background() {
    let folder = Folder::with(&["images/train/a.png", "images/val/b.png"]);
    folder.write("labels/train/a.txt", ROW).write("data.yaml", "train: images/train\nval: images/val\nnames: [cat]");
    let dataset = folder.read("", Purpose::Train).unwrap();
    assert_eq!(boxes(&dataset), [CAT]);
    assert!(dataset.warnings[0].contains("valid split"));
}

#[test]
fn a_subject_that_has_a_splits_word_in_it_is_no_split() {
    for names in [
        ["beakers", "test_tubes"],
        ["beakers", "Test Tubes 2"],
        ["beakers", "blood-test"],
        ["train_station", "test_tubes"],
        ["alps", "val_gardena"],
        ["beakers", "train_test_split"],
    ] {
        assert_eq!(splits(&in_folders(&names), ""), ["ab", "ab", ""], "{names:?}");
    }
    let folder = Folder::with(&["a.png", "b.png"]);
    folder.write("beakers.json", &coco("a.png", &cat())[0].1).write("test_tubes.json", &coco("b.png", &cat())[0].1);
    assert_eq!(splits(folder.write("train.py", ""), ""), ["ab", "ab", ""]);
    assert_eq!(splits(&in_folders(&["train/test_tubes", "val/test_tubes"]), ""), ["a", "b", "valid"]);
}

#[test]
fn lists_outrank_the_names_of_folders() {
    let folder = Folder::with(&["val2014/a.png", "val2014/b.png", "test_tubes/c.png"]);
    for name in ["val2014/a.txt", "val2014/b.txt", "test_tubes/c.txt"] {
        folder.write(name, ROW);
    }
    folder.write("train.txt", "val2014/a.png\ntest_tubes/c.png").write("val.txt", "val2014/b.png");
    assert_eq!(splits(&folder, ""), ["ac", "b", "valid"]);
    std::fs::remove_file(folder.path("val.txt")).unwrap();
    assert_eq!(splits(folder.write("train.txt", "test_tubes/c.png"), "")[0], "c");
}

#[test]
fn a_longer_name_is_a_split_beside_its_counterpart() {
    for names in [
        ["other", "test2017"],
        ["other", "obj_Test_data"],
        ["other", "TestImages"],
        ["cars_train", "cars_test"],
        ["cars", "cars_test"],
        ["train", "test-hard"],
        ["day_train", "night_test"],
        ["train_val", "test"],
        ["test_tubes_train", "test_tubes_test"],
    ] {
        assert_eq!(splits(&in_folders(&names), ""), ["a", "b", "test"], "{names:?}");
    }
}
