//! A user who knows the true boxes, and corrects the proposals until they agree with those.

use std::fmt;
use std::ops::AddAssign;

use houghforest::dataset::Label;
use serde_json::{Value, json};

use crate::client::{Client, outline, rejected, shape};

/// A proposal with this IoU is accepted as it lies. With less, it is moved; and with under the least, deleted.
const GOOD_OVERLAP: f32 = 0.5;
const LEAST_OVERLAP: f32 = 0.1;

/// A box that is both moved and renamed counts twice.
#[derive(Clone, Copy, Default)]
pub struct Corrections {
    pub drawn: usize,
    pub deleted: usize,
    pub renamed: usize,
    pub moved: usize,
}

impl Corrections {
    pub fn total(&self) -> usize {
        self.drawn + self.deleted + self.renamed + self.moved
    }
}

impl fmt::Display for Corrections {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { drawn, deleted, renamed, moved } = self;
        write!(out, "{drawn} drawn, {deleted} deleted, {renamed} renamed, {moved} moved")
    }
}

impl AddAssign for Corrections {
    fn add_assign(&mut self, other: Self) {
        self.drawn += other.drawn;
        self.deleted += other.deleted;
        self.renamed += other.renamed;
        self.moved += other.moved;
    }
}

/// Corrects or accepts every proposal that is shown, then draws at most so many boxes.
///
/// `missing` has the objects with no box. Once there is none, the image is finished.
pub fn correct(client: &Client, image: usize, missing: &mut Vec<Label>, most_drawn: usize) -> Corrections {
    let mut proposals = client.proposals(image);
    let mut corrections = Corrections::default();
    let mut accepted = Vec::new();
    let mut corrected = Vec::new();
    for least in [GOOD_OVERLAP, LEAST_OVERLAP] {
        for proposal in std::mem::take(&mut proposals) {
            let Some(label) = take_match(missing, &proposal, least) else {
                proposals.push(proposal);
                continue;
            };
            let is_moved = least < GOOD_OVERLAP;
            let is_renamed = proposal["class"] != label.class;
            corrections.moved += usize::from(is_moved);
            corrections.renamed += usize::from(is_renamed);
            if is_moved || is_renamed {
                let place = if is_moved { label.drawn() } else { outline(&proposal) };
                corrected.push(shape(proposal["id"].as_str().expect("an id is text"), label.class, place));
            } else {
                accepted.push(proposal);
            }
        }
    }
    corrections.deleted = proposals.len();
    corrected.extend(proposals.iter().map(rejected));
    corrections.drawn = missing.len().min(most_drawn);
    for label in missing.drain(..corrections.drawn) {
        corrected.push(shape(&format!("{:?}", label.rect), label.class, label.drawn()));
    }
    client.edit(json!([
        {"op": "accept", "image": image, "shapes": accepted},
        {"op": "put", "image": image, "shapes": corrected},
        {"op": "finish", "image": image, "finished": missing.is_empty()},
    ]));
    corrections
}

/// Takes out the object that `proposal` overlaps most, if that is by `least`.
fn take_match(missing: &mut Vec<Label>, proposal: &Value, least: f32) -> Option<Label> {
    let own = outline(proposal);
    let overlaps = missing.iter().map(|label| label.drawn().iou(&own)).enumerate();
    let (best, _) = overlaps.filter(|&(_, overlap)| overlap >= least).max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(missing.remove(best))
}
