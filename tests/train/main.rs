//! Training on drawn scenes, and what the models then find.

mod background;
mod calibration;
mod classes;
mod command;
mod defaults;
mod evaluation;
mod limits;
mod settings;
mod support;
mod update;
mod variants;
