//! No setting is misread, overridden or idle without a word.

use houghforest::scenes::Scenes;
use houghforest::{Result, Settings};

use crate::support::{changed, drawn, quick};

/// What a line of settings gives through `--set`, having checked that a `--config` file gives the same.
fn read(name: &str, value: &str) -> Result<Settings> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.yaml");
    std::fs::write(&path, format!("{name}: {value}\n")).unwrap();
    let [mut from_file, mut set] = [Settings::default(), Settings::default()];
    let outcome = set.set(name, value);
    assert!(from_file.read(&path).is_ok() == outcome.is_ok() && from_file == set, "{name}: {value}");
    outcome.map(|()| set)
}

#[test]
fn numbers_and_flags_mean_what_was_typed() {
    let cases = [
        ("tests", "2000", &["2,000", "2_000", "2 000", "2'000", "2e3", "2000.0", "02000"][..]),
        ("patches", "1000000", &["1,000,000"]),
        ("effort", "1.5", &["1,5", "1,500", "1.500"]),
        ("validate", "false", &["No", "off", "0", "FALSE"]),
        ("name_trees", "1024", &["1,024"]),
        ("seed", "18446744073709551615", &["18,446,744,073,709,551,615"]),
    ];
    for (name, plain, spellings) in cases {
        let expected = read(name, plain).unwrap();
        assert_eq!(serde_json::to_value(&expected).unwrap()[name].to_string(), plain);
        for spelling in spellings {
            assert_eq!(read(name, spelling).unwrap(), expected, "{spelling}");
        }
    }
}

#[test]
fn what_could_mean_two_things_is_refused() {
    let cases = [
        ("tests", "2.000", "could be 2 or 2000"),
        ("tests", "2,5", "not a whole number"),
        ("tests", "", "no value"),
        ("seed", "1e30", "not a whole number"),
        ("effort", "nan", "not a number"),
        ("effort", "0.009", "from 0.01 to 16"),
        ("validate", "never", "neither true nor false"),
    ];
    for (name, value, cause) in cases {
        let message = read(name, value).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.json");
    std::fs::write(&path, r#"{"min_leaf": 4, "Min-Leaf": 8}"#).unwrap();
    assert!(Settings::default().read(&path).unwrap_err().to_string().contains("min_leaf is given twice"));
}

#[test]
fn few_patches_and_given_numbers_of_trees_are_kept_to() {
    let (_folder, dataset) = drawn(&Scenes::default(), 8);
    let summary = |changes: &str| houghforest::train(&dataset, &quick(changes)).unwrap().model.summary();
    let forest =
        "validate=false effort=1 budget=false trees=2 regress_trees=0 verify_trees=0 refine_trees=0 name_trees=0";
    let leaves = [1000, 2000, 4000].map(|patches| summary(&format!("{forest} patches={patches}")).leaves);
    assert!(leaves.is_sorted_by(|fewer, more| 3 * fewer < 2 * more), "{leaves:?}");
    let heads = summary("validate=false effort=0.02 refine_trees=64 name_trees=40").heads;
    assert_eq!([heads["refine"], heads["name"]], [64, 40]);
}

#[test]
fn a_setting_that_is_rounded_or_idle_is_named() {
    let (_folder, dataset) = drawn(&Scenes::default(), 8);
    let settings =
        quick("validate=false effort=0.02 tests=20 patch=18 verify_trees=10 augment=false flip=always alpha=3");
    let trained = houghforest::train(&dataset, &settings).unwrap();
    let expected = [
        "setting patch: 18 is rounded to 20",
        "setting tests: 20 is rounded to 32",
        "setting verify_trees: 10 is rounded to 64",
        "setting flip has no effect without augment=true",
        "setting alpha has no effect without objective=weighted",
    ];
    assert!(
        trained.warnings.len() == 5 && expected.iter().all(|text| trained.warnings.contains(&text.to_string())),
        "{:#?}",
        trained.warnings
    );
    let summary = trained.model.summary();
    assert_eq!((summary.patch, &*summary.settings["patch"], summary.heads["verify"]), (20, "20", 64));

    let weighted = changed(Settings::preset("weighted").unwrap(), "unit=40 trees=1 patches=2000 validate=false");
    assert_eq!(houghforest::train(&dataset, &weighted).unwrap().warnings, [""; 0]);
}
