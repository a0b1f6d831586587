//! Measures how far the boxes of one image agree in size and shape.

use super::quantile::quantile;
use crate::dataset::{Label, LabelledImage};
use crate::model::proportion::{Build, Proportion, build};

/// A class with fewer boxes to measure gets a spread so wide that it means nothing.
const FEW: usize = 4;
pub(crate) const UNKNOWN: f32 = 0.5;
/// If fewer boxes share an image, the spread between images stands in. That is at least [`ALONE`], since such
/// images are often cropped to one size.
const FEW_TOGETHER: usize = 10;
const ALONE: f32 = 0.15;
/// The share of a Gaussian within one standard deviation. As a quantile, it is not thrown by a few odd boxes.
const ONE_SIGMA: f32 = 0.68;

/// One for each of `classes`.
pub(crate) fn measure<'a>(images: impl Iterator<Item = &'a LabelledImage>, classes: usize) -> Vec<Proportion> {
    let images: Vec<Vec<&Label>> =
        images.map(|image| image.labels.iter().filter(|label| !label.ignore).collect()).collect();
    let at =
        |builds: &[Build], share| [0, 1].map(|part| quantile(builds.iter().map(|one| one[part]), share).unwrap_or(0.0));
    let mut builds = vec![Vec::new(); classes];
    for label in images.iter().flatten() {
        builds[label.class].push(build(label.rect));
    }
    let mut proportions =
        Vec::from_iter(builds.iter().map(|builds| Proportion { usual: at(builds, 0.5), spread: [UNKNOWN; 2] }));

    let together = images.iter().map(Vec::len).filter(|&count| count > 1).sum::<usize>() >= FEW_TOGETHER;
    let mut strays = vec![Vec::new(); classes];
    for labels in images.iter().filter(|labels| labels.len() > 1 || !together) {
        let excess = |label: &Label| proportions[label.class].excess(label.rect);
        let total = [0, 1].map(|part| labels.iter().map(|label| excess(label)[part]).sum::<f32>());
        for label in labels {
            let own = excess(label);
            let others = |part: usize| (total[part] - own[part]) / (labels.len() - 1).max(1) as f32;
            strays[label.class].push([0, 1].map(|part| (own[part] - others(part)).abs()));
        }
    }
    for (proportion, strays) in proportions.iter_mut().zip(&strays).filter(|(_, strays)| strays.len() >= FEW) {
        proportion.spread = at(strays, ONE_SIGMA).map(|spread| if together { spread } else { spread.max(ALONE) });
    }
    proportions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rect;

    /// The spread of sizes, given the sides of each image's square boxes.
    fn spread(images: impl Iterator<Item = Vec<f32>>) -> f32 {
        let label = |side| Label::new(0, Rect::new(0.0, 0.0, side, side));
        let image =
            |sides: Vec<f32>| LabelledImage { labels: sides.into_iter().map(label).collect(), ..Default::default() };
        measure(Vec::from_iter(images.map(image)).iter(), 1)[0].spread[0]
    }

    #[test]
    fn the_spread_is_within_images_whatever_their_scale() {
        let scales = || (1..=8).map(|scale| 20.0 * scale as f32);
        assert!(spread(scales().map(|side| vec![side; 3])) < 1e-4);
        assert!((spread(scales().map(|side| vec![side, 2.0 * side])) - 2f32.ln()).abs() < 1e-4);
    }

    #[test]
    fn lone_or_few_boxes_are_not_taken_to_agree() {
        assert_eq!(spread((0..8).map(|_| vec![40.0])), ALONE);
        assert_eq!(spread((0..3).map(|_| vec![40.0])), UNKNOWN);
    }
}
