//! Which files make up a dataset: its label files, their images, and the splits that folders and lists give them.

pub mod archive;
pub mod config;
pub mod layout;
pub mod locate;
pub mod paths;
mod scope;
pub mod select;
pub mod split;
