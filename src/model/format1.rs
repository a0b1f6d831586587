//! Format 1, as release 0.1 wrote it. bincode is positional, so the order and types of these fields may never change.

use serde::Deserialize;

use super::scoring::Scoring;
use super::{forest, head, memory, proportion, spec, split};
use crate::features;

macro_rules! frozen {
    ($($item:item)+) => {$(
        #[derive(Deserialize)]
        #[cfg_attr(test, derive(serde::Serialize))]
        $item
    )+};
}

frozen! {
    pub(super) struct Parts {
        classes: Vec<String>,
        spec: Spec,
        forest: Forest,
        heads: Heads,
        calibration: Calibration,
        threshold: f32,
        smallest: f32,
        elongation: f32,
        proportions: Vec<Proportion>,
        settings: Vec<(String, String)>,
        sharing: Vec<Vec<f32>>,
        memory: Option<Memory>,
    }

    struct Spec {
        unit: u16,
        radius: u8,
        stride: u8,
        channels: Channels,
        planes: Vec<Plane>,
        boxes: Boxes,
        selection: Selection,
    }

    #[serde(rename_all = "snake_case")]
    enum Channels { Standard, Dominant, Gall }

    struct Plane { shape: [u16; 2], class: Option<u8>, angle: Option<u16> }

    #[serde(rename_all = "snake_case")]
    enum Boxes { Mean, Backprojection }

    #[serde(rename_all = "snake_case")]
    enum Selection { Merge, Greedy, Joint }

    struct Forest { trees: Vec<Tree>, votes: Vec<Vote>, exit_below: i32, floor: u32 }
    struct Tree { depth: u8, nodes: Vec<Node>, leaves: Vec<Leaf>, tests: Vec<Test> }
    struct Node { split: Split, left: u16 }
    struct Split { a: u16, b: u16, threshold: i16 }
    struct Leaf { first_vote: u32, votes: u16, evidence: i16 }
    struct Vote { offset: [i8; 2], weight: u8, plane: u8 }
    enum Test { Sum { terms: [Term; 3], below: i16 }, Template([u8; 16]) }
    struct Term { place: u16, size: [u8; 2], weight: i8 }

    struct Heads { regress: Head, verify: Head, keep_above: Vec<i32>, refine: Head, name: Head }
    struct Head { outputs: usize, trees: Vec<[Split; 32]>, values: Vec<i16> }
    struct Calibration { slope: f32, offset: f32 }
    struct Proportion { usual: [f32; 2], spread: [f32; 2] }

    struct Memory { images: u32, symmetry: Symmetry, tallies: Vec<Vec<Tally>>, heads: PerHead }
    struct PerHead { regress: HeadMemory, verify: HeadMemory, refine: HeadMemory, name: HeadMemory }
    struct Symmetry { flip: bool, turn: bool }
    struct Tally { objects: f32, background: f32, patches: u32 }
    struct HeadMemory { hessians: Vec<u8>, from_training: Vec<ReplayExample> }
    struct ReplayExample { weight: f32, leaves: Vec<u8> }
}

fn each<Old, New>(items: Vec<Old>, migrate: impl Fn(Old) -> New) -> Vec<New> {
    items.into_iter().map(migrate).collect()
}

impl Parts {
    /// The same model in today's form. It is not checked yet, so nothing here may trust an index.
    pub fn migrate(self) -> super::Contents {
        let heads = self.heads.migrate();
        let memory = self.memory.map(|memory| memory.migrate(&heads));
        let proportion = |Proportion { usual, spread }| proportion::Proportion { usual, spread };
        let serving = super::ServingModel {
            class_thresholds: vec![self.threshold; self.classes.len()],
            classes: self.classes,
            forest: self.forest.migrate(self.spec.planes.len()),
            spec: self.spec.migrate(),
            heads,
            detail: None,
            templates: Vec::new(),
            scoring: Scoring { name_weight: 0.4, classes_compete: true, never_nested: false, largest: None },
            calibration: super::Calibration { slope: self.calibration.slope, offset: self.calibration.offset },
            threshold: self.threshold,
            smallest: self.smallest,
            elongation: self.elongation,
            proportions: each(self.proportions, proportion),
        };
        let training = super::TrainingState { settings: self.settings, sharing: self.sharing, memory };
        super::Contents { serving, training }
    }
}

impl Spec {
    fn migrate(self) -> spec::Spec {
        spec::Spec {
            unit: self.unit,
            radius: self.radius,
            stride: self.stride,
            levels: 4,
            channels: match self.channels {
                Channels::Standard => features::Channels::Standard,
                Channels::Dominant => features::Channels::Dominant,
                Channels::Gall => features::Channels::Gall,
            },
            planes: each(self.planes, |Plane { shape, class, angle }| spec::Plane { shape, class, angle }),
            orientation: spec::Orientation::Upright,
            boxes: match self.boxes {
                Boxes::Mean => spec::Boxes::Mean,
                Boxes::Backprojection => spec::Boxes::Backprojection,
            },
            selection: match self.selection {
                Selection::Merge => spec::Selection::Merge,
                Selection::Greedy => spec::Selection::Greedy,
                Selection::Joint => spec::Selection::Joint,
            },
        }
    }
}

impl Forest {
    fn migrate(self, planes: usize) -> forest::Forest {
        forest::Forest {
            trees: each(self.trees, Tree::migrate),
            votes: each(self.votes, |Vote { offset, weight, plane }| forest::Vote { offset, weight, plane }),
            exit_below: self.exit_below,
            floors: vec![self.floor; planes],
        }
    }
}

impl Tree {
    fn migrate(self) -> forest::Tree {
        let leaf = |Leaf { first_vote, votes, evidence }| forest::Leaf { first_vote, votes, evidence };
        forest::Tree {
            depth: self.depth,
            nodes: each(self.nodes, |Node { split, left }| forest::Node { split: split.migrate(), left }),
            leaves: each(self.leaves, leaf),
            tests: each(self.tests, Test::migrate),
        }
    }
}

impl Split {
    fn migrate(self) -> split::Split {
        split::Split { a: self.a, b: self.b, threshold: self.threshold }
    }
}

impl Test {
    fn migrate(self) -> split::Test {
        let term = |Term { place, size, weight }| split::Term { place, size, weight };
        match self {
            Self::Sum { terms, below } => split::Test::Sum { terms: terms.map(term), below },
            Self::Template(regions) => split::Test::Template(regions),
        }
    }
}

impl Heads {
    fn migrate(self) -> head::Heads {
        head::Heads {
            gate: None,
            regress: self.regress.migrate(),
            verify: self.verify.migrate(),
            keep_above: self.keep_above,
            refine: self.refine.migrate(),
            name: self.name.migrate(),
        }
    }
}

impl Head {
    fn migrate(self) -> head::Head {
        let trees = each(self.trees, |splits| splits.map(Split::migrate));
        head::Head { outputs: self.outputs, trees, values: self.values }
    }
}

impl Memory {
    fn migrate(self, heads: &head::Heads) -> memory::Memory {
        let tally = |Tally { objects, background, patches }| memory::Tally { objects, background, patches };
        let PerHead { regress, verify, refine, name } = self.heads;
        memory::Memory {
            images: self.images,
            symmetry: memory::Symmetry { flip: self.symmetry.flip, turn: self.symmetry.turn },
            tallies: each(self.tallies, |tree| each(tree, tally)),
            heads: head::PerHead {
                regress: regress.migrate(&heads.regress),
                verify: verify.migrate(&heads.verify),
                refine: refine.migrate(&heads.refine),
                name: name.migrate(&heads.name),
            },
            false_alarms: Vec::new(),
            erosion: 0.0,
            tallied_updates: 0.0,
            fingerprints: Vec::new(),
        }
    }
}

impl HeadMemory {
    /// A replay example of format 1 has no outputs of its own, so it is held to those that the file's head gives it.
    fn migrate(self, head: &head::Head) -> memory::HeadMemory {
        memory::HeadMemory {
            hessians: each(self.hessians, memory::PackedHessian),
            from_training: each(self.from_training, |ReplayExample { weight, leaves }| {
                memory::ReplayExample::new(head, weight, leaves)
            }),
            from_updates: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use crate::model::{check, file};
    use crate::{Detector, Model, Options};

    /// Whether every field of `old` is in `new`, with the same value.
    fn survives(old: &Value, new: &Value) -> bool {
        match (old, new) {
            (Value::Object(old), _) => {
                old.iter().all(|(name, old)| new.get(name).is_some_and(|new| survives(old, new)))
            }
            (Value::Array(old), Value::Array(new)) => {
                old.len() == new.len() && old.iter().zip(new).all(|(old, new)| survives(old, new))
            }
            _ => old == new,
        }
    }

    #[test]
    fn a_model_with_angles_keeps_its_upright_boxes_and_names_their_angle() {
        let bytes = include_bytes!("../../tests/formats/1-default.hf");
        let image = image::load_from_memory(include_bytes!("../../tests/formats/astronaut.png")).unwrap().into_rgb8();
        let detect = |parts: super::Parts| {
            let contents = parts.migrate();
            assert_eq!(check::all(&contents), Ok(()));
            let options = Options { threshold: Some(0.0), ..Options::default() };
            Detector::new(&Model::from_contents(contents), &options).unwrap().detect(&image).unwrap()
        };
        let parts = || file::fields::<super::Parts>(&bytes[12..bytes.len() - 4]).unwrap();
        // Release 0.1 named each class at each angle. Here only the second angle is ever likely.
        let mut turned = parts();
        turned.memory = None;
        let planes = &mut turned.spec.planes;
        planes[0].angle = Some(0);
        planes.insert(1, super::Plane { angle: Some(180), ..planes[0] });
        for vote in turned.forest.votes.iter_mut().filter(|vote| vote.plane > 0) {
            vote.plane += 1;
        }
        let name = &mut turned.heads.name;
        name.values = name.values.iter().flat_map(|&value| [i16::MIN, value]).collect();
        name.outputs *= 2;

        let expected = detect(parts())[0];
        let found = detect(turned)[0];
        assert_eq!((found.angle, found.oriented(), found.class), (Some(180.0), None, expected.class));
        assert!(found.rect.iou(&expected.rect) > 0.95, "{found:?} for {expected:?}");
    }

    #[test]
    fn every_field_of_a_released_file_survives_migration() {
        let files: [&[u8]; 3] = [
            include_bytes!("../../tests/formats/1-default.hf"),
            include_bytes!("../../tests/formats/1-gall.hf"),
            include_bytes!("../../tests/formats/1-weighted.hf"),
        ];
        for bytes in files {
            let old: super::Parts = file::fields(&bytes[12..bytes.len() - 4]).unwrap();
            let model = file::decode(bytes).unwrap();
            let mut new = serde_json::to_value(model.serving()).unwrap();
            for (name, value) in serde_json::to_value(model.training()).unwrap().as_object().unwrap() {
                new[name] = value.clone();
            }
            let floors = new["forest"]["floors"].as_array().unwrap().clone();
            assert!(floors.iter().all(|floor| *floor == floors[0]));
            new["forest"]["floor"] = floors[0].clone();
            assert!(survives(&serde_json::to_value(&old).unwrap(), &new));
        }
    }
}
