//! Tables 1 and 2 and Figures 12 and 13 of Gall, Razavi and Van Gool, on `voc10`.

use std::ops::Range;
use std::path::Path;

use houghforest::{Dataset, Model};

use crate::common::{Outcome, open};
use crate::{VOTES_ONLY, evaluate, figures, heading, mean_work, train};

const FOREST: &str = "planes=class balance=classes leaves=parzen min_probability=0 early_exit=false weighting=0 \
    levels=4 stride=6 trees=10 depth=18 tests=192";
const PATCHES_A_CLASS: usize = 20_000;
const EFFORT_A_CLASS: f32 = 0.25;

/// The data with the boxes of these classes alone. All else is background.
fn only(dataset: &Dataset, classes: Range<usize>) -> Dataset {
    let mut kept = Dataset { classes: dataset.classes[classes.clone()].into(), ..dataset.clone() };
    for image in &mut kept.images {
        image.labels.retain(|label| classes.contains(&label.class));
        for label in image.labels.iter_mut() {
            label.class -= classes.start;
        }
    }
    kept
}

pub fn run(data: &Path) -> Outcome<()> {
    let learned = open(data, "voc10", "train")?;
    let test = open(data, "voc10", "test")?;
    let count = learned.classes.len();
    let fit = |classes: Range<usize>, rule: &str, heads: &str| {
        // The heads' effort follows the classes too, so that ten models together get more of it than one.
        let effort = (classes.len() as f32 * EFFORT_A_CLASS).min(1.0);
        let patches = ((PATCHES_A_CLASS * classes.len()) as f32 / effort) as usize;
        let changes = format!("{FOREST} unit=34 effort={effort} patches={patches} class_threshold={rule} {heads}");
        train(&only(&learned, classes), None, &changes)
    };
    let names = learned.classes.iter().map(|class| class.name.as_str());
    heading(&Vec::from_iter(["AP50"].into_iter().chain(names).chain(["mean"])));
    let mut models = Vec::new();
    for (verified, heads) in [("", VOTES_ONLY), (", verified", "")] {
        let singles = (0..count).map(|class| fit(class..class + 1, "uniform", heads)).collect::<Outcome<Vec<_>>>()?;
        let rows = [
            ("One-vs-rest", singles),
            ("Multi-class", vec![fit(0..count, "uniform", heads)?]),
            ("Taxonomy", vec![fit(0..count, "taxonomy", heads)?]),
        ];
        for (name, row) in rows {
            let mut figures = Vec::new();
            for model in &row {
                let own = only(&test, figures.len()..figures.len() + model.classes().len());
                figures.extend(evaluate(model, &own)?.scores.classes.iter().map(|class| class.figures.ap50));
            }
            let cells = String::from_iter(figures.iter().map(|figure| format!(" {figure:.2} |")));
            println!("| {name}{verified} |{cells} {:.3} |", figures.iter().sum::<f32>() / count as f32);
            models.push(row);
        }
    }

    heading(&["For an image", "Windows", "Verifications"]);
    for (name, row) in [("One-vs-rest", &models[3]), ("Multi-class", &models[4])] {
        let peaks = row.iter().map(|model| mean_work(model, &test, |work| work.peaks)).sum::<Outcome<usize>>()?;
        println!("| {name} | {peaks} | {peaks} |");
    }
    let windows = mean_work(&models[4][0], &test, |work| work.windows)?;
    println!("| A sliding window for each class | {windows} | {} |", windows * count);
    figures::sharing(&models[1][0].summary())?;

    let size = |model: &Model| Ok([model.summary().leaves, mean_work(model, &test, |work| work.votes)?]);
    let singles = models[0].iter().map(size).collect::<Outcome<Vec<_>>>()?;
    let mut points = Vec::new();
    heading(&[
        "Classes",
        "Leaves, one-vs-rest",
        "Leaves, multi-class",
        "Votes, one-vs-rest",
        "Votes, 1/C",
        "Votes, taxonomy",
    ]);
    for classes in [1, 4, 7, count] {
        let [leaves, votes] = [0, 1].map(|part| singles[..classes].iter().map(|size| size[part]).sum::<usize>());
        let shared = |rule, all: &[Model]| {
            if classes == count { size(&all[0]) } else { size(&fit(0..classes, rule, VOTES_ONLY)?) }
        };
        let [shared_leaves, uniform] = shared("uniform", &models[1])?;
        let [_, taxonomy] = shared("taxonomy", &models[2])?;
        println!("| {classes} | {leaves} | {shared_leaves} | {votes} | {uniform} | {taxonomy} |");
        points.push((classes, [vec![leaves, shared_leaves], vec![votes, uniform, taxonomy]]));
    }
    figures::growth(&points)
}
