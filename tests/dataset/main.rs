//! Reading labels: each format, each layout, the limits and the `dataset` command.

#[cfg(feature = "cli")]
mod command;
mod faults;
mod formats;
mod layouts;
mod properties;
mod shapes;
mod support;
mod writers;
