//! Explanations of the built-in face model.

use houghforest::dataset::{Attribute, Class, Id, Label, LabelledImage};
use houghforest::explain::{Explanation, explain};
use houghforest::{Dataset, Detector, Model, Options, Rect, images};
use image::{RgbImage, imageops};

const PHOTO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.jpg");
/// Where the face is in [`PHOTO`], and in [`photo`].
const FACE_IN_FILE: Rect = Rect::new(176.0, 40.0, 96.0, 136.0);
const FACE: Rect = Rect::new(88.0, 20.0, 48.0, 68.0);

fn photo() -> RgbImage {
    imageops::thumbnail(&images::load(PHOTO).unwrap(), 256, 256)
}

fn explained<'a>(image: &'a RgbImage, options: &Options, training: Option<&'a Dataset>) -> Explanation<'a> {
    explain(&Model::open("face").unwrap(), options, image, training).unwrap()
}

#[test]
fn findings_are_the_detections_with_each_step_that_led_to_them() {
    let photo = photo();
    let options = Options::default();
    let Explanation { findings, .. } = explained(&photo, &options, None);
    let detections = Detector::new(&Model::open("face").unwrap(), &options).unwrap().detect(&photo).unwrap();
    assert_eq!(Vec::from_iter(findings.iter().map(|finding| finding.detection)), detections);
    let face = &findings[0];
    let steps =
        [face.proposal.outline, face.regressed, face.refined, face.detection.outline()].map(|step| step.bounds());
    assert!(
        steps.iter().all(|rect| rect.iou(&FACE) > 0.45) && steps[0] != steps[1] && steps[1] != steps[2],
        "{steps:?}"
    );
    assert!(face.proposal.rank <= 5 && face.proposal.hough_score > 2.0 && face.logit.is_some(), "{:?}", face.proposal);
}

#[test]
fn the_patches_and_the_mask_lie_on_the_face_at_any_memory_budget() {
    let photo = photo();
    let [whole, tiled] =
        [None, Some(1)].map(|memory_budget| explained(&photo, &Options { memory_budget, ..Options::default() }, None));
    let patches: Vec<_> = whole.findings[0].patches().collect();
    assert_eq!(patches, Vec::from_iter(tiled.findings[0].patches()));
    assert_eq!(whole.rejected, tiled.rejected);
    let on_face: f32 = patches.iter().filter(|patch| FACE.contains(patch.rect.centre())).map(|patch| patch.share).sum();
    assert!(patches.len() >= 15 && (0.6..1.001).contains(&on_face), "{on_face} of {} patches", patches.len());
    assert!(patches.is_sorted_by(|a, b| a.share >= b.share) && patches[0].share > 3.0 * patches.last().unwrap().share);

    let mask = whole.findings[0].mask();
    let inside = mask.pixels().filter(|&[x, y]| FACE.contains([x as f32, y as f32])).count() as f32;
    assert!(inside > 0.6 * mask.pixels().count() as f32 && inside > 0.15 * FACE.area(), "{inside} pixels");
    assert!(mask.rect().iou(&FACE) > 0.2 && mask.at(200.0, 200.0) == 0.0, "{:?}", mask.rect());
}

#[test]
fn a_miss_is_explained_by_its_faint_box_or_its_rejected_peak() {
    let photo = photo();
    let usual = explained(&photo, &Options::default(), None);
    assert!(
        usual.rejected.len() >= 3
            && usual.rejected.is_sorted_by(|a, b| a.rank < b.rank && a.hough_score >= b.hough_score)
    );
    let listed =
        usual.rejected.iter().map(|peak| peak.outline.bounds()).chain(usual.faint.iter().map(|found| found.rect));
    assert!(listed.into_iter().all(|rect| rect.area() > 0.0 && rect.iou(&FACE) < 0.4));
    let strict = explained(&photo, &Options { threshold: Some(1.0), ..Options::default() }, None);
    assert!(strict.findings.is_empty() && strict.faint[0] == usual.findings[0].detection);
    assert!(strict.rejected.iter().all(|peak| peak.rank != usual.findings[0].proposal.rank));
}

#[test]
fn the_nearest_example_is_the_same_face_and_only_its_class_counts() {
    let label = |class, rect| Label::new(class, rect);
    let elsewhere =
        [[100.0, 300.0], [340.0, 60.0], [330.0, 350.0]].map(|[x, y]| label(1, Rect { x, y, ..FACE_IN_FILE }));
    let other_class = label(0, Rect { x: 177.0, ..FACE_IN_FILE });
    let image =
        |path: &str, labels| LabelledImage { path: path.into(), width: 512, height: 512, labels, ..Default::default() };
    let mut data = Dataset {
        classes: ["head", "face"].map(|name| Class { id: Id::Null, name: name.into() }).into(),
        images: vec![
            image("gone.jpg", vec![label(1, FACE)]),
            image(PHOTO, [&elsewhere[..], &[other_class, label(1, FACE_IN_FILE)]].concat()),
        ],
        ..Dataset::default()
    };
    let pose = |rect, value: &str| Attribute { rect, name: "pose".into(), value: value.into() };
    data.images[1].attributes = elsewhere.iter().map(|label| pose(label.rect, "back")).collect();
    data.images[1].attributes.push(pose(FACE_IN_FILE, "<front>"));
    let photo = photo();
    let options = Options::default();
    let explanation = explained(&photo, &options, Some(&data));
    assert!(explanation.page("").unwrap().contains("Its pose is likely &lt;front&gt;"));
    let Explanation { findings, warnings, .. } = explanation;
    let [nearest, rest @ ..] = &findings[0].examples[..] else { panic!("no examples") };
    assert!(nearest.rect == FACE_IN_FILE && nearest.similarity > 0.4, "{nearest:?}");
    assert!(rest.iter().all(|other| other.similarity < nearest.similarity / 2.0 && other.rect != other_class.rect));
    assert!(warnings.len() == 1 && warnings[0].starts_with("gone.jpg: "));
}

#[test]
fn a_crowd_gets_every_mask_but_a_bounded_page() {
    let head = imageops::crop_imm(&photo(), 76, 8, 72, 92).to_image();
    let mut crowd = RgbImage::new(6 * 72, 5 * 92);
    imageops::tile(&mut crowd, &head);
    let options = Options { min_size: Some(50.0), max_size: Some(85.0), ..Options::default() };
    let explanation = explained(&crowd, &options, None);
    let count = explanation.findings.len();
    let page = explanation.page("crowd").unwrap();
    assert!(count >= 28 && page.len() < 4 << 20, "{count} findings in {} bytes", page.len());
    assert_eq!(page.matches("Backprojection box").count(), 24);
    assert!(page.contains(&format!("<h2>{count}. face")) && !page.contains("<h2>13. "));
    assert_eq!(
        explanation.coco_masks("crowd.png".as_ref(), "masks.json".as_ref()).matches("\"counts\"").count(),
        count
    );
    assert!(
        explanation
            .findings
            .iter()
            .all(|finding| finding.mask().rect().intersection(&finding.detection.rect).area() > 0.0)
    );
}

#[test]
fn an_image_too_small_to_search_still_gets_a_page() {
    for [width, height] in [[1, 1], [3000, 1]] {
        let image = RgbImage::new(width, height);
        assert!(explained(&image, &Options::default(), None).page("tiny").unwrap().contains("leaves 0."));
    }
}

#[test]
fn pages_show_images_that_are_in_memory() {
    let photo = photo();
    let options = Options::default();
    let mut data = Dataset::default();
    let missed = Rect::new(150.0, 170.0, 48.0, 68.0);
    data.add_image("<portrait>", photo.clone(), &[("face", FACE), ("face", missed)]).unwrap();
    let page = explained(&photo, &options, Some(&data)).page("").unwrap();
    assert!(page.contains("% shared<br>&lt;portrait&gt; at 88, 20"));
    let evaluation = houghforest::eval::evaluate(&Model::open("face").unwrap(), &options, &data).unwrap();
    assert!(evaluation.report("").unwrap().contains("&lt;portrait&gt; at 150, 170"));
}
