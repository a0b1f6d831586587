//! A Kalman filter of one coordinate that moves at constant velocity.

/// A normal distribution of a position and a velocity, in pixels and seconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kalman {
    pub position: f32,
    pub velocity: f32,
    pub position_variance: f32,
    covariance: f32,
    velocity_variance: f32,
}

impl Kalman {
    pub fn new(position: f32, position_variance: f32, velocity_variance: f32) -> Self {
        Self { position, velocity: 0.0, position_variance, covariance: 0.0, velocity_variance }
    }

    /// Moves on by `elapsed` seconds. `wander` is the variance that the velocity gains in a second.
    pub fn predict(&mut self, elapsed: f32, wander: f32) {
        self.position += self.velocity * elapsed;
        self.position_variance +=
            elapsed * (2.0 * self.covariance + elapsed * (self.velocity_variance + elapsed * wander / 3.0));
        self.covariance += elapsed * (self.velocity_variance + elapsed * wander / 2.0);
        self.velocity_variance += elapsed * wander;
    }

    /// Allows that the velocity changed `elapsed` seconds ago, by an amount of this variance.
    pub fn jolt(&mut self, elapsed: f32, variance: f32) {
        self.position_variance += variance * elapsed * elapsed;
        self.covariance += variance * elapsed;
        self.velocity_variance += variance;
    }

    /// Takes in a measured position, whose variance is `noise`.
    pub fn correct(&mut self, measured: f32, noise: f32) {
        let innovation = measured - self.position;
        let total = self.position_variance + noise;
        self.position += innovation * self.position_variance / total;
        self.velocity += innovation * self.covariance / total;
        self.velocity_variance = (self.velocity_variance - self.covariance * self.covariance / total).max(0.0);
        self.covariance *= noise / total;
        self.position_variance *= noise / total;
    }

    /// The normal distribution with the moments of a mixture in which `other` has this share.
    pub fn mixed(&self, other: &Self, share: f32) -> Self {
        let blend = |own: f32, others: f32| own + share * (others - own);
        let apart = other.position - self.position;
        let faster = other.velocity - self.velocity;
        let spread = share * (1.0 - share);
        Self {
            position: blend(self.position, other.position),
            velocity: blend(self.velocity, other.velocity),
            position_variance: blend(self.position_variance, other.position_variance) + spread * apart * apart,
            covariance: blend(self.covariance, other.covariance) + spread * apart * faster,
            velocity_variance: blend(self.velocity_variance, other.velocity_variance) + spread * faster * faster,
        }
    }
}
