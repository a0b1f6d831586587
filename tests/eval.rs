//! Scoring, against worked examples and pycocotools.

use houghforest::dataset::{Label, Marks};
use houghforest::eval::{ImageResult, Outcome, matches, score};
use houghforest::{Detection, OrientedBox, Rect};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

fn names(count: usize) -> Vec<String> {
    (0..count).map(|class| format!("class {class}")).collect()
}

/// The square at a place in a grid of 300 columns.
fn square(place: usize) -> Rect {
    Rect::new((place % 300) as f32 * 27.0, (place / 300) as f32 * 27.0, 24.0, 24.0)
}

fn label(place: usize) -> Label {
    Label::new(0, square(place))
}

fn found(place: usize, score: f32) -> Detection {
    Detection::new(0, score, square(place))
}

#[track_caller]
fn assert_near(actual: f32, expected: f32) {
    assert!((actual - expected).abs() < 1e-5, "{actual} is not {expected}");
}

/// Overlapping boxes of three classes, some ignored, with loose, doubled and misnamed detections and tied scores.
fn messy_image(random: &mut Pcg32) -> ImageResult {
    let mut image = ImageResult::default();
    let mut draw = |limit: u32| random.random_range(0..limit);
    for _ in 0..draw(14) {
        let [x, y, w, h] = [draw(200), draw(200), 10 + draw(90), 10 + draw(90)].map(|pixels| pixels as f32);
        let class = draw(3) as usize;
        image.labels.push(Label { class, rect: Rect::new(x, y, w, h), ignore: draw(6) == 0, pose: None });
        for _ in 0..draw(4) {
            let [dx, dy, dw, dh] = [(); 4].map(|()| draw(13) as f32 - 6.0);
            let class = if draw(5) == 0 { draw(4) as usize } else { class };
            let rect = Rect::new(x + dx, y + dy, w + dw, h + dh);
            image.detections.push(Detection::new(class, draw(50) as f32 / 50.0, rect));
        }
    }
    // Enough clutter, now and then, to push true detections past COCO's cap.
    for _ in 0..if draw(8) == 0 { 150 } else { 3 } {
        let rect = Rect::new(draw(280) as f32, draw(280) as f32, 20.0, 20.0);
        image.detections.push(Detection::new(0, draw(40) as f32 / 50.0, rect));
    }
    image
}

#[test]
fn average_precision_agrees_with_pycocotools() {
    let mut random = Pcg32::seed_from_u64(1);
    let images: Vec<_> = (0..60).map(|_| messy_image(&mut random)).collect();
    let scores = score(&names(4), &images, 0.5);
    // From pycocotools 2.0.11 on the same boxes.
    assert_near(scores.overall.ap, 0.173873);
    assert_near(scores.overall.ap50, 0.371110);
    assert_near(scores.overall.recall50, 0.650689);
    assert!(!scores.cap_lifted);
    let json = serde_json::to_value(&scores).unwrap();
    assert!(json["classes"][3]["ap"].is_null(), "a class with no boxes has no AP");
}

#[test]
fn operating_points_match_a_worked_example() {
    // Four objects, and in order of score: hit, hit, false alarm, hit, false alarm.
    let detections = vec![found(9, 0.7), found(0, 0.9), found(1, 0.8), found(2, 0.6), found(8, 0.2)];
    let image = ImageResult { labels: (0..4).map(label).collect(), detections };
    let figures = score(&names(1), &[image], 0.75).overall;
    assert_eq!(figures.boxes, 4);
    assert_near(figures.best_f, 0.75);
    assert_near(figures.best_threshold, 0.4);
    assert_near(figures.eer, 0.75);
    assert_near(figures.f, 2.0 / 3.0);
    assert_near(figures.count_error, 0.5);
    assert_near(figures.ap50, (51.0 + 25.0 * 0.75) / 101.0);
}

#[test]
fn no_threshold_separates_equal_scores() {
    let image = ImageResult { labels: vec![label(0)], detections: vec![found(0, 0.5), found(1, 0.5)] };
    assert_near(score(&names(1), &[image], 0.5).overall.best_f, 2.0 / 3.0);
}

#[test]
fn counts_too_high_and_too_low_do_not_cancel() {
    let over = ImageResult { labels: vec![label(0)], detections: vec![found(0, 0.9), found(1, 0.9)] };
    let under = ImageResult { labels: vec![label(0)], detections: vec![] };
    assert_near(score(&names(1), &[over, under], 0.5).overall.count_error, 1.0);
}

#[test]
fn a_label_is_hit_once_and_a_crowd_absorbs_any_number() {
    use Outcome::{FalseAlarm, Hit, Ignored};
    let crowd = Label { class: 0, rect: Rect::new(0.0, 0.0, 110.0, 30.0), ignore: true, pose: None };
    let detections = vec![found(5, 0.3), found(5, 0.9), found(0, 0.8), found(1, 0.8), found(2, 0.8)];
    let image = ImageResult { labels: vec![crowd, label(5), label(0)], detections };
    assert_eq!(matches(&image, 0.5), [FalseAlarm, Hit, Hit, Ignored, Ignored]);
}

#[test]
fn finding_nothing_scores_zero() {
    let figures = score(&names(1), &[ImageResult { labels: vec![label(0)], detections: vec![] }], 0.3).overall;
    assert_eq!([figures.ap, figures.best_f, figures.eer, figures.f], [0.0; 4]);
    assert_eq!((figures.best_threshold, figures.count_error), (0.3, 1.0));
}

#[test]
fn the_cap_is_lifted_and_said_to_be_for_80000_boxes() {
    let detections = (0..80_000).map(|place| found(place, 0.9)).collect();
    let scores = score(&names(1), &[ImageResult { labels: (0..80_000).map(label).collect(), detections }], 0.5);
    assert_eq!((scores.overall.ap, scores.overall.count_error), (1.0, 0.0));
    assert!(scores.cap_lifted && scores.to_string().contains("lifted"));
}

#[test]
fn oriented_detections_are_matched_by_turned_overlap() {
    let bar = |x, angle| OrientedBox::new([x, 100.0], [80.0, 16.0], angle);
    let image = ImageResult {
        labels: [100.0, 300.0, 500.0].map(|x| Label::turned(0, bar(x, 45.0), Marks::Heading)).into(),
        // The first has its label's upright box, and crosses it.
        detections: [(100.0, 135.0), (300.0, 47.0), (500.0, 221.0)]
            .map(|(x, angle)| Detection::turned(0, 0.9, bar(x, angle)))
            .into(),
    };
    assert_eq!(matches(&image, 0.5), [Outcome::FalseAlarm, Outcome::Hit, Outcome::Hit]);
    let angles = score(&["bar".into()], &[image], 0.5).angles;
    assert!((angles.angle_error.unwrap() - 3.0).abs() < 0.01 && angles.right_heading == Some(0.5), "{angles:?}");
}
