//! Seeded properties: every format gives back what was written, and no damage makes a reader panic.

use houghforest::dataset::Purpose;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Folder, HEIGHT, WIDTH, boxes};
use crate::writers::{Object, WRITERS, write_all};

/// What damage puts into a file.
const SPLINTERS: &[&str] = &[
    "",
    "\"",
    "'",
    ",",
    ";",
    "\n",
    "\r",
    "\0",
    "<",
    ">",
    "&",
    "&#0;",
    "[",
    "]",
    "{",
    "}",
    "-",
    ".",
    "%",
    "é",
    "\\",
    "/",
    "..",
    "0",
    "null",
    "[]",
    "1e38",
    "-1e308",
    "99999999999999999999",
    "NaN",
    "inf",
];

fn objects() -> impl Strategy<Value = Vec<Object>> {
    let class = "[a-zé猫][a-z0-9 ,;&<>\"'#/\\\\é]{0,8}[a-z]";
    let object = (class, 0..WIDTH, 0..HEIGHT, 2..WIDTH / 2, 2..HEIGHT / 2);
    prop::collection::vec(object.prop_map(|(class, x, y, w, h)| (class, [x, y, w, h])), 1..6)
}

proptest! {
    // `PROPTEST_CASES` lengthens the run.
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_format_and_its_export_give_back_what_was_written(writer in select(&WRITERS[..]), objects in objects()) {
        let folder = Folder::with(&["a.png"]);
        write_all(&folder, "", &writer("a.png", &objects));
        let line = |(class, [x, y, w, h]): &Object| format!("a {class} {x} {y} {w} {h}");
        let mut expected: Vec<_> = objects.iter().map(line).collect();
        expected.sort();
        prop_assert_eq!(&folder.clean(""), &expected);
        folder.open("").export_coco(folder.path("export.json")).unwrap();
        prop_assert_eq!(boxes(&folder.open("export.json")), expected);
    }

    #[test]
    fn damaged_labels_give_sound_boxes_or_a_named_error(
        writer in select(&WRITERS[..]),
        objects in objects(),
        damage in prop::collection::vec((any::<Index>(), 0..4usize, select(SPLINTERS)), 1..4),
    ) {
        let folder = Folder::with(&["a.png"]);
let files = writer("a.png", &objects);
        write_all(&folder, "", &files);
        let mut bytes = files[0].1.clone().into_bytes();
        for (at, length, splinter) in damage {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), splinter.bytes());
        }
        match folder.write(&files[0].0, bytes).read("", Purpose::All) {
            Ok(dataset) => for label in dataset.images.iter().flat_map(|image| &image.labels) {
                prop_assert!(label.class < dataset.classes.len() && label.rect.area() > 0.0);
                prop_assert!(label.rect.edges().iter().all(|edge| edge.is_finite()));
            },
            Err(error) => {
                let message = error.to_string();
                prop_assert!(message.contains("/set") && !message.contains('\n'), "{message}");
            }
        }
    }
}
