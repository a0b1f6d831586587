//! Training on drawn scenes, and what the models then find.

mod command;
mod defaults;
mod support;
mod update;
mod variants;
