//! Gradient boosting of shallow trees over feature windows, with histogram split search.

pub(crate) mod booster;
pub(crate) mod examples;
mod grower;
pub(crate) mod histogram;
pub(crate) mod losses;
mod windows;
