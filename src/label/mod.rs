//! The labelling page: a person boxes a few objects in the browser, and a model learns from them and proposes the rest.
//!
//! ```no_run
//! use houghforest::label::{Options, Server, Session};
//!
//! let session = Session::open("photos", &Options::default())?;
//! let server = Server::bind(session, 0)?;
//! println!("{}", server.address());
//! server.run()?;
//! # Ok::<(), houghforest::Error>(())
//! ```

// `source` finds the images and any labels. A `Session` holds those as a `project`, which `store` keeps on disk and
// `learn` trains on. `server` answers the page, whose files are in `page/`.

mod keyframes;
mod learn;
mod project;
mod server;
mod session;
mod source;
mod status;
mod store;

use std::path::PathBuf;

pub use self::server::Server;
pub use self::session::Session;

/// Options for [`Session::open`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The COCO file to save the labels in, instead of one in or beside the source.
    pub output: Option<PathBuf>,
    /// A model to start from, as [`Model::open`](crate::Model::open) takes it.
    pub model: Option<PathBuf>,
}
