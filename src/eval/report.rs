//! An evaluation as one HTML page.

use image::RgbImage;

use super::evaluation::learned_note;
use super::mistakes::{Mistake, Mistakes};
use super::{ClassScores, Evaluation};
use crate::render::html::{self, escape, section};
use crate::render::{Encoding, View, draw_box};
use crate::{Result, images};

/// The most mistakes in a gallery.
const GALLERY: usize = 24;
/// The most of them from one image, so that one bad image does not hide the rest.
const FROM_ONE_IMAGE: usize = 4;
/// The most classes in the confusion matrix.
const MATRIX_CLASSES: usize = 50;
/// The palette's green and red, for labels and detections.
const LABEL_COLOUR: usize = 0;
const DETECTION_COLOUR: usize = 6;

impl Evaluation<'_> {
    /// A self-contained page of figures, curves, confusions, accuracy by size, and pictures of the worst mistakes.
    pub fn report(&self, title: &str) -> Result<String> {
        let scores = &self.scores;
        let mistakes = Mistakes::new(&self.reported, scores.threshold);
        let at = format!("At threshold {:.3} and IoU 0.5", scores.threshold);
        let curves = scores.classes.iter().filter(|class| class.figures.boxes > 0).map(curve);
        let mut about = format!("{} images. {}", scores.images, scores.footnote());
        if let Some(learned @ 1..) = self.learned_images {
            about += &format!(" Note that {}.", learned_note(learned, scores.images));
        }
        let sections = [
            section("Figures", &about, &html::table(&scores.rows())),
            section(
                "Precision and recall",
                "Precision (up) against recall (across), at IoU 0.5.",
                &html::gallery(&String::from_iter(curves)),
            ),
            self.confusion(&mistakes, &at),
            section("Accuracy by size", &format!("{at}, by a box's longer side."), &sizes(&mistakes)),
            self.gallery("Worst misses", &mistakes.misses, Self::miss_caption)?,
            self.gallery("Worst false alarms", &mistakes.false_alarms, Self::false_alarm_caption)?,
        ];
        Ok(html::page(title, &sections.concat()))
    }

    fn name(&self, class: usize) -> &str {
        &self.scores.classes[class].name
    }

    fn confusion(&self, mistakes: &Mistakes, at: &str) -> String {
        // For each class: its mistakes, then all its cases.
        let mut cases = vec![(0, 0); self.scores.classes.len()];
        for (&(labelled, found), &count) in &mistakes.confusion {
            for class in labelled.into_iter().chain(found) {
                cases[class] = (cases[class].0 + if labelled == found { 0 } else { count }, cases[class].1 + count);
            }
        }
        let mut shown: Vec<_> = (0..cases.len()).filter(|&class| cases[class].1 > 0).collect();
        let mut help = format!("{at}. A row is what was labelled, and a column what was found.");
        if shown.len() > MATRIX_CLASSES {
            help += &format!(" These are the {MATRIX_CLASSES} classes with the most mistakes.");
            shown.sort_by_key(|&class| std::cmp::Reverse(cases[class]));
            shown.truncate(MATRIX_CLASSES);
        }
        let shown: Vec<_> = shown.into_iter().map(Some).chain([None]).collect();
        let name = |class: Option<usize>| class.map_or("<i>nothing</i>".into(), |class| escape(self.name(class)));
        let mut table = String::from("<table class=\"matrix\">\n<tr><th></th>");
        table.extend(shown.iter().map(|&found| format!("<th><span>{}</span></th>", name(found))));
        for &labelled in &shown {
            let count = |found| mistakes.confusion.get(&(labelled, found)).copied().unwrap_or(0);
            let total: usize = shown.iter().map(|&found| count(found)).sum();
            table += &format!("</tr>\n<tr><td>{}</td>", name(labelled));
            table.extend(shown.iter().map(|&found| match count(found) {
                0 => "<td></td>".into(),
                count => {
                    let colour = if found == labelled { "40 170 90" } else { "230 70 50" };
                    let strength = 0.12 + 0.5 * count as f32 / total as f32;
                    format!("<td style=\"background: rgb({colour} / {strength:.2})\">{count}</td>")
                }
            }));
        }
        section("Confusion matrix", &help, &(table + "</tr>\n</table>"))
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
        let cause = match (alarm.confused_with, own_class.map(|label| label.rect.iou(&alarm.rect)).fold(0.0, f32::max))
        {
            (Some(class), _) => format!("labelled {}", self.name(class)),
            (None, 0.5..) => "a duplicate".into(),
            (None, iou @ 0.1..) => format!("IoU only {iou:.2}"),
            (None, _) => "no such label here".into(),
        };
        format!("scored {:.2}; {cause}", alarm.score.unwrap_or(0.0))
    }

    fn gallery(&self, heading: &str, mistakes: &[Mistake], caption: fn(&Self, &Mistake) -> String) -> Result<String> {
        let mut shown = vec![0; self.images.len()];
        let share = FROM_ONE_IMAGE.max(GALLERY.div_ceil(self.images.len().max(1)));
        let varied = mistakes.iter().filter(|mistake| {
            shown[mistake.image] += 1;
            shown[mistake.image] <= share
        });
        let figure = |mistake: &Mistake| {
            let path = &self.images[mistake.image].path;
            let picture = self.thumbnail(&images::load(path)?, mistake);
            let (name, file) = (self.name(mistake.class), path.file_name().unwrap_or_default().to_string_lossy());
            let place = format!("{file} at {:.0}, {:.0}", mistake.rect.x, mistake.rect.y);
            Ok(html::figure(&html::image(&picture, Encoding::Jpeg, name)?, &[name, &caption(self, mistake), &place]))
        };
        let figures = varied.take(GALLERY).map(figure).collect::<Result<Vec<_>>>()?;
        let help = match mistakes.len() {
            0 => "There are none.".into(),
            all => format!("{} of {all}. Labels are green and detections red.", figures.len()),
        };
        Ok(section(heading, &help, &html::gallery(&figures.concat())))
    }

    /// A square centred on the mistake, with the labels and accepted detections that overlap it.
    fn thumbnail(&self, image: &RgbImage, mistake: &Mistake) -> RgbImage {
        let view = View::around(mistake.rect);
        let mut picture = view.of(image);
        let result = &self.reported[mistake.image];
        let labels = result.labels.iter().filter(|label| !label.ignore).map(|label| (label.rect, LABEL_COLOUR));
        let accepted = result.detections.iter().filter(|found| found.score >= self.scores.threshold);
        for (rect, colour) in labels.chain(accepted.map(|found| (found.rect, DETECTION_COLOUR))) {
            if rect.iou(&mistake.rect) >= 0.1 {
                draw_box(&mut picture, view.place(rect), colour, "");
            }
        }
        picture
    }
}

fn curve(class: &ClassScores) -> String {
    let point = |(step, precision): (usize, &f64)| format!("{},{:.1} ", 2 * step, 200.0 * (1.0 - precision));
    let points = String::from_iter(class.curve.iter().enumerate().map(point));
    let chart = format!(
        r#"<svg width="260" height="250" viewBox="-24 -8 236 226" role="img" aria-label="Precision against recall">
<path d="M0 0h200v200h-200zM50 0v200M100 0v200M150 0v200M0 50h200M0 100h200M0 150h200"/>
<text x="-10" y="4">1</text><text x="-12" y="104">0.5</text><text x="-8" y="212">0</text>
<text x="100" y="213">0.5</text><text x="200" y="213">1</text><polyline points="{points}"/></svg>"#
    );
    html::figure(&chart, &[&class.name, &format!("AP50 {:.3} on {} boxes", class.figures.ap50, class.figures.boxes)])
}

fn sizes(mistakes: &Mistakes) -> String {
    let mut rows = vec![["pixels", "boxes", "found", "recall", "false alarms"].map(String::from)];
    rows.extend(mistakes.sizes.iter().map(|(&power, counts)| {
        let recall =
            if counts.boxes > 0 { format!("{:.3}", counts.hits as f32 / counts.boxes as f32) } else { "-".into() };
        let [boxes, hits, false_alarms] =
            [counts.boxes, counts.hits, counts.false_alarms].map(|count| count.to_string());
        [format!("{}–{}", 1u64 << power, (2u64 << power) - 1), boxes, hits, recall, false_alarms]
    }));
    html::table(&rows)
}
