//! Damaged and impossible models are refused before they run.

use rand::{RngExt, SeedableRng};

use super::head::Heads;
use super::split::Test;
use super::{Contents, Model, Split, file, random};
use crate::scenes::Scenes;
use crate::{Backend, Detector, Options};

/// Small enough to damage in every way.
fn small() -> Contents {
    let mut contents = Contents::clone(&random::model(1).contents);
    contents.serving.heads =
        Heads { refine: contents.serving.heads.refine, ..Heads::empty(3, crate::Orientation::Upright) };
    contents
}

#[test]
fn a_saved_model_opens_whole_and_a_damaged_one_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let model = random::model(2);
    let path = folder.path().join("parts.hf");
    assert!(Model::open(&path).unwrap_err().to_string().contains("parts.hf"));
    model.save(&path).unwrap();
    assert!(Model::open(&path).unwrap() == model);
    std::fs::write(&path, &model.to_bytes()[..5000]).unwrap();
    assert!(
        Model::open(&path)
            .unwrap_err()
            .to_string()
            .ends_with("parts.hf: damaged model: it is cut short or its checksum is wrong")
    );
}

#[test]
fn every_truncation_and_flipped_bit_is_refused() {
    let mut bytes = file::encode(&small());
    for at in 0..bytes.len() {
        assert!(file::decode(&bytes[..at]).is_err());
        for bit in 0..8 {
            bytes[at] ^= 1 << bit;
            assert!(file::decode(&bytes).is_err());
            bytes[at] ^= 1 << bit;
        }
    }
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - 4);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn a_later_format_asks_for_an_upgrade() {
    let mut bytes = file::encode(&small());
    bytes[8] += 1;
    assert!(file::decode(&with_checksum(bytes)).unwrap_err().contains("upgrade"));
}

#[test]
fn impossible_contents_are_refused_by_cause() {
    type Damage = fn(&mut Contents);
    let cases: [(Damage, &str); 17] = [
        (|contents| contents.serving.forest.trees[0].nodes[0].left = 60_000, "children are out of range"),
        (|contents| contents.serving.forest.trees[0].nodes[1].left = 0, "children are out of range"),
        (|contents| contents.serving.forest.trees[0].nodes[0].split.a = 0x1000, "outside its patch"),
        (|contents| contents.serving.forest.trees[0].depth = 1, "deeper than it says"),
        (|contents| contents.serving.forest.trees[0].leaves[9].first_vote = u32::MAX, "votes are out of range"),
        (|contents| contents.serving.forest.votes[0].plane = 9, "a vote has no plane"),
        (
            |contents| contents.serving.heads.verify.trees[0][1] = Split { b: 6000, ..Split::NEVER },
            "outside its window",
        ),
        (|contents| _ = contents.serving.heads.keep_above.pop(), "exits don't match"),
        (|contents| _ = contents.serving.classes.pop(), "wrong outputs"),
        (|contents| contents.serving.spec.stride = 0, "patch size"),
        (|contents| contents.serving.spec.planes[0].class = Some(3), "a plane has no class"),
        (|contents| contents.training.sharing[1][2] = f32::NAN, "sharing"),
        (|contents| contents.training.memory = Some(Default::default()), "leaf counts"),
        (|contents| contents.serving.forest.trees[0].tests.push(Test::Template([0; 16])), "mix kinds"),
        (
            |contents| {
                contents.serving.forest.trees.iter_mut().for_each(|tree| tree.tests.push(Test::Template([0; 16])))
            },
            "no test",
        ),
        (|contents| contents.serving.threshold = f32::NAN, "threshold"),
        (
            |contents| {
                contents.serving.spec.stride = 1;
                contents.serving.forest.votes.resize(2048, contents.serving.forest.votes[0]);
                contents.serving.forest.votes[0].offset = [127; 2];
                contents.serving.forest.trees[0].leaves[9] =
                    super::forest::Leaf { first_vote: 0, votes: 2048, evidence: 0 };
            },
            "could overflow",
        ),
    ];
    for (damage, cause) in cases {
        let mut contents = Contents::clone(&random::model(1).contents);
        damage(&mut contents);
        let message = file::decode(&file::encode(&contents)).map(drop).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

/// With overflow checks on, this shows that the checks on load are enough.
#[test]
fn a_mutated_file_with_a_right_checksum_is_refused_or_runs() {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let image = Scenes { size: [70, 50], ..Scenes::default() }.draw(0).0;
    let original = file::encode(&small());
    let mut ran = 0;
    for _ in 0..3000 {
        let mut bytes = original.clone();
        // The geometry is at the start of the file, and the sizes at its end.
        let at = [rng.random_range(12..40), rng.random_range(12..bytes.len()), bytes.len() - rng.random_range(5..80)]
            [rng.random_range(0..3)];
        bytes[at] = rng.random();
        if let Ok(model) = Model::from_bytes(&with_checksum(bytes)) {
            let options = Options { backend: Backend::Cpu, threads: Some(1), ..Options::default() };
            let found = Detector::new(&model, &options).unwrap().detect(&image).unwrap();
            assert!(found.iter().all(|found| (0.0..=1.0).contains(&found.score) && found.rect.area() > 0.0));
            ran += 1;
        }
    }
    assert!((300..2700).contains(&ran), "{ran} ran");
}
