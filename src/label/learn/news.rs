//! Whether the labels have changed enough to learn again.

use std::collections::{BTreeMap, HashSet};

use crate::label::project::{Kind, Project};

/// Fewer boxes in unfinished images give proposals that are more work than help.
pub const FIRST_BOXES: usize = 3;
/// A new model is due when this share of some class's examples is new or gone. Less would teach it little, and would
/// reshuffle the proposals of someone who is checking them.
const WORTH_LEARNING: f32 = 0.2;

/// One thing that a model learned from.
#[derive(PartialEq, Eq, Hash)]
struct Example {
    image: usize,
    is_finished: bool,
    /// The bits of a box and its angle, or zeros for a finished image as a whole.
    place: [u32; 5],
}

/// The examples of each class by its key, and under no key all that teaches what is no object.
#[derive(Default)]
pub struct Examples(BTreeMap<Option<usize>, HashSet<Example>>);

impl Examples {
    pub fn of(project: &Project) -> Self {
        let mut all = BTreeMap::<_, HashSet<_>>::new();
        for (index, image) in project.images.iter().enumerate() {
            let example =
                |place: [f32; 5]| Example { image: index, is_finished: image.finished, place: place.map(f32::to_bits) };
            for shape in &image.shapes {
                let [x, y, w, h] = shape.rect;
                let class = (shape.kind == Kind::Object).then_some(shape.class);
                all.entry(class).or_default().insert(example([x, y, w, h, shape.angle]));
            }
            if image.finished {
                all.entry(None).or_default().insert(example([0.0; 5]));
            }
        }
        Self(all)
    }

    fn objects(&self) -> impl Iterator<Item = &Example> {
        self.0.range(Some(0)..).flat_map(|(_, examples)| examples)
    }

    pub fn boxes(&self) -> usize {
        self.objects().count()
    }

    /// Whether a model can be learned from these alone.
    pub fn are_enough(&self) -> bool {
        self.boxes() >= FIRST_BOXES || self.objects().any(|example| example.is_finished)
    }

    /// Whether these have news for a model that learned from `old`.
    pub fn add_to(&self, old: &Self) -> bool {
        let none = HashSet::new();
        self.0.keys().chain(old.0.keys()).any(|class| {
            let [new, old] = [self, old].map(|examples| examples.0.get(class).unwrap_or(&none));
            let changed = new.difference(old).count().max(old.difference(new).count());
            changed as f32 >= WORTH_LEARNING * old.len() as f32
        })
    }
}
