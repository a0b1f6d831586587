//! Makes room in a model for the classes, shapes and sizes of an update's data.

use crate::dataset::{Class, Label, same_class};
use crate::model::head::ONE;
use crate::model::memory::{Memory, PackedHessian};
use crate::model::proportion::Proportion;
use crate::model::{Contents, MAX_CLASSES, ServingModel};
use crate::train::layout::{self, Layout};
use crate::train::quantile::quantile;
use crate::train::{priors, proportions};
use crate::{Dataset, Error, Result};

/// A new class starts from these log odds everywhere, and the old examples hold it there.
const UNSEEN: f32 = -6.0;
/// Its values are held by this share of the hessians of the old classes together, so that the leaves which old
/// examples fill are the last to speak for it.
const BORROWED_HESSIAN: f32 = 0.1;

/// The model with the classes that `dataset` has boxes of, and the data with its classes numbered as that model's.
pub(super) fn to_fit(mut contents: Contents, dataset: &Dataset) -> Result<(Contents, Dataset)> {
    let mut renumbered = dataset.clone();
    let old_classes = contents.serving.classes.len();
    let mut names = contents.serving.classes.clone();
    let mut places = Vec::from_iter(dataset.classes.iter().map(|class| same_class(&names, &class.name)));
    for label in renumbered.images.iter_mut().flat_map(|image| &mut image.labels) {
        if places[label.class].is_none() && !label.ignore {
            places[label.class] = Some(names.len());
            names.push(dataset.classes[label.class].name.clone());
        }
        label.class = places[label.class].unwrap_or(0);
    }
    renumbered.classes = names.iter().map(|name| Class { id: name.as_str().into(), name: name.clone() }).collect();

    let images = Vec::from_iter(&renumbered.images);
    let labels = Vec::from_iter(images.iter().flat_map(|image| &image.labels).filter(|label| !label.ignore).copied());
    for name in &names[old_classes..] {
        add_class(&mut contents, name)?;
    }
    let model = &mut contents.serving;
    for class in old_classes..names.len() {
        add_plane(model, &Vec::from_iter(labels.iter().copied().filter(|label| label.class == class)));
    }
    if !model.proportions.is_empty() {
        // The new images need not show how its size compares with the old classes', so it is not held to any.
        let measured = proportions::measure(images.iter().copied(), names.len());
        let loose = |own: &Proportion| Proportion { spread: [proportions::UNKNOWN; 2], ..*own };
        model.proportions.extend(measured[old_classes..].iter().map(loose));
    }
    if let Some(small) = quantile(labels.iter().map(|label| label.outline().size()), layout::TOO_SMALL) {
        model.smallest = model.smallest.min(small.max(f32::from(model.spec.unit) / 2.0));
    }
    if let Some((old, new)) = model.scoring.largest.as_mut().zip(priors::largest(&images)) {
        old.size = old.size.max(new.size);
        old.share = old.share.max(new.share);
    }
    model.scoring.never_nested &= !priors::nest(&images);
    Ok((contents, renumbered))
}

fn add_class(contents: &mut Contents, name: &str) -> Result<()> {
    let model = &mut contents.serving;
    let refusal = |cause: &str| Err(Error::Untrainable(format!("the class {name:?} cannot be added: {cause}")));
    if model.heads.name.trees.is_empty() {
        return refusal("that takes a model with a naming head, so `train` afresh");
    } else if model.classes.len().max(model.spec.planes.len()) >= MAX_CLASSES {
        return refusal(&format!("a model holds at most {MAX_CLASSES}"));
    }
    model.classes.push(name.into());
    model.class_thresholds.push(model.threshold);
    let sharing = &mut contents.training.sharing;
    for row in sharing.iter_mut() {
        row.push(0.0);
    }
    sharing.push((0..=sharing.len()).map(|class| f32::from(class == sharing.len())).collect());
    add_output(model, contents.training.memory.as_mut().expect("it was checked before the update"));
    Ok(())
}

fn add_output(model: &mut ServingModel, memory: &mut Memory) {
    let head = &mut model.heads.name;
    let kept = &mut memory.heads.name;
    let each = (UNSEEN * ONE as f32 / head.trees.len() as f32).round() as i16;
    head.values = head.values.chunks_exact(head.outputs).flat_map(|leaf| leaf.iter().copied().chain([each])).collect();
    let widened = |leaf: &[PackedHessian]| {
        let total: f32 = leaf.iter().map(|packed| packed.hessian()).sum();
        [leaf, &[PackedHessian::new(BORROWED_HESSIAN * total)]].concat()
    };
    kept.hessians = kept.hessians.chunks_exact(head.outputs).flat_map(widened).collect();
    head.outputs += 1;
    for example in kept.from_training.iter_mut().chain(&mut kept.from_updates) {
        example.outputs.push(i32::from(each) * head.trees.len() as i32);
    }
}

/// Gives a new class's boxes planes, unless some of their shape are there for them.
fn add_plane(model: &mut ServingModel, labels: &[Label]) {
    for plane in Layout::of(model).missing_planes(labels) {
        model.spec.planes.push(plane);
        model.forest.floors.extend(model.forest.floors.iter().copied().min());
    }
}
