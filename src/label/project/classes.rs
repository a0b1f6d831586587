//! The classes, each under a key that outlasts renaming, merging and undoing those.

use crate::dataset::pixels::highest;
use crate::dataset::text::{compose, quote};
use crate::dataset::{Class, class_key};
use crate::model::MAX_CLASSES;
use crate::{Error, Result};

/// A longer name is a slip, such as a pasted paragraph.
const LONGEST_NAME: usize = 200;

#[derive(Clone, Default)]
pub struct Classes {
    /// By key. One that was removed has no name, and keeps its id in case it comes back.
    all: Vec<Class>,
}

impl Classes {
    pub fn new(all: Vec<Class>) -> Self {
        Self { all }
    }

    /// Those that were not removed, with their keys.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Class)> {
        self.all.iter().enumerate().filter(|(_, class)| !class.name.is_empty())
    }

    pub fn name(&self, key: usize) -> Option<&str> {
        self.all.get(key).map(|class| class.name.as_str()).filter(|name| !name.is_empty())
    }

    pub fn check(&self, key: usize) -> Result<()> {
        self.name(key).map(drop).ok_or_else(|| Error::Invalid("that class has been merged or removed".into()))
    }

    /// The key of the class of this name, or else of another spelling of it.
    pub fn find(&self, name: &str) -> Option<usize> {
        let exact = self.iter().find(|(_, class)| class.name == name);
        let wanted = class_key(name);
        exact.or_else(|| self.iter().find(|(_, class)| class_key(&class.name) == wanted)).map(|(key, _)| key)
    }

    pub fn add(&mut self, name: &str) -> Result<usize> {
        if self.iter().count() >= MAX_CLASSES {
            return Err(Error::Invalid(format!("a model holds at most {MAX_CLASSES} classes")));
        }
        let key = self.all.len();
        let name = self.free_name(name, key)?;
        let id = highest(self.all.iter().map(|class| &class.id)).saturating_add(1);
        self.all.push(Class { id: id.into(), name });
        Ok(key)
    }

    /// Renames a class or brings it back, and returns the name that it had.
    pub fn rename(&mut self, key: usize, name: &str) -> Result<Option<String>> {
        let name = self.free_name(name, key)?;
        let class = self.all.get_mut(key).ok_or_else(|| Error::Invalid(format!("there is no class {key}")))?;
        Ok(Some(std::mem::replace(&mut class.name, name)).filter(|old| !old.is_empty()))
    }

    /// Returns the name that it had.
    pub fn remove(&mut self, key: usize) -> Result<String> {
        self.check(key)?;
        if self.iter().count() == 1 {
            return Err(Error::Invalid("the last class cannot be removed".into()));
        }
        Ok(std::mem::take(&mut self.all[key].name))
    }

    /// `name` as a reader of the saved file would get it, if the class with this key may have it.
    fn free_name(&self, name: &str, key: usize) -> Result<String> {
        let name = compose(name.trim()).replace('\u{a0}', " ");
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) {
            return Err(Error::Invalid(format!("a class needs a name of 1 to {LONGEST_NAME} characters")));
        } else if self.find(&name).is_some_and(|other| other != key) {
            return Err(Error::Invalid(format!("there is a class called {} already", quote(&name))));
        }
        Ok(name)
    }
}
