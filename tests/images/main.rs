//! Reading images as people have them.

mod files;
mod foreign;
mod tiffs;
