//! Limited-memory BFGS with a diagonal preconditioner, for refining weights.

use crate::simd::*;

const MEMORY: usize = 8;
/// Armijo's constant: the share of the promised decrease that a step must deliver.
const ENOUGH_DECREASE: f64 = 1e-4;
/// No coordinate moves further in one step, which keeps a poor curvature estimate harmless.
const LONGEST_MOVE: f32 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub evaluations: usize,
    /// Stop after several steps in a row that each gain less than this.
    pub tolerance: f64,
}

/// A step, the change of the gradient over it, and their product.
struct Secant {
    step: Vec<f32>,
    change: Vec<f32>,
    curvature: f32,
}

/// Moves `point` downhill, and returns the value there.
///
/// `objective` writes the gradient and returns the value, or `None` to give up. `scales` estimates
/// the inverse of the Hessian's diagonal.
pub fn minimise(
    level: Level,
    point: &mut Vec<f32>,
    scales: &[f32],
    limits: Limits,
    mut objective: impl FnMut(&[f32], &mut [f32]) -> Option<f64>,
) -> f64 {
    let n = point.len();
    let [mut gradient, mut direction, mut trial, mut trial_gradient] =
        [(); 4].map(|()| vec![0.0; n]);
    let Some(mut value) = objective(point, &mut gradient) else { return f64::INFINITY };
    let mut secants: Vec<Secant> = Vec::with_capacity(MEMORY);
    let (mut evaluations, mut idle_steps) = (1, 0);
    while idle_steps < 3 {
        let (slope, longest) =
            vectorized!(level, simd => descent(simd, &secants, scales, &gradient, &mut direction));
        if !(slope.is_finite() && slope < 0.0) {
            break;
        }
        let mut length = (LONGEST_MOVE / longest).min(1.0);
        let trial_value = loop {
            if evaluations >= limits.evaluations {
                return value;
            }
            evaluations += 1;
            for ((trial, start), direction) in trial.iter_mut().zip(&*point).zip(&direction) {
                *trial = start + length * direction;
            }
            let Some(reached) = objective(&trial, &mut trial_gradient) else { return value };
            let promised = f64::from(slope * length);
            if reached <= value + ENOUGH_DECREASE * promised {
                break reached;
            } else if -promised < 0.1 * limits.tolerance {
                return value;
            }
            // The lowest point of the parabola through what is known, within reason.
            let share = -0.5 * promised / (reached - value - promised);
            length *= if share > 0.1 { share.min(0.5) as f32 } else { 0.1 };
        };
        idle_steps = if value - trial_value < limits.tolerance { idle_steps + 1 } else { 0 };
        value = trial_value;
        std::mem::swap(point, &mut trial);
        std::mem::swap(&mut gradient, &mut trial_gradient);
        vectorized!(level, simd => {
            remember(simd, &mut secants, [point, &trial], [&gradient, &trial_gradient])
        });
    }
    value
}

#[inline(always)]
fn remember<S: Simd>(
    simd: S,
    secants: &mut Vec<Secant>,
    points: [&[f32]; 2],
    gradients: [&[f32]; 2],
) {
    let mut secant = match secants.len() {
        MEMORY => secants.remove(0),
        _ => Secant { step: Vec::new(), change: Vec::new(), curvature: 0.0 },
    };
    for (difference, [now, before]) in [(&mut secant.step, points), (&mut secant.change, gradients)]
    {
        difference.clear();
        difference.extend_from_slice(now);
        add_times(difference, -1.0, before);
    }
    secant.curvature = dot(simd, &secant.step, &secant.change);
    if secant.curvature > 1e-12 {
        secants.push(secant);
    }
}

/// The two-loop recursion. Returns the slope along `direction`, and its longest coordinate.
#[inline(always)]
fn descent<S: Simd>(
    simd: S,
    secants: &[Secant],
    scales: &[f32],
    gradient: &[f32],
    direction: &mut [f32],
) -> (f32, f32) {
    let mut factor = 0.5;
    if let Some(latest) = secants.last() {
        for ((scaled, change), scale) in direction.iter_mut().zip(&latest.change).zip(scales) {
            *scaled = change * scale;
        }
        factor = latest.curvature / dot(simd, direction, &latest.change);
    }
    direction.fill(0.0);
    add_times(direction, -1.0, gradient);
    let mut shares = [0.0; MEMORY];
    for (secant, share) in secants.iter().zip(&mut shares).rev() {
        *share = dot(simd, &secant.step, direction) / secant.curvature;
        add_times(direction, -*share, &secant.change);
    }
    for (value, scale) in direction.iter_mut().zip(scales) {
        *value *= factor * scale;
    }
    for (secant, share) in secants.iter().zip(shares) {
        let returned = dot(simd, &secant.change, direction) / secant.curvature;
        add_times(direction, share - returned, &secant.step);
    }
    // Magnitudes order like their bits, and a maximum of integers runs on vectors.
    let mut longest = 0;
    for value in &*direction {
        longest = value.abs().to_bits().max(longest);
    }
    (dot(simd, gradient, direction), f32::from_bits(longest))
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sums += Floats::load_array_ref(simd, a) * Floats::load_array_ref(simd, b);
    }
    let mut rest = 0.0;
    for (a, b) in a_rest.iter().zip(b_rest) {
        rest += a * b;
    }
    sums.reduce_sum() + rest
}

#[inline(always)]
fn add_times(sum: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
