//! Training on drawn scenes, and what the models then find.

mod command;
mod defaults;
mod limits;
mod support;
mod update;
mod variants;
