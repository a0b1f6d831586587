//! Training on drawn scenes, and what the models then find.

mod background;
mod calibration;
mod classes;
mod command;
mod defaults;
mod evaluation;
mod limits;
mod oriented;
mod partial;
mod settings;
mod support;
mod template;
mod update;
mod variants;
