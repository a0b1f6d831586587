//! Finding labels, images and splits in folders and zips.

use houghforest::Dataset;
use houghforest::dataset::{Purpose, ReadOptions};
use serde_json::json;

use crate::support::{Folder, HEIGHT, WIDTH, boxes, png, splits, zip};
use crate::writers::{CAT, ROW, WRITERS, cat, coco, csv, voc, write_all, yolo};

#[test]
fn coco_splits_share_image_names_and_keep_the_test_ids() {
    let folder = Folder::with(&["train2017/a.png", "test2017/a.png"]);
    for split in ["train", "test"] {
        folder.write(&format!("annotations/instances_{split}2017.json"), &coco("a.png", &cat())[0].1);
    }
    for name in ["", "annotations", "annotations/instances_test2017.json"] {
        let dataset = folder.read(name, Purpose::Eval).unwrap();
        assert!(dataset.images[0].path.ends_with("test2017/a.png") && dataset.images[0].id == 5);
    }
    std::fs::rename(folder.path("test2017/a.png"), folder.path("test2017/b.png")).unwrap();
    assert_eq!(folder.open("").origin.skipped_images, 1, "a missing image is not taken from another split");
}

#[test]
fn voc_image_sets_give_the_splits() {
    let folder = Folder::with(&["JPEGImages/a.jpg", "JPEGImages/b.jpg", "SegmentationClass/a.png"]);
    for image in ["a", "b"] {
        write_all(&folder, "Annotations/", &voc(image, &cat()));
    }
    folder.write("ImageSets/Main/trainval.txt", "a\n").write("ImageSets/Main/test.txt", "b\n");
    folder.write("ImageSets/Main/cat_test.txt", "a -1\n").write("ImageSets/Layout/test.txt", "a\n");
    assert_eq!(splits(&folder, ""), ["a", "b", "test"]);
    assert_eq!(splits(&folder, "Annotations"), ["a", "b", "test"]);
    assert_eq!(folder.clean("ImageSets/Main/trainval.txt"), [CAT]);
    assert!(folder.open("").images[0].path.ends_with("JPEGImages/a.jpg"));
}

#[test]
fn a_yaml_from_another_computer_gives_the_splits() {
    let folder = Folder::with(&["images/one/a.png", "images/two/b.png", "images/two/c.png"]);
    folder.write("labels/one/a.txt", ROW).write("labels/two/b.txt", ROW);
    folder.write("data.yaml", "path: D:\\work\ntrain: images/one\nval:\ntest: [../images/two]\nnames: [cat]\n");
    for name in ["", "data.yaml"] {
        assert_eq!(splits(&folder, name), ["a", "bc", "test"]);
    }
    assert_eq!(folder.clean("labels/one"), [CAT]);
    assert_eq!(folder.clean("labels/one/a.txt"), [CAT]);
}

#[test]
fn darknet_lists_give_the_splits_and_the_background() {
    let folder = Folder::with(&["obj/a.png", "obj/b.png", "empty/c.png", "obj/unlisted.png"]);
    folder.write("obj/a.txt", ROW).write("obj/b.txt", ROW).write("obj.names", "cat\n");
    folder.write("train.txt", "data/obj/a.png\ndata/empty/c.png\n").write("test.txt", "data/obj/b.png\n");
    folder.write("obj.data", "classes = 1\ntrain = data/train.txt\nnames = data/obj.names\n");
    assert_eq!(splits(&folder, ""), ["ac", "b", "test"]);
    assert_eq!(folder.clean("obj.data"), [CAT, "c"]);
    assert_eq!(folder.clean("train.txt"), [CAT, "c"]);
}

#[test]
fn one_file_may_hold_the_splits() {
    let folder = Folder::with(&["a.png", "b.png"]);
    folder.write("all.csv", "split,file,xmin,ymin,xmax,ymax\nTRAIN,a.png,1,1,9,9\nTEST,b.png,1,1,9,9\n");
    assert_eq!(splits(&folder, "all.csv"), ["a", "b", "test"]);
}

#[test]
fn a_label_file_named_test_is_not_a_split_but_a_lone_test_split_is_refused() {
    let folder = Folder::with(&["test_1.png"]);
    write_all(&folder, "", &voc("test_1.png", &cat()));
    assert_eq!(folder.read("", Purpose::Train).unwrap().split, None);
    folder.write("test.json", &coco("test_1.png", &cat())[0].1);
    assert!(folder.read("", Purpose::Train).unwrap_err().to_string().contains("only a test split"));
    assert_eq!(folder.read("test.json", Purpose::Train).unwrap().images.len(), 1);
}

#[test]
fn sets_of_labels_that_agree_are_read_once_and_others_are_refused() {
    let folder = Folder::with(&["images/a.png"]);
    write_all(&folder, "first/", &coco("a.png", &cat()));
    write_all(&folder, "second/", &yolo("a.png", &cat()));
    assert_eq!(folder.clean(""), [CAT]);
    write_all(&folder, "third/", &csv("a.png", &[("cat".into(), [30, 10, 60, 40])]));
    folder.refuses("", &["coco.json", "boxes.csv", "disagree"]);
    assert_eq!(folder.clean("third"), ["a cat 30 10 60 40"]);
}

#[test]
fn an_ambiguous_image_is_refused_until_its_folder_is_named() {
    let folder = Folder::with(&["day/a.png", "night/a.png"]);
    write_all(&folder, "", &coco("a.png", &cat()));
    folder.refuses("", &["coco.json", "day", "night", "--images"]);
    let options = ReadOptions { images: Some(folder.path("night")), ..ReadOptions::default() };
    assert_eq!(Dataset::open_with(folder.path(""), &options).unwrap().images[0].path, folder.path("night/a.png"));
}

#[test]
fn images_that_nobody_labelled_are_left_out_and_counted() {
    let folder = Folder::with(&["a.png", "b.png"]);
    write_all(&folder, "", &voc("a.png", &cat()));
    let dataset = folder.open("");
    assert_eq!(boxes(&dataset), [CAT]);
    assert!(dataset.warnings[0].contains("no label file"));
}

#[test]
fn background_adds_new_images_with_free_ids() {
    let folder = Folder::with(&["a.png", "more/b.png"]);
    write_all(&folder, "", &csv("a.png", &cat()));
    let mut dataset = folder.write("broken.png", "no").open("boxes.csv");
    dataset.add_background(folder.path("")).unwrap();
    assert_eq!(boxes(&dataset), [CAT, "b"]);
    assert!(dataset.images[0].id == 1 && dataset.images[1].id == 2 && dataset.origin.skipped_images == 1);
}

#[test]
fn a_zip_is_read_as_a_folder_that_lives_as_long_as_the_dataset() {
    let image = png(WIDTH, HEIGHT);
    let labels = &coco("a.png", &cat())[0].1;
    let files =
        [(r"export\images\a.png", &image[..]), ("export/coco.json", labels.as_bytes()), ("__MACOSX/a.json", &[0])];
    let folder = Folder::with(&[]);
    let dataset = folder.write("export.ZIP", zip(&files)).open("export.ZIP").clone();
    let path = dataset.images[0].path.clone();
    assert!(boxes(&dataset) == [CAT] && path.is_file());
    drop(dataset);
    assert!(!path.exists());
    folder.write("bad.zip", zip(&[("coco.json", b"{")])).refuses("bad.zip", &["set/bad.zip/coco.json"]);
    folder.write("out.zip", zip(&[("../coco.json", b"{")])).refuses("out.zip", &["out.zip", "leads out"]);
}

#[test]
fn a_split_that_the_yaml_misplaces_is_still_found() {
    let folder = Folder::with(&["train/images/a.png", "train/images/b.png", "valid/images/c.png"]);
    folder.write("train/labels/a.txt", ROW).write("valid/labels/c.txt", ROW);
    folder.write("data.yaml", "train: /content/old\nval: valid/images\nnames: [cat]\n");
    assert_eq!(splits(&folder, "data.yaml"), ["ab", "c", "valid"]);
}

#[test]
fn a_missing_image_is_not_taken_from_the_dataset_next_door() {
    let folder = Folder::with(&["cats/a.png", "dog_images/b.png"]);
    write_all(&folder, "cats/", &[voc("a.png", &cat()), voc("b.png", &cat())].concat());
    assert_eq!(boxes(&folder.open("cats")), [CAT]);
}

#[test]
fn labels_are_found_at_any_depth() {
    let deep = "d/".repeat(40);
    for writer in WRITERS {
        let folder = Folder::with(&["top/a.png", &format!("{deep}b.png")]);
        write_all(&folder, "top/", &writer("a.png", &cat()));
        write_all(&folder, &deep, &writer("b.png", &cat()));
        assert_eq!(folder.clean(""), [CAT, "b cat 20 10 60 40"]);
    }
}

#[test]
fn cocos_own_folder_gives_its_instances() {
    let folder = Folder::with(&["val2017/a.png", "unlabeled2017/b.png"]);
    let images = json!([{"id": 5, "file_name": "a.png"}]);
    let captions = json!({"images": images, "annotations": [{"image_id": 5, "caption": "A cat."}]});
    let panoptic = json!({"images": images, "annotations": [{"image_id": 5, "segments_info": []}], "categories": []});
    folder.write("annotations/instances_val2017.json", &coco("a.png", &cat())[0].1);
    for task in ["person_keypoints", "stuff"] {
        folder.write(&format!("annotations/{task}_val2017.json"), &coco("a.png", &[(task.into(), [1, 1, 9, 9])])[0].1);
    }
    folder.write("annotations/captions_train2017.json", captions.to_string()).write("maps.json", panoptic.to_string());
    assert_eq!(folder.clean(""), [CAT]);
    assert_eq!(folder.open("").classes.len(), 1);
    assert_eq!(folder.clean("annotations/person_keypoints_val2017.json"), ["a person_keypoints 1 1 9 9"]);

    let unlabelled = json!({"images": [{"id": 6, "file_name": "b.png"}], "categories": []});
    let dataset = folder.write("annotations/image_info_unlabeled2017.json", unlabelled.to_string()).open("");
    assert_eq!(boxes(&dataset), [CAT]);
    assert!(dataset.warnings[0].contains("no `annotations`"));
}

#[test]
fn a_picture_under_two_ids_is_learned_with_the_boxes_of_both() {
    let file = json!({
        "images": [{"id": 1, "file_name": "a.png"}, {"id": 2, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9]},
            {"image_id": 2, "category_id": 1, "bbox": [20, 10, 60, 40]},
        ],
    });
    let folder = Folder::with(&["a.png"]);
    folder.write("coco.json", file.to_string());
    let counts =
        |purpose| Vec::from_iter(folder.read("", purpose).unwrap().images.iter().map(|image| image.labels.len()));
    assert_eq!([counts(Purpose::Train), counts(Purpose::Eval)], [vec![2], vec![1, 1]]);
}
