//! Following objects from frame to frame, and counting those that cross a line or visit a zone.
//!
//! Give a [`Tracker`] each frame's detections, and give the [`Tracks`] that it returns to each [`Line`] and [`Zone`].
//!
//! ```
//! use houghforest::track::{Direction, Line, Tracker};
//! use houghforest::{Detection, Rect};
//!
//! let mut tracker = Tracker::new(0.5);
//! let mut door = Line::new([320.0, 0.0], [320.0, 480.0])?;
//! for frame in 0..50 {
//!     let rect = Rect::new(100.0 + 8.0 * frame as f32, 200.0, 60.0, 150.0);
//!     let tracks = tracker.update(&[Detection { score: 0.9, rect, ..Detection::default() }], frame as f64 / 25.0);
//!     for crossing in door.update(&tracks) {
//!         println!("{} went {} at {:.2} s", crossing.id, crossing.direction.name(), crossing.time);
//!     }
//! }
//! assert_eq!(door.count(0, Direction::Right), 1);
//! # Ok::<(), houghforest::Error>(())
//! ```

mod assignment;
mod association;
mod edge;
mod flow;
mod kalman;
mod line;
mod motion;
mod neighbours;
mod object;
mod path;
mod plane;
mod shift;
mod sides;
mod thresholds;
mod tracker;
mod zone;

pub use line::{Crossing, Direction, Line};
pub use tracker::{Track, Tracker, Tracks};
pub use zone::{Visit, Zone, ZoneEvent};
