//! Exponential, logarithm and sine on vectors, and the functions built on them.
//!
//! Each function takes several vectors, and does every step for all of them before the next: their
//! chains of multiply-adds then overlap, where one at a time would wait on its own latency.
//! The coefficients are minimax fits; the tests hold each function to its error bound.

use std::f32::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

use super::*;

/// The logistic function's argument is held within ± this.
pub const SIGMOID_LIMIT: f32 = 30.0;
/// A bell falls no lower than exp(−this), which keeps subnormal numbers out of every sum. It
/// differs from [`SIGMOID_LIMIT`] so that rounding never decides between the two floors.
pub const BELL_LIMIT: f32 = 32.0;

/// Adding 1.5 · 2²³ rounds a float to an integer, and leaves that integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;

type Several<S, const N: usize> = [Floats<S>; N];

/// Horner's rule, highest power first.
#[inline(always)]
fn polynomial<S: Simd, const N: usize, const TERMS: usize>(
    xs: Several<S, N>,
    coefficients: [f32; TERMS],
) -> Several<S, N> {
    let mut sums = each!(x in xs => splat(x.simd, coefficients[0]));
    for &coefficient in &coefficients[1..] {
        sums = each!(sum in sums, x in xs => sum.fma(x, coefficient));
    }
    sums
}

/// exp(factor · x), for a product within ±87.
#[inline(always)]
#[expect(clippy::approx_constant, reason = "the fitted coefficient is only near ln 2")]
pub fn exp_times<S: Simd, const N: usize>(xs: Several<S, N>, factor: f32) -> Several<S, N> {
    let rounded = each!(x in xs => x.fma(factor * LOG2_E, ROUNDER));
    let fractions =
        each!(x in xs, whole in rounded => x.fma(factor * LOG2_E, splat(x.simd, ROUNDER) - whole));
    let powers =
        polynomial(fractions, [0.0013264742, 0.009671518, 0.055507336, 0.24022242, 0.693147, 1.0]);
    each!(power in powers, whole in rounded => Floats::from_bits(power.to_bits() + (whole.to_bits() << 23)))
}

/// The natural logarithm of a positive normal number.
#[inline(always)]
pub fn ln<S: Simd>(x: Floats<S>) -> Floats<S> {
    let exponent = (x.to_bits() - (2.0_f32 / 3.0).to_bits()).cast_signed() >> 23;
    let rest = Floats::from_bits(x.to_bits() - (exponent << 23).cast_unsigned()) - 1.0;
    let [series] = polynomial(
        [rest],
        [
            -0.16079862,
            0.17469311,
            -0.16266733,
            0.19726107,
            -0.250176,
            0.33341748,
            -0.49999753,
            0.99999934,
        ],
    );
    exponent.to_float::<Floats<S>>().fma(LN_2, series * rest)
}

#[inline(always)]
pub fn logistic<S: Simd, const N: usize>(xs: Several<S, N>) -> Several<S, N> {
    let odds = exp_times(each!(x in xs => x.clamp(-SIGMOID_LIMIT, SIGMOID_LIMIT)), -1.0);
    each!(odds in odds => splat(odds.simd, 1.0) / (odds + 1.0))
}

#[inline(always)]
pub fn tanh<S: Simd, const N: usize>(xs: Several<S, N>) -> Several<S, N> {
    let odds =
        exp_times(each!(x in xs => x.clamp(-SIGMOID_LIMIT / 2.0, SIGMOID_LIMIT / 2.0)), -2.0);
    each!(odds in odds => splat(odds.simd, 2.0) / (odds + 1.0) - 1.0)
}

/// exp(−square)
#[inline(always)]
pub fn bell<S: Simd, const N: usize>(squares: Several<S, N>) -> Several<S, N> {
    exp_times(each!(square in squares => square.min(BELL_LIMIT)), -1.0)
}

/// Accurate up to about ±10⁵, and within [−1, 1] for any finite number.
#[inline(always)]
pub fn sin<S: Simd, const N: usize>(xs: Several<S, N>) -> Several<S, N> {
    const REST_OF_PI: f32 = -8.742278e-8;
    let angles = each!(x in xs => {
        let rounded = x.fma(FRAC_1_PI, ROUNDER);
        let half_turns = rounded - ROUNDER;
        let angle = half_turns.fma(-REST_OF_PI, half_turns.fma(-PI, x));
        // An odd number of half turns flips the sign.
        Floats::from_bits(angle.to_bits() ^ (rounded.to_bits() << 31))
    });
    let squares = each!(angle in angles => angle * angle);
    let series = polynomial(squares, [2.5981165e-6, -0.00019805739, 0.008333005, -0.16666657]);
    each!(series in series, square in squares, angle in angles => (series * square).fma(angle, angle).clamp(-1.0, 1.0))
}
