//! Random streams that belong to a place in the search, never to a thread.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

pub type Random = Xoshiro256PlusPlus;

/// The streams of one generation.
#[derive(Clone, Copy)]
pub struct Streams(u64);

impl Streams {
    pub fn new(seed: u64, generation: u64) -> Self {
        let mix = |value| SplitMix64::seed_from_u64(value).next_u64();
        Self(mix(mix(seed) ^ generation))
    }

    /// The streams for what is drawn once, before the first generation.
    pub fn for_setup(seed: u64) -> Self {
        Self::new(seed, u64::MAX)
    }

    #[inline(always)]
    pub fn slot(self, slot: usize) -> Random {
        Random::seed_from_u64(self.0 ^ slot as u64)
    }
}

/// The place of a score when the lowest is best: anything that is not finite ranks last.
pub fn finite_or_last(score: f64) -> f64 {
    if score.is_finite() { score } else { f64::INFINITY }
}
