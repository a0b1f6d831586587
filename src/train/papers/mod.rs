//! What only the papers' variants use. None of it runs under the default settings.

pub(crate) mod auxiliary;
pub(crate) mod class_threshold;
pub(crate) mod leaf_models;
mod objectives;
pub(crate) mod refill;
pub(crate) mod splits;
