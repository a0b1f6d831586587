//! An evaluation as one HTML page.

use image::RgbImage;
use maud::{Markup, html};

use super::evaluation::learned_note;
use super::mistakes::{Mistake, Mistakes};
use super::{ClassScores, Evaluation};
use crate::Result;
use crate::render::html::{self, section};
use crate::render::{View, draw_box, printable};

/// The most mistakes in a gallery.
const GALLERY: usize = 24;
/// The most of them from one image, so that one bad image does not hide the rest.
const FROM_ONE_IMAGE: usize = 4;
/// The most classes in the confusion matrix.
const MATRIX_CLASSES: usize = 50;
/// The palette's green and red, for labels and detections.
const LABEL_COLOUR: usize = 0;
const DETECTION_COLOUR: usize = 6;
/// The IoU from which a box has a bearing on a mistake, and is drawn or named with it.
const NEARBY_IOU: f32 = 0.1;
/// The side of a curve's chart, in the units of its grid.
const CHART: f64 = 200.0;

/// How often a class is in the confusion matrix. The worst class sorts last.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cases {
    mistakes: usize,
    all: usize,
}

impl Evaluation<'_> {
    /// A self-contained page of figures, curves, confusions, accuracy by size, and pictures of the worst mistakes.
    pub fn report(&self, title: &str) -> Result<String> {
        let scores = &self.scores;
        let mistakes = Mistakes::new(&self.reported, scores);
        let at = format!("At {} and IoU 0.5", scores.thresholds());
        let curves = Vec::from_iter(scores.classes.iter().filter(|class| class.figures.boxes > 0).map(curve));
        let mut about = format!("{} images. {}", scores.images, scores.footnote());
        if let Some(learned @ 1..) = self.learned_images {
            about += &format!(" Note that {}.", learned_note(learned, scores.images));
        }
        let sections = [
            section("Figures", &about, html::table(&scores.rows())),
            section(
                "Precision and recall",
                "Precision (up) against recall (across), at IoU 0.5.",
                html::gallery(&curves),
            ),
            self.confusion(&mistakes, &at),
            section("Accuracy by size", &format!("{at}, by a box's longer side."), sizes(&mistakes)),
            self.gallery("Worst misses", &mistakes.misses, Self::miss_caption)?,
            self.gallery("Worst false alarms", &mistakes.false_alarms, Self::false_alarm_caption)?,
        ];
        Ok(html::page(title, &sections))
    }

    fn name(&self, class: usize) -> &str {
        &self.scores.classes[class].name
    }

    fn confusion(&self, mistakes: &Mistakes, at: &str) -> Markup {
        let mut cases = vec![Cases::default(); self.scores.classes.len()];
        for (&(labelled, found), &count) in &mistakes.confusion {
            for class in labelled.into_iter().chain(found) {
                cases[class].mistakes += if labelled == found { 0 } else { count };
                cases[class].all += count;
            }
        }
        let mut shown: Vec<_> = (0..cases.len()).filter(|&class| cases[class].all > 0).collect();
        let mut help = format!("{at}. A row is what was labelled, and a column what was found.");
        if shown.len() > MATRIX_CLASSES {
            help += &format!(" These are the {MATRIX_CLASSES} classes with the most mistakes.");
            shown.sort_by_key(|&class| std::cmp::Reverse(cases[class]));
            shown.truncate(MATRIX_CLASSES);
        }
        let shown: Vec<_> = shown.into_iter().map(Some).chain([None]).collect();
        let name = |class: Option<usize>| match class {
            Some(class) => html! { (printable(self.name(class))) },
            None => html! { i { "nothing" } },
        };
        let count = |labelled, found| mistakes.confusion.get(&(labelled, found)).copied().unwrap_or(0);
        let table = html! {
            table.matrix {
                tr { th {} @for &found in &shown { th { span { (name(found)) } } } }
                @for &labelled in &shown {
                    @let total = shown.iter().map(|&found| count(labelled, found)).sum::<usize>();
                    tr {
                        td { (name(labelled)) }
                        @for &found in &shown { (matrix_cell(count(labelled, found), total, found == labelled)) }
                    }
                }
            }
        };
        section("Confusion matrix", &help, table)
    }

    fn miss_caption(&self, miss: &Mistake) -> String {
        match (miss.confused_with, miss.score) {
            (Some(class), _) => format!("found as {}", self.name(class)),
            (None, Some(score)) => format!("scored only {score:.2}"),
            (None, None) => "not found at any score".into(),
        }
    }

    fn false_alarm_caption(&self, alarm: &Mistake) -> String {
        let own_class = self.reported[alarm.image].labels.iter().filter(|label| label.class == alarm.class);
        let best_iou = own_class.map(|label| label.drawn().iou(&alarm.outline)).fold(0.0, f32::max);
        let cause = match (alarm.confused_with, best_iou) {
            (Some(class), _) => format!("labelled {}", self.name(class)),
            (None, 0.5..) => "a duplicate".into(),
            (None, iou @ NEARBY_IOU..) => format!("IoU only {iou:.2}"),
            (None, _) => "no such label here".into(),
        };
        format!("scored {:.2}; {cause}", alarm.score.unwrap_or(0.0))
    }

    fn gallery(&self, heading: &str, mistakes: &[Mistake], caption: fn(&Self, &Mistake) -> String) -> Result<Markup> {
        let mut shown = vec![0; self.images.len()];
        let share = FROM_ONE_IMAGE.max(GALLERY.div_ceil(self.images.len().max(1)));
        let varied = mistakes.iter().filter(|mistake| {
            shown[mistake.image] += 1;
            shown[mistake.image] <= share
        });
        let mut figures = Vec::new();
        for mistake in varied.take(GALLERY) {
            let image = self.images[mistake.image];
            let thumbnail = self.thumbnail(&self.dataset.load(image)?, mistake);
            let lines = [self.name(mistake.class), &caption(self, mistake), &image.describe(mistake.outline.bounds())];
            figures.push(html::picture(&thumbnail, &lines)?);
        }
        let help = match mistakes.len() {
            0 => "There are none.".into(),
            all => format!("{} of {all}. Labels are green and detections red.", figures.len()),
        };
        Ok(section(heading, &help, html::gallery(&figures)))
    }

    /// A square centred on the mistake, with the labels and accepted detections that overlap it.
    fn thumbnail(&self, image: &RgbImage, mistake: &Mistake) -> RgbImage {
        let view = View::around(mistake.outline.bounds());
        let mut picture = view.of(image);
        let result = &self.reported[mistake.image];
        let labels = result.labels.iter().filter(|label| !label.ignore).map(|label| (label.drawn(), LABEL_COLOUR));
        let accepted = result.detections.iter().filter(|found| self.scores.accepts(found));
        for (outline, colour) in labels.chain(accepted.map(|found| (found.outline(), DETECTION_COLOUR))) {
            if outline.iou(&mistake.outline) >= NEARBY_IOU {
                draw_box(&mut picture, view.place_turned(outline), colour, "");
            }
        }
        picture
    }
}

/// A count, shaded by its share of its row's `total`.
fn matrix_cell(count: usize, total: usize, is_right: bool) -> Markup {
    /// Opacities at which a single case still shows, and a whole row's number can still be read.
    const FAINTEST: f32 = 0.12;
    const STRONGEST: f32 = 0.62;
    if count == 0 {
        return html! { td {} };
    }
    let colour = if is_right { "40 170 90" } else { "230 70 50" };
    let opacity = FAINTEST + (STRONGEST - FAINTEST) * count as f32 / total as f32;
    html! { td style=(format!("background: rgb({colour} / {opacity:.2})")) { (count) } }
}

fn curve(class: &ClassScores) -> Markup {
    let mut points = String::new();
    for (step, precision) in class.curve.iter().enumerate() {
        let recall = step as f64 / (class.curve.len() - 1) as f64;
        points += &format!("{:.0},{:.1} ", CHART * recall, CHART * (1.0 - precision));
    }
    let ticks = [(-10, 4, "1"), (-12, 104, "0.5"), (-8, 212, "0"), (100, 213, "0.5"), (200, 213, "1")];
    let chart = html! {
        svg width="260" height="250" viewBox="-24 -8 236 226" role="img" aria-label="Precision against recall" {
            path d="M0 0h200v200h-200zM50 0v200M100 0v200M150 0v200M0 50h200M0 100h200M0 150h200" {}
            @for (x, y, value) in ticks { text x=(x) y=(y) { (value) } }
            polyline points=(points) {}
        }
    };
    html::figure(chart, &[&class.name, &format!("AP50 {:.3} on {} boxes", class.figures.ap50, class.figures.boxes)])
}

fn sizes(mistakes: &Mistakes) -> Markup {
    let mut rows = vec![["pixels", "boxes", "found", "recall", "false alarms"].map(String::from)];
    for (&power, counts) in &mistakes.sizes {
        let recall =
            if counts.boxes > 0 { format!("{:.3}", counts.hits as f32 / counts.boxes as f32) } else { "-".into() };
        let [boxes, hits, false_alarms] =
            [counts.boxes, counts.hits, counts.false_alarms].map(|count| count.to_string());
        rows.push([format!("{}–{}", 1u64 << power, (2u64 << power) - 1), boxes, hits, recall, false_alarms]);
    }
    html::table(&rows)
}
