//! The tracker, lines and zones, on made-up detections.

mod belts;
mod counting;
mod support;
mod tracker;
