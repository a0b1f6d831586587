//! What a training run is asked for.

use super::layout::Layout;
use super::papers::auxiliary::Auxiliary;
use super::settings::Settings;
use crate::Dataset;

/// What every fit of one training run works from.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub dataset: &'a Dataset,
    pub layout: &'a Layout,
    pub settings: &'a Settings,
    pub auxiliary: &'a Auxiliary,
}
