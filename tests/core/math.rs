use tinyevo::network::Transfer;
use tinyevo::simd::*;
use tinyevo::vectorized;

use crate::{plain, samples};

const BOUNDED: [Transfer; 4] =
    [Transfer::Logistic, Transfer::Tanh, Transfer::Gaussian, Transfer::Step];

/// Every `stride`th float of either sign but NaN, and the extremes.
fn floats(stride: usize) -> impl Iterator<Item = f32> {
    let magnitudes = (0..f32::INFINITY.to_bits()).step_by(stride).map(f32::from_bits);
    magnitudes.chain([f32::MAX, f32::INFINITY]).flat_map(|value| [value, -value])
}

fn for_each_value(
    level: Level,
    transfer: Transfer,
    stride: usize,
    mut check: impl FnMut(f32, f32),
) {
    let mut floats = floats(stride).peekable();
    while floats.peek().is_some() {
        let sums = Line(std::array::from_fn(|_| floats.next().unwrap_or(0.0)));
        let mut values = [Line::default()];
        vectorized!(level, simd => transfer.apply([sums.load(simd)], &mut values));
        sums.0.into_iter().zip(values[0].0).for_each(|(h, value)| check(h, value));
    }
}

/// `TINYEVO_FLOAT_STRIDE=1` tries every float, which takes some minutes.
fn stride() -> usize {
    std::env::var("TINYEVO_FLOAT_STRIDE").map_or(1021, |stride| stride.parse().unwrap())
}

#[test]
fn bounded_functions_are_within_a_millionth() {
    for transfer in BOUNDED {
        let mut worst = 0.0_f64;
        for_each_value(Level::new(), transfer, stride(), |h, value| {
            let error = (f64::from(value) - plain::transfer(transfer, h.into())).abs();
            assert!(error <= 1e-6, "{transfer:?}({h:e}) gave {value:e}");
            worst = worst.max(error);
        });
        println!("{transfer:?} errs by at most {worst:.1e}");
    }
}

#[test]
fn sine_is_accurate_near_zero_and_bounded_beyond() {
    let mut worst = 0.0_f64;
    for_each_value(Level::new(), Transfer::Sine, stride(), |h, value| {
        assert!(h.is_infinite() || value.abs() <= 1.0, "sin({h:e}) gave {value:e}");
        if h.abs() <= 1000.0 {
            worst = worst.max((f64::from(value) - f64::from(h).sin()).abs());
        }
    });
    println!("Sine errs by at most {worst:.1e}");
    assert!(worst <= 1e-6);
}

#[test]
fn logarithm_is_accurate() {
    for value in floats(10_007).filter(|value| value.is_normal() && *value > 0.0) {
        let found = vectorized!(Level::new(), simd => math::ln(splat(simd, value))[0]);
        let exact = f64::from(value).ln();
        assert!((f64::from(found) - exact).abs() <= 2e-7 * exact.abs().max(1.0), "ln({value:e})");
    }
}

#[test]
fn every_vector_width_gives_the_same_bits() {
    for transfer in BOUNDED.into_iter().chain([Transfer::Sine, Transfer::Linear, Transfer::Relu]) {
        let bits = |level| {
            let mut bits = Vec::new();
            for_each_value(level, transfer, 50_021, |h, value| {
                bits.extend(h.is_finite().then_some(value.to_bits()));
            });
            bits
        };
        let widest = bits(Level::new());
        assert!(samples::levels().all(|level| bits(level) == widest), "{transfer:?}");
    }
}
