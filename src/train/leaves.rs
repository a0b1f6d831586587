//! What a leaf keeps of its patches: how likely an object is, and a vote for each main mode of their offsets.

use super::forest::{Sample, object_share};
use super::patches::Part;
use super::settings::Settings;
use crate::model::forest::{Leaf, Vote};

/// Offsets this close, in level pixels, belong to one mode.
const MODE_RADIUS: f32 = 6.0;
/// The most offsets that are tried as the start of a mode.
const STARTS: usize = 24;

/// Adds the leaf's votes to `votes`.
pub(super) fn summarise(samples: &[Sample], settings: &Settings, votes: &mut Vec<Vote>) -> Leaf {
    let probability = object_share(samples);
    let first = votes.len();
    let mut parts: Vec<_> = samples.iter().filter_map(|sample| Some((sample.part?, sample.weight))).collect();
    let total: f32 = parts.iter().map(|(_, weight)| weight).sum();
    while probability > knob!("pvote", 0.5) && votes.len() - first < settings.votes_a_leaf {
        let starts = parts.iter().step_by(parts.len().div_ceil(STARTS).max(1));
        let Some((start, _)) = starts.map(|(start, _)| mean_around(&parts, *start)).max_by(|a, b| a.1.total_cmp(&b.1))
        else {
            break;
        };
        let (mode, mass) = mean_around(&parts, start);
        let weight = (255.0 * probability.powf(knob!("ppow", 1.0)) * mass / total).round() as u8;
        if weight < knob!("leastvote", 16.0) as u8 {
            break;
        }
        votes.push(Vote { offset: mode.offset.map(|offset| offset.round() as i8), weight, plane: mode.plane });
        parts.retain(|(part, _)| !is_near(*part, start));
    }
    let count = (votes.len() - first) as u16;
    Leaf {
        first_vote: if count > 0 { first as u32 } else { 0 },
        votes: count,
        evidence: ((probability - 0.5) * 256.0) as i16,
    }
}

fn is_near(a: Part, b: Part) -> bool {
    a.plane == b.plane
        && (a.offset[0] - b.offset[0]).powi(2) + (a.offset[1] - b.offset[1]).powi(2)
            <= knob!("mode", MODE_RADIUS).powi(2)
}

/// The mean of the offsets near `centre`, and their weight.
fn mean_around(parts: &[(Part, f32)], centre: Part) -> (Part, f32) {
    let (mut sum, mut mass) = ([0.0; 2], 0.0);
    for (part, weight) in parts.iter().filter(|(part, _)| is_near(*part, centre)) {
        sum = [0, 1].map(|axis| sum[axis] + weight * part.offset[axis]);
        mass += weight;
    }
    (Part { offset: sum.map(|sum| sum / mass.max(f32::MIN_POSITIVE)), ..centre }, mass)
}
