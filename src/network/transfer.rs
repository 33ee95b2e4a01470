//! The transfer functions and their slopes.

use std::f32::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

use crate::simd::*;

/// Unbounded functions are held within ± this, so that no chain of them overflows.
pub const LINEAR_LIMIT: f32 = 1e15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transfer {
    Logistic,
    Tanh,
    Sine,
    Gaussian,
    Linear,
    Step,
    Relu,
}

impl Transfer {
    #[inline(always)]
    pub fn apply<S: Simd, const N: usize>(self, sums: [Floats<S>; N], lines: &mut [Line]) {
        let zero = splat(sums[0].simd, 0.0);
        let values = match self {
            Self::Logistic => math::logistic(sums),
            Self::Tanh => math::tanh(sums),
            Self::Sine => math::sin(sums),
            Self::Gaussian => math::bell(each!(h in sums => h * h)),
            Self::Linear => each!(h in sums => h.clamp(-LINEAR_LIMIT, LINEAR_LIMIT)),
            Self::Step => each!(h in sums => h.simd_ge(zero).select(zero + 1.0, zero)),
            Self::Relu => each!(h in sums => h.clamp(zero, LINEAR_LIMIT)),
        };
        store_all(values, lines);
    }

    /// The slope at the sum `h`, where the function has this `value`.
    #[inline(always)]
    pub fn slope<S: Simd>(self, h: Floats<S>, value: Floats<S>) -> Floats<S> {
        let (zero, one) = (splat(h.simd, 0.0), splat(h.simd, 1.0));
        match self {
            Self::Logistic => value * (one - value),
            Self::Tanh => (-value).fma(value, one),
            Self::Sine => math::sin([h + FRAC_PI_2])[0],
            Self::Gaussian => h * value * -2.0,
            Self::Linear => one,
            Self::Step => zero,
            Self::Relu => h.simd_gt(zero).select(one, zero),
        }
    }
}
