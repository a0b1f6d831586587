//! Linear templates over a feature window. They see the whole window at once, which small trees cannot.

use serde::{Deserialize, Serialize};

use crate::features::CHANNELS;
use crate::features::window::{CELLS, Window};

/// Values in a window.
pub(crate) const LENGTH: usize = CELLS * CHANNELS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Template {
    /// One for each value of the window.
    pub weights: Vec<i8>,
    pub scale: f32,
    pub bias: f32,
}

impl Template {
    #[inline(always)]
    pub fn apply(&self, window: &Window) -> f32 {
        let products = window
            .as_flattened()
            .iter()
            .zip(&self.weights)
            .map(|(&value, &weight)| i32::from(value).wrapping_mul(weight.into()));
        products.fold(0, i32::wrapping_add) as f32 * self.scale + self.bias
    }
}
