//! One list of classes from the names that label files declare and use.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::annotations::{Annotations, Parsed, check_boxes};
use super::assemble::renumber;
use super::text::{compose, fold, quote};
use super::{Class, Id, MAX_CLASSES};

/// The fewest letters of a name whose case means nothing. In a shorter one it is the point, as with chess pieces.
const LETTERS_OF_A_WORD: usize = 3;

/// The declared classes in their order, then the others by name. Each shape is left with its class's exact name.
pub fn gather(annotations: &mut Annotations) -> Parsed<Vec<Class>> {
    let used = annotations.entries.iter_mut().flat_map(|entry| &mut entry.shapes).map(|shape| &mut shape.class);
    for name in used.chain(annotations.classes.iter_mut().map(|(_, name)| name)) {
        *name = compose(name).replace('\u{a0}', " ");
    }

    let mut known = HashSet::new();
    let declared = annotations.classes.iter().filter(|(_, name)| !name.trim().is_empty() && known.insert(name.trim()));
    let mut classes: Vec<_> =
        declared.map(|(id, name)| Class { id: id.clone().unwrap_or_default(), name: name.trim().into() }).collect();

    let mut counts = BTreeMap::<_, usize>::new();
    for shape in annotations.entries.iter().flat_map(|entry| &entry.shapes).filter(|shape| shape.edges.is_ok()) {
        *counts.entry(shape.class.trim()).or_default() += 1;
    }
    let mut typed: Vec<_> = counts.into_iter().filter(|(name, _)| !name.is_empty() && !known.contains(name)).collect();
    typed.sort_by_key(|&(name, count)| (Reverse(count), name != key(name), name.len()));

    // A name that was typed box by box gives way to a declared or a commoner spelling of it.
    let mut spellings: HashMap<_, _> = classes.iter().map(|class| (key(&class.name), class.name.clone())).collect();
    let first_typed = classes.len();
    let mut renamed = HashMap::new();
    for (name, _) in typed {
        let usual = spellings.entry(key(name)).or_insert_with(|| name.into());
        if usual == name {
            classes.push(Class { id: Id::Null, name: name.into() });
        } else {
            annotations.warnings.push(format!("read the class {} as {}", quote(name), quote(usual)));
            renamed.insert(name.to_owned(), usual.clone());
        }
    }
    if classes.len() > MAX_CLASSES {
        return Err(format!("{} classes is past the limit of {MAX_CLASSES}", classes.len()));
    }
    for shape in annotations.entries.iter_mut().flat_map(|entry| &mut entry.shapes) {
        shape.class = renamed.get(shape.class.trim()).map_or(shape.class.trim(), String::as_str).into();
    }
    classes[first_typed..].sort_by(|a, b| a.name.cmp(&b.name));
    renumber(classes.iter_mut().map(|class| &mut class.id));
    Ok(classes)
}

/// The classes of a dataset, as placing its shapes needs them.
#[derive(Default)]
pub struct Catalogue {
    /// Each class's index, by its name.
    pub index: HashMap<String, usize>,
    /// The classes that have a box somewhere.
    pub boxed: BTreeSet<usize>,
    boxed_keys: HashSet<String>,
}

impl Catalogue {
    /// For the `classes` that [`gather`] made of `annotations`.
    pub fn new(classes: &[Class], annotations: &Annotations) -> Parsed<Self> {
        let index: HashMap<_, _> = classes.iter().enumerate().map(|(at, class)| (class.name.clone(), at)).collect();
        let boxes = || annotations.entries.iter().flat_map(|entry| &entry.shapes).filter(|shape| shape.edges.is_ok());
        let boxed: BTreeSet<_> = boxes().filter_map(|shape| index.get(&shape.class).copied()).collect();
        // A box with no class becomes an ignored box of each.
        check_boxes(boxes().filter(|shape| shape.class.is_empty()).count().saturating_mul(boxed.len()))?;
        let boxed_keys = boxed.iter().map(|&at| key(&classes[at].name)).collect();
        Ok(Self { index, boxed, boxed_keys })
    }

    /// Whether something called `name` may be an object of a class that has boxes.
    pub fn may_be_boxed(&self, name: &str) -> bool {
        name.is_empty() || self.boxed_keys.contains(&key(name))
    }
}

/// The place of `name` among `names`, or else of the only other spelling of it.
pub fn same_class(names: &[String], name: &str) -> Option<usize> {
    let wanted = key(&compose(name.trim()));
    let mut alike = (0..names.len()).filter(|&place| key(&compose(names[place].trim())) == wanted);
    names.iter().position(|own| own == name).or_else(|| alike.next().filter(|_| alike.next().is_none()))
}

/// What the spellings of one class share.
pub fn key(name: &str) -> String {
    if name.chars().filter(|letter| letter.is_alphabetic()).count() < LETTERS_OF_A_WORD {
        return name.into();
    }
    let words = fold(name.nfkc().collect::<String>().trim_end_matches('.'));
    let words = words.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}
