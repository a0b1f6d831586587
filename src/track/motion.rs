//! Where a box will be: an interacting multiple model (IMM) filter of its centre.
//!
//! One model holds a steady course, which carries a walker through an occlusion. The other is agile, and follows a
//! head or a bouncing ball. Each object weighs them by how well they have foretold it.
//!
//! Lengths are in sizes of the box, a size being the side of a square of its area, and times are in seconds. So
//! nothing depends on the resolution or the frame rate.

use std::array;

use super::kalman::Kalman;
use super::plane::{Point, between, length, moved};
use super::sides::Sides;
use crate::Rect;

/// The standard deviation of a detector's centre, in sizes.
const CENTRE_NOISE: f32 = 0.075;
/// How far the velocity wanders in a second under each model, in sizes a second.
const STEADY: f32 = 0.12;
const AGILE: f32 = 6.0;
/// How often an object turns agile, and steady again, in a second.
const TURNS_AGILE: f32 = 0.03;
const TURNS_STEADY: f32 = 0.7;
/// The probability that a new object is agile.
const FIRST_AGILITY: f32 = 0.1;
/// The standard deviation of a new object's velocity about the guess, in sizes a second: a brisk walk.
const FIRST_SPEED: f32 = 1.0;
/// The standard deviation of a sudden change of velocity, as a share of the speed: it takes in a stop or a bounce.
const SWERVE: f32 = 1.0;
/// That of the jump that goes with it, in sizes, which takes in a jolt of the camera.
const JUMP: f32 = 0.35;
/// The probability that an object is agile, after that.
const SWERVE_AGILITY: f32 = 0.5;

/// What is believed of one box.
#[derive(Clone, Copy, Debug)]
pub(super) struct Motion {
    /// Each model's x and y.
    steady: [Kalman; 2],
    agile: [Kalman; 2],
    /// The probability of the agile model.
    agility: f32,
    sides: Sides,
}

impl Motion {
    /// A box seen once, and taken to be at rest.
    pub fn new(rect: Rect) -> Self {
        let [noise, speed] = [CENTRE_NOISE, FIRST_SPEED].map(|sizes| (sizes * rect.size()).powi(2));
        let axes = rect.centre().map(|position| Kalman::new(position, noise, speed));
        Self { steady: axes, agile: axes, agility: FIRST_AGILITY, sides: Sides::new(rect) }
    }

    /// The two models as one.
    fn mixed(&self, agility: f32) -> [Kalman; 2] {
        array::from_fn(|axis| self.steady[axis].mixed(&self.agile[axis], agility))
    }

    pub fn centre(&self) -> Point {
        self.mixed(self.agility).map(|axis| axis.position)
    }

    /// In pixels a second.
    pub fn velocity(&self) -> Point {
        self.mixed(self.agility).map(|axis| axis.velocity)
    }

    pub fn sides(&self) -> [f32; 2] {
        self.sides.lengths
    }

    pub fn rect(&self) -> Rect {
        let [w, h] = self.sides();
        let [x, y] = moved(self.centre(), [w, h], -0.5);
        Rect::new(x, y, w, h)
    }

    /// Moves on by `elapsed` seconds.
    pub fn predict(&mut self, elapsed: f32) {
        let [to_agile, to_steady] = [TURNS_AGILE, TURNS_STEADY].map(|rate| (rate * elapsed).min(0.5));
        let stays_agile = self.agility * (1.0 - to_steady);
        let agility = stays_agile + (1.0 - self.agility) * to_agile;
        [self.steady, self.agile] =
            [self.mixed(self.agility * to_steady / (1.0 - agility)), self.mixed(stays_agile / agility)];
        self.agility = agility;
        let area = self.sides.area();
        for (axes, acceleration) in [(&mut self.steady, STEADY), (&mut self.agile, AGILE)] {
            for axis in axes {
                axis.predict(elapsed, acceleration.powi(2) * area);
            }
        }
        self.sides.predict(elapsed);
    }

    /// The same, allowing that it turned or stopped `elapsed` seconds ago.
    pub fn swerved(mut self, elapsed: f32) -> Self {
        let variance = (SWERVE * length(self.velocity())).powi(2) + (JUMP / elapsed).powi(2) * self.sides.area();
        for axis in &mut self.agile {
            axis.jolt(elapsed, variance);
        }
        self.agility = SWERVE_AGILITY;
        self
    }

    /// Adds pixels to its position, and pixels a second to its velocity.
    pub fn shift(&mut self, distance: Point, velocity: Point) {
        for axes in [&mut self.steady, &mut self.agile] {
            for (index, axis) in axes.iter_mut().enumerate() {
                axis.position += distance[index];
                axis.velocity += velocity[index];
            }
        }
    }

    /// Takes in a sighting.
    pub fn correct(&mut self, seen: Rect) {
        let [steady, agile] = self.expectation().models.map(|model| model.cost(seen.centre()));
        self.agility = 1.0 / (1.0 + (agile - steady).exp());
        // A box of the wrong shape, as around two objects or half of one, is seldom in the right place.
        let noise = (1.0 + self.sides.misfit(&seen)) * CENTRE_NOISE.powi(2) * self.sides.area();
        for axes in [&mut self.steady, &mut self.agile] {
            for (axis, measured) in axes.iter_mut().zip(seen.centre()) {
                axis.correct(measured, noise);
            }
        }
        self.sides.correct(seen);
    }

    /// Where it should be detected.
    pub fn expectation(&self) -> Expectation {
        let noise = CENTRE_NOISE.powi(2) * self.sides.area();
        let forecast = |axes: [Kalman; 2], probability: f32| {
            let variance = (axes[0].position_variance + axes[1].position_variance) / 2.0 + noise;
            let least_cost = (variance / noise / probability).ln();
            Forecast { centre: axes.map(|axis| axis.position), variance, least_cost }
        };
        Expectation {
            models: [forecast(self.steady, 1.0 - self.agility), forecast(self.agile, self.agility)],
            sides: self.sides,
        }
    }
}

/// Where one model puts the next detection's centre.
#[derive(Clone, Copy, Debug)]
pub(super) struct Forecast {
    pub centre: Point,
    /// Along either axis.
    pub variance: f32,
    /// The cost of a perfect fit. It rises while an object is not seen, so that one that was just seen comes first.
    least_cost: f32,
}

impl Forecast {
    fn cost(&self, centre: Point) -> f32 {
        self.least_cost + length(between(self.centre, centre)).powi(2) / self.variance / 2.0
    }

    /// How far away a centre may be at this cost.
    fn reach(&self, cost: f32) -> f32 {
        (2.0 * self.variance * (cost - self.least_cost).max(0.0)).sqrt()
    }
}

/// The distribution of an object's next detection.
#[derive(Clone, Copy, Debug)]
pub(super) struct Expectation {
    models: [Forecast; 2],
    pub sides: Sides,
}

impl Expectation {
    /// The forecast that a perfect fit costs least under.
    pub fn likeliest(&self) -> Forecast {
        self.models[usize::from(self.models[1].least_cost < self.models[0].least_cost)]
    }

    /// The negative log-likelihood of a box. It is 0 for a certain and perfect fit.
    pub fn cost(&self, rect: &Rect) -> f32 {
        let [steady, agile] = self.models.map(|model| model.cost(rect.centre()));
        steady.min(agile) + self.sides.misfit(rect) / 2.0
    }

    /// How far from the likeliest centre a box may be at this cost.
    pub fn reach(&self, cost: f32) -> f32 {
        let centre = self.likeliest().centre;
        let [steady, agile] = self.models.map(|model| length(between(centre, model.centre)) + model.reach(cost));
        steady.max(agile)
    }
}
