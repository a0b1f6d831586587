//! Says which classes cannot be relied on.

use crate::Dataset;
use crate::dataset::Label;
use crate::eval::Scores;

/// Under this AP50, most of what a class reports is wrong or most of its objects are missed.
const POOR_AP50: f32 = 0.5;
/// With fewer boxes, a good score may be luck.
const FEW_BOXES: usize = 5;
/// With fewer images, a poor one may be: each fit lacks a good part of all there is to see, which the model does not.
const FEW_IMAGES: usize = 10;

pub(crate) fn unreliable_classes(dataset: &Dataset, labels: &[Label], validation: Option<&Scores>) -> Vec<String> {
    let Some(validation) = validation else {
        return vec!["too few different images to validate on, so scores are not calibrated; add more".into()];
    };
    let mut warnings = Vec::new();
    for (class, scores) in validation.classes.iter().enumerate() {
        let name = &dataset.classes[class].name;
        let boxes = labels.iter().filter(|label| label.class == class).count();
        let images = dataset.images.iter().filter(|image| !image.labels.is_empty()).count();
        let ap50 = scores.figures.ap50;
        if boxes > 0 && ap50 < POOR_AP50 && images < FEW_IMAGES {
            warnings.push(format!(
                "class {name:?} cannot be judged from {images} images: fits on part of them reach AP50 {ap50:.2}, and \
                 the model may do much better; try it on other images"
            ));
        } else if boxes > 0 && ap50 < POOR_AP50 {
            warnings.push(format!("class {name:?} is too poor to use: AP50 {ap50:.2}; add to its {boxes} boxes"));
        } else if (1..FEW_BOXES).contains(&boxes) {
            warnings.push(format!("class {name:?} has too few boxes to rely on: {boxes}"));
        }
    }
    warnings
}
