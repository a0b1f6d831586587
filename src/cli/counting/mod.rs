//! What `detect` and `watch` share: tracks, lines and zones, from their flags to records, pictures and totals.

mod args;
mod counter;
mod findings;
mod totals;

pub use args::CountArgs;
pub use counter::Counter;
pub use findings::Findings;
