//! Why a detector found what it found.
