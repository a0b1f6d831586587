//! Images that are added from memory.

use std::sync::Arc;

use houghforest::image::{Rgb, RgbImage};
use houghforest::{Dataset, Rect};

use crate::support::Folder;

const BOX: Rect = Rect::new(2.0, 3.0, 10.0, 8.0);

fn grey(value: u8) -> RgbImage {
    RgbImage::from_pixel(40, 30, Rgb([value; 3]))
}

fn class_names(dataset: &Dataset) -> Vec<&str> {
    dataset.classes.iter().map(|class| class.name.as_str()).collect()
}

#[test]
fn pixels_are_shared_and_spellings_of_a_class_are_joined() {
    let pixels = Arc::new(grey(7));
    let mut dataset = Dataset::default();
    assert_eq!(dataset.add_class("washer").unwrap(), 0);
    dataset.add_image("first", pixels.clone(), &[("bolt", BOX), (" Washer", BOX)]).unwrap();
    dataset.add_image("empty", grey(9), &[]).unwrap();
    let copy = dataset.clone();

    assert_eq!(Arc::strong_count(&pixels), 3);
    assert_eq!(class_names(&copy), ["washer", "bolt"]);
    assert_eq!(Vec::from_iter(copy.images[0].labels.iter().map(|label| label.class)), [1, 0]);
    assert_eq!(copy.load(&copy.images[0]).unwrap(), grey(7));
    assert_eq!(copy.load(&copy.images[1]).unwrap(), grey(9));
}

#[test]
fn they_mix_with_files_under_ids_and_names_of_their_own() {
    let folder = Folder::with(&["a.png", "walls/b.png"]);
    let labels = r#"{"images": [{"id": 2, "file_name": "a.png"}], "categories": [], "annotations": []}"#;
    let mut dataset = folder.write("labels.json", labels).open("labels.json");
    let file = dataset.images[0].path.clone();
    dataset.add_image("one", grey(1), &[]).unwrap();
    dataset.add_image("two", grey(2), &[]).unwrap();
    dataset.add_background(file.with_file_name("walls")).unwrap();
    dataset.add_image("three", grey(3), &[]).unwrap();

    assert_eq!(Vec::from_iter(dataset.images.iter().map(|image| image.id.clone())), [2, 3, 4, 1, 5]);
    for taken in [file, "two".into()] {
        let error = dataset.add_image(taken, grey(0), &[]).unwrap_err();
        assert!(error.to_string().ends_with("the dataset has an image of this name"), "{error}");
    }
}

#[test]
fn a_bad_box_is_named_and_changes_nothing() {
    let mut dataset = Dataset::default();
    dataset.add_image("good", grey(0), &[("bolt", BOX)]).unwrap();
    let faults = [
        ("nut", [50.0, 0.0, 60.0, 9.0], "bad: the box from (50, 0) to (60, 9) lies outside the image, which is 40x30"),
        ("nut", [20.0, 20.0, 10.0, 10.0], "has no area"),
        ("nut", [0.0, 0.0, f32::NAN, 9.0], "not a finite number"),
        (" ", BOX.edges(), "a class name is empty"),
    ];
    for (class, edges, cause) in faults {
        let error = dataset.add_image("bad", grey(0), &[("new", BOX), (class, Rect::from_edges(edges))]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(class_names(&dataset), ["bolt"]);
        assert_eq!(dataset.images.len(), 1);
    }
    assert!(dataset.add_image("bad", RgbImage::new(0, 5), &[]).unwrap_err().to_string().contains("0x5 pixels"));
}
