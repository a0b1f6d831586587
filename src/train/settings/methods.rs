//! The methods that settings choose between. Equation numbers are those of Gall, Razavi and Van Gool.

use serde::{Deserialize, Serialize};

macro_rules! methods {
    ($($(#[$about:meta])* $name:ident { $($(#[$own:meta])* $variant:ident,)+ })+) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name { $($(#[$own])* $variant,)+ }
    )+};
}

methods! {
    /// Whether training uses something.
    Choice {
        /// Where the data shows that it fits.
        Auto,
        /// Whatever the data shows.
        Always,
        /// Not at all.
        Never,
    }
    /// What of a box the `unit` setting gives.
    Measure {
        /// The root of its area.
        Area,
        /// Its longer side.
        Longer,
    }
    /// What shares a Hough plane.
    Planes {
        /// Boxes of like shape, whatever their class.
        Shape,
        /// Boxes of one class.
        Class,
        /// All boxes.
        One,
    }
    /// What a node of the forest measures.
    SplitKind {
        /// One value.
        Pixel,
        /// Equation 12.
        Pair,
        /// Equation 13.
        Boxes,
        /// Equation 14.
        Sum,
        /// Likeness to a training patch's dominant orientations.
        Template,
    }
    /// What a node's split is chosen for.
    Objective {
        /// Equation 15.
        Entropy,
        /// The [`Regression`] objective.
        Offsets,
        /// Either, at random.
        Random,
        /// Each in turn, by layer.
        Alternate,
        /// Both: equations 18 and 19.
        Weighted,
    }
    /// How the spread of offsets is measured.
    Regression {
        /// Equation 17.
        Variance,
        /// Equation 16.
        Gaussian,
    }
    /// What gets as much weight as the background.
    Balance {
        /// All objects together.
        Objects,
        /// Each class: equation 6.
        Classes,
    }
    /// What a leaf keeps of its offsets.
    Leaves {
        /// A vote for each main mode.
        Modes,
        /// A vote for each offset: equation 23.
        Parzen,
        /// A mixture of Gaussians.
        Mixture,
        /// One Gaussian.
        Gaussian,
    }
    /// Which classes a leaf votes for.
    ClassThreshold {
        /// All that reach it.
        None,
        /// Those likelier than 1/C.
        Uniform,
        /// Those whose every group in the taxonomy is likelier than chance, too.
        Taxonomy,
    }
    /// How the probabilities of trees and patches add up.
    Combine {
        /// Equations 10 and 11.
        Average,
        /// As a product.
        Multiply,
    }
}
