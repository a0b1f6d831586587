//! Folders of crops, and folders of photos that must not be taken for them.

use houghforest::dataset::Purpose;

use crate::support::{Folder, boxes, png, splits, zip};
use crate::writers::{ROW, cat, coco};

/// An image of this size under each name.
fn sized(width: u32, height: u32, names: &[&str]) -> Folder {
    let folder = Folder::with(&[]);
    for name in names {
        folder.write(name, png(width, height));
    }
    folder
}

#[test]
fn a_folder_is_a_class_and_each_image_its_box() {
    let folder = sized(50, 20, &["car/a.png", "car/red/b.png", "train/c.png", "test_tubes/d.png", "background/e.png"]);
    folder.write("car/a.png", png(30, 40)).write("README.txt", "Cut by hand.");
    let dataset = folder.read("", Purpose::Train).unwrap();
    assert_eq!(
        boxes(&dataset),
        ["a car 0 0 30 40", "b car 0 0 50 20", "c train 0 0 50 20", "d test_tubes 0 0 50 20", "e"]
    );
    assert!(dataset.origin.is_crops() && dataset.warnings.is_empty());
    let dataset = folder.write("loose.png", png(9, 9)).open("");
    assert!(dataset.images.len() == 5 && dataset.warnings[0].contains("no class's folder"));
}

#[test]
fn a_flat_folder_is_one_class() {
    for (name, class) in [("bolts", "bolts"), ("crops", "object"), ("bolts/train", "bolts")] {
        let folder = sized(50, 20, &[&format!("{name}/a.png"), &format!("{name}/b.png")]);
        assert_eq!(folder.clean(name), ["a", "b"].map(|stem| format!("{stem} {class} 0 0 50 20")));
    }
}

#[test]
fn crops_may_have_splits_or_come_in_a_zip() {
    for names in [["train/car/a.png", "val/car/b.png"], ["car/train/a.png", "car/val/b.png"]] {
        let folder = sized(50, 20, &names);
        assert_eq!(splits(&folder, ""), ["a", "b", "valid"]);
        assert_eq!(folder.clean(""), ["a car 0 0 50 20", "b car 0 0 50 20"]);
    }
    let crop = png(50, 20);
    let folder = Folder::with(&[]);
    folder.write("parts.zip", zip(&[("parts/bolt/a.png", &crop), ("parts/nut/b.png", &crop)]));
    assert_eq!(folder.clean("parts.zip"), ["a bolt 0 0 50 20", "b nut 0 0 50 20"]);
}

#[test]
fn background_among_the_crops_is_no_class() {
    let folder = sized(50, 20, &["asphalt/a.png", "car/b.png"]);
    let mut dataset = folder.open("");
    dataset.add_background(folder.path("asphalt")).unwrap();
    assert_eq!((boxes(&dataset), dataset.classes.len()), (vec!["a".into(), "b car 0 0 50 20".into()], 1));
}

#[test]
fn photos_are_told_from_crops_by_their_size() {
    sized(500, 333, &["cats/a.png", "dogs/b.png"]).refuses("", &["no labels", "cats", "whole photos", "500x333"]);
    sized(160, 120, &["a.png", "b.png"]).refuses("", &["whole photos"]);
    sized(640, 480, &["crops/a.png", "crops/b.png"]).refuses("crops", &["whole photos"]);
    assert_eq!(sized(256, 256, &["a.png", "b.png"]).clean("").len(), 2);
    assert_eq!(sized(700, 300, &["crops/car/a.png", "crops/car/b.png"]).clean("crops").len(), 2);
}

#[test]
fn small_photos_are_told_by_the_traces_of_their_labels() {
    let small = || sized(50, 20, &["shots/a.png", "shots/b.png"]);
    small().write("shots/boxes.csv", "a.png,1,1,9,9").refuses("shots", &["no labels", "boxes.csv"]);
    small().write("shots/a.gt", "1 1 9 9").refuses("shots", &["a.gt"]);
    small().write("labels/a.txt", ROW).refuses("shots", &["set/labels", "labels these images"]);
    small().write("annotations/all.json", &coco("a.png", &cat())[0].1).refuses("shots", &["all.json"]);
    small().write("all.json", &coco("shots/b.png", &cat())[0].1).refuses("shots", &["all.json"]);
    assert_eq!(small().write("all.json", &coco("scenes/b.png", &cat())[0].1).clean("shots").len(), 2);
    sized(50, 20, &["crops/images/a.png", "crops/images/b.png"]).refuses("crops", &["`images`"]);
    for name in ["", "images", "images/train"] {
        sized(50, 20, &["images/train/a.png", "images/train/b.png"]).refuses(name, &["`images`", "whole photos"]);
    }
}
