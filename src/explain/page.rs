//! An explanation as one HTML page.

use image::RgbImage;
use maud::{Markup, html};

use super::pictures::{self, BLUE, GREEN, MOSAIC, ORANGE, RED};
use super::{DETAILED, Example, Explanation, Finding, Proposal, is_detailed};
use crate::images::fit;
use crate::images::oriented::wrap;
use crate::render::html::{self, gallery, paragraph, picture, section};
use crate::render::{View, draw_box, heat_map};
use crate::{Backend, Dataset, Detection, Detector, Options, OrientedBox, Rect, Result};

/// The longer side of a picture of the whole image, and of a Hough map of one band of sizes.
const OVERVIEW: u32 = 1100;
const BAND_MAP: u32 = 268;
/// The most bands that the searched sizes are cut into.
const BANDS: f32 = 4.0;

impl Explanation<'_> {
    /// A self-contained page with the Hough maps, pictures of the 12 best and 12 weakest findings, and the near misses.
    pub fn page(&self, title: &str) -> Result<String> {
        let votes = self.hough_map(self.options.min_size, self.options.max_size)?;
        let mut sections = vec![self.overview()?, self.hough_maps(&votes)?];
        for (index, finding) in self.detailed() {
            sections.push(self.finding(index, finding, &votes)?);
        }
        sections.extend([self.faint_boxes()?, self.rejected_peaks()?]);
        Ok(html::page(title, &sections))
    }

    fn detailed(&self) -> impl Iterator<Item = (usize, &Finding<'_>)> {
        self.findings.iter().enumerate().filter(|&(index, _)| is_detailed(index, self.findings.len()))
    }

    /// The threshold in words.
    fn threshold(&self) -> String {
        let own = self.model.class_thresholds();
        match self.options.threshold.or(own.iter().all(|&other| other == own[0]).then_some(own[0])) {
            Some(threshold) => format!("the threshold of {threshold:.2}"),
            None => "each class's threshold".into(),
        }
    }

    fn caption(&self, found: &Detection) -> String {
        format!("{} {:.2}", self.model.classes()[found.class], found.score)
    }

    fn overview(&self) -> Result<Markup> {
        let (mut picture, zoom) = fit(self.image, OVERVIEW);
        let count = self.findings.len();
        for (index, Finding { detection, .. }) in self.findings.iter().enumerate().rev() {
            let number = if is_detailed(index, count) { (index + 1).to_string() } else { String::new() };
            draw_box(
                &mut picture,
                detection.outline().mapped(|point| point.map(|at| at * zoom)),
                detection.class,
                &number,
            );
        }
        let Self { peaks, verified, .. } = self;
        let threshold = self.threshold();
        let mut help = format!(
            "The forest gave {peaks} Hough peaks and {verified} passed the verifier. \
             With duplicates merged, {threshold} leaves {count}."
        );
        if count > 2 * DETAILED {
            help += &format!(" The {DETAILED} best and the {DETAILED} weakest are numbered, and shown below.");
        }
        Ok(section("Boxes", &help, html::image(&picture, "The image with its boxes")?))
    }

    fn hough_map(&self, min_size: Option<f32>, max_size: Option<f32>) -> Result<RgbImage> {
        let options = Options { backend: Backend::Cpu, adapter: None, min_size, max_size, ..self.options.clone() };
        Ok(heat_map(&Detector::new(&self.model, &options)?.hough_map(self.image)?, self.image))
    }

    fn hough_maps(&self, votes: &RgbImage) -> Result<Markup> {
        let [least, most] = self.searched;
        let bands = (most / least).log2().round().clamp(0.0, BANDS);
        let edge = |band: u8| least * (most / least).powf(f32::from(band) / bands);
        let mut by_size = Vec::new();
        for band in 0..bands as u8 {
            let from = edge(band);
            let to = edge(band + 1);
            let map = fit(&self.hough_map(Some(from), Some(to))?, BAND_MAP).0;
            by_size.push(picture(&map, &[&format!("Boxes of {from:.0}–{to:.0} px")])?);
        }
        let all = picture(&fit(votes, OVERVIEW).0, &["All sizes"])?;
        let help = "Where patches vote that the centre of an object is. Each map is scaled to its own strongest peak.";
        Ok(section("Hough maps", help, html! { (gallery(&[all])) (gallery(&by_size)) }))
    }

    fn finding(&self, index: usize, finding: &Finding, votes: &RgbImage) -> Result<Markup> {
        let Finding { detection, proposal, regressed, .. } = finding;
        let view = View::around(detection.rect);
        let image = self.image;
        let mask = finding.mask();
        let steps = [(proposal.outline, ORANGE), (*regressed, BLUE), (detection.outline(), GREEN)];
        let colours = "proposed (orange), regressed (blue), reported (green)";
        let patches = format!("{} patches; a dot's area is its weight", finding.patches().len());
        let strongest: f32 = finding.patches().take((MOSAIC * MOSAIC) as usize).map(|patch| patch.share).sum();
        let strongest = format!("{:.0}% of the support", 100.0 * strongest);
        let figures = [
            picture(&pictures::boxed(view, image, &steps), &["Boxes", colours])?,
            picture(&view.of(votes), &["Votes", "from the map of all sizes"])?,
            picture(&pictures::dots(view, image, finding), &["Supporting patches", &patches])?,
            picture(&pictures::mosaic(image, finding), &["Strongest patches", &strongest])?,
            picture(&pictures::masked(view, image, &mask), &["Backprojection", "the mask and its box (pink)"])?,
        ];
        let content = html! {
            (gallery(&figures))
            (html::table(&stages(index, finding, mask.rect())))
            @if let Some((data, compared)) = self.training.zip(self.compared) { (examples(data, finding, compared)?) }
        };
        let help = format!(
            "At {}. Of the candidates merged into it, this is the one with most votes.",
            place(detection.outline())
        );
        Ok(section(&format!("{}. {}", index + 1, self.caption(detection)), &help, content))
    }

    fn faint_boxes(&self) -> Result<Markup> {
        let help = format!("The best boxes elsewhere that passed the verifier but scored under {}.", self.threshold());
        self.near_misses(
            "Below the threshold",
            &help,
            self.faint.iter().map(|found| (found.outline(), self.caption(found))),
        )
    }

    fn rejected_peaks(&self) -> Result<Markup> {
        let help = "The strongest Hough peaks elsewhere that the verifier rejected. \
                    A missed object that is dark in the Hough maps had too few votes, or a size that was not searched.";
        self.near_misses("Rejected peaks", help, self.rejected.iter().map(|peak| (peak.outline, hough_score(peak))))
    }

    fn near_misses(
        &self,
        heading: &str,
        help: &str,
        misses: impl ExactSizeIterator<Item = (OrientedBox, String)>,
    ) -> Result<Markup> {
        let help = format!("{help}{}", if misses.len() == 0 { " There are none." } else { "" });
        let mut figures = Vec::new();
        for (outline, caption) in misses {
            let boxed = pictures::boxed(View::around(outline.bounds()), self.image, &[(outline, RED)]);
            figures.push(picture(&boxed, &[&caption, &place(outline)])?);
        }
        Ok(section(heading, &help, gallery(&figures)))
    }
}

/// A row for each step from the Hough peak to the reported box, then one for the backprojection box.
fn stages(index: usize, finding: &Finding, backprojected: Rect) -> Vec<Vec<String>> {
    let Finding { detection, proposal, regressed, logit, refined, .. } = finding;
    let stages = [
        ("Proposed by the forest", proposal.outline, hough_score(proposal)),
        ("Regressed and verified", *regressed, logit.map(|odds| format!("log odds {odds:+.1}")).unwrap_or_default()),
        ("Refined", *refined, String::new()),
        ("Merged and reported", detection.outline(), format!("probability {:.2}, rank {}", detection.score, index + 1)),
        ("Backprojection box", backprojected.into(), String::new()),
    ];
    let is_turned = detection.oriented().is_some();
    let mut rows = Vec::new();
    let place = if is_turned { &["centre x", "centre y", "w", "h", "angle"][..] } else { &["x", "y", "w", "h"] };
    rows.push([&["step"], place, &["IoU with reported", "score"]].concat().into_iter().map(String::from).collect());
    for (name, outline, score) in stages {
        let Rect { x, y, w, h } = outline.unturned;
        let [x, y] = if is_turned { outline.centre() } else { [x, y] };
        let mut row = vec![name.to_owned()];
        row.extend([x, y, w, h].map(|pixels| format!("{pixels:.0}")));
        row.extend(is_turned.then(|| format!("{:.1}°", wrap(outline.angle, 360.0))));
        row.extend([format!("{:.2}", outline.iou(&detection.outline())), score]);
        rows.push(row);
    }
    rows
}

/// The boxes of `data` that are nearest to `finding`, and what their attributes say of it.
fn examples(data: &Dataset, finding: &Finding, [compared, available]: [usize; 2]) -> Result<Markup> {
    let help = match finding.examples.len() {
        0 => "No training box of its class shares a vote with it.".into(),
        _ => format!(
            "Nearest training examples, by the share of its votes that support them too. \
             {compared} of {available} boxes were compared."
        ),
    };
    let mut figures = Vec::new();
    for &Example { image, rect, outline, similarity } in &finding.examples {
        let boxed = pictures::boxed(View::around(rect), &data.load(image)?, &[(outline, GREEN)]);
        figures.push(picture(&boxed, &[&format!("{:.0}% shared", 100.0 * similarity), &image.describe(rect)])?);
    }
    Ok(html! {
        (paragraph(&help))
        (gallery(&figures))
        @for (name, value, share) in finding.attributes() {
            (paragraph(&format!("Its {name} is likely {value}: {:.0}% of the examples' similarity.", 100.0 * share)))
        }
    })
}

fn hough_score(proposal: &Proposal) -> String {
    format!("Hough score {:.1}, rank {}", proposal.hough_score, proposal.rank)
}

fn place(outline: OrientedBox) -> String {
    let Rect { x, y, .. } = outline.bounds();
    let [w, h] = outline.sides();
    let turn = if outline.angle == 0.0 { String::new() } else { format!(" at {:.0}°", outline.angle) };
    format!("{x:.0}, {y:.0}; {w:.0}×{h:.0} px{turn}")
}

#[cfg(test)]
mod tests {
    use image::imageops;

    use super::*;
    use crate::explain::explain;
    use crate::model::ServingModel;
    use crate::{Model, images};

    #[test]
    fn a_class_name_stays_text() {
        let model = Model::new(ServingModel {
            classes: vec!["<b>\"&".into()],
            ..ServingModel::clone(Model::open("face").unwrap().serving())
        });
        let photo = images::load(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.jpg")).unwrap();
        let photo = imageops::thumbnail(&photo, 192, 192);
        let page = explain(&model, &Options::default(), &photo, None).unwrap().page("title").unwrap();
        assert!(page.contains("<h2>1. &lt;b&gt;&quot;&amp; ") && !page.contains("<b>"));
    }
}
