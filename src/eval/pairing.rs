//! Which of a model's classes answers for which of the data's.

use crate::dataset::{Class, same_class};
use crate::{Error, Result};

/// Other names to score classes under, where a model and the data call one thing differently.
#[derive(Clone, Debug, Default)]
pub struct ClassMap(Vec<(String, String)>);

impl ClassMap {
    /// Scores the data's class `from` as `to`, or the model's if the data has none of that name. Classes that end up
    /// with one name are scored as one.
    pub fn insert(&mut self, from: impl Into<String>, to: impl Into<String>) {
        self.0.push((from.into(), to.into()));
    }

    /// The names of the data's classes and of the model's, once mapped.
    fn apply(&self, data: &[String], model: &[String]) -> Result<[Vec<String>; 2]> {
        let sides = [data, model];
        let mut mapped = sides.map(|names| vec![None; names.len()]);
        for (from, to) in &self.0 {
            let found = (0..2).find_map(|side| Some((side, same_class(sides[side], from)?)));
            let (side, class) = found.ok_or_else(|| {
                let [data, model] = sides.map(|names| names.join(", "));
                Error::Invalid(format!("cannot map {from:?}: the model finds [{model}] and the data has [{data}]"))
            })?;
            // The spelling that either side has, so that `Car` and `car` make one class.
            let spelling = sides.iter().find_map(|names| Some(names[same_class(names, to)?].as_str()));
            let to = spelling.unwrap_or(to.trim());
            if mapped[side][class].replace(to).is_some_and(|earlier| earlier != to) {
                return Err(Error::Invalid(format!("the class {from:?} is mapped to two names")));
            }
        }
        Ok([0, 1].map(|side| sides[side].iter().zip(&mapped[side]).map(|(own, to)| to.unwrap_or(own).into()).collect()))
    }
}

/// The classes that are scored, and the place of each side's classes among them.
pub(super) struct Pairing {
    /// The data's, with the id of the first where several are scored as one.
    pub classes: Vec<Class>,
    /// There is none for a class that is not asked for, or that only the model has.
    pub of_data: Vec<Option<usize>>,
    pub of_model: Vec<Option<usize>>,
    /// Of the classes that only one side has.
    pub warnings: Vec<String>,
}

impl Pairing {
    /// `only` holds the model's classes that are asked for, unless all classes are.
    pub fn new(model: &[String], data: &[Class], map: &ClassMap, only: Option<&[&str]>) -> Result<Self> {
        let own_names = Vec::from_iter(data.iter().map(|class| class.name.clone()));
        let [data_names, model_names] = map.apply(&own_names, model)?;
        let mut classes = Vec::<Class>::new();
        let mut places = Vec::new();
        for (class, name) in data.iter().zip(data_names) {
            let place = classes.iter().position(|other| other.name == name).unwrap_or(classes.len());
            classes.extend((place == classes.len()).then(|| Class { id: class.id.clone(), name }));
            places.push(place);
        }
        let names = Vec::from_iter(classes.iter().map(|class| class.name.clone()));
        let wanted = |class: usize| only.is_none_or(|only| only.contains(&model[class].as_str()));
        // A model that has both `Face` and `face` means two things by them.
        let partner = |name: &String| {
            same_class(&names, name).filter(|&place| names[place] == *name || !model_names.contains(&names[place]))
        };
        let of_model: Vec<_> =
            (0..model.len()).map(|class| partner(&model_names[class]).filter(|_| wanted(class))).collect();
        let answered = |place: usize| of_model.contains(&Some(place));
        let of_data = places.into_iter().map(|place| (only.is_none() || answered(place)).then_some(place)).collect();

        let unscored = (0..model.len()).filter(|&class| wanted(class) && of_model[class].is_none());
        let unscored = Vec::from_iter(unscored.map(|class| model_names[class].as_str())).join(", ");
        if of_model.iter().all(Option::is_none) {
            return Err(Error::Invalid(format!(
                "no class to score: the model finds [{unscored}] and the data has [{}]; --map pairs other names",
                names.join(", ")
            )));
        }
        let missed = (0..names.len()).filter(|&place| only.is_none() && !answered(place));
        let missed = Vec::from_iter(missed.map(|place| names[place].as_str())).join(", ");
        let notes = [
            (missed, "the model lacks these classes, so their boxes count as missed"),
            (unscored, "the data lacks these classes, so they are not scored"),
        ];
        let notes = notes.into_iter().filter(|(names, _)| !names.is_empty());
        let warnings = notes.map(|(names, note)| format!("{note}: {names}")).collect();
        Ok(Self { classes, of_data, of_model, warnings })
    }
}
