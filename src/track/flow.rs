//! Guessing a new object's velocity from its neighbours'.

use super::object::Object;
use super::plane::{Point, between, length};

/// The neighbours that are asked: the fewest of which two can outvote one that lies still beside a belt.
const NEIGHBOURS: usize = 3;

#[derive(Clone, Copy)]
struct Sample {
    place: Point,
    velocity: Point,
}

/// Gives each object that was first seen in this frame the medoid of the nearest confirmed objects' velocities.
pub(super) fn guess_velocities(objects: &mut [Object]) {
    let confirmed = objects.iter().filter(|object| object.id.is_some());
    let mut flow =
        Vec::from_iter(confirmed.map(|it| Sample { place: it.motion.centre(), velocity: it.motion.velocity() }));
    for object in objects.iter_mut().filter(|object| !object.has_velocity() && object.misses == 0) {
        let place = object.motion.centre();
        let mut nearest = Vec::new();
        for rank in 0..flow.len().min(NEIGHBOURS) {
            let distance = |index: &usize| length(between(place, flow[*index].place));
            let next = (rank..flow.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(rank);
            flow.swap(rank, next);
            nearest.push(flow[rank].velocity);
        }
        let spread = |own: &Point| nearest.iter().map(|&other| length(between(*own, other))).sum::<f32>();
        if let Some(&velocity) = nearest.iter().min_by(|a, b| spread(a).total_cmp(&spread(b))) {
            object.motion.shift([0.0; 2], velocity);
        }
    }
}
