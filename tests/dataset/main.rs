//! Reading labels: each format, each layout, the limits and the `dataset` command.

#[cfg(feature = "cli")]
mod command;
mod crops;
mod faults;
mod formats;
mod label_studio;
mod layouts;
mod memory;
mod output;
mod poses;
mod properties;
mod shapes;
mod splits;
mod support;
mod turned;
mod unfinished;
mod writers;
