//! Adam (Kingma and Ba, 2015) with a rate that falls to zero, for refining on batches of rows.

use crate::simd::Level;

/// β₁
const GRADIENT_MEMORY: f32 = 0.9;
/// β₂
const SQUARE_MEMORY: f32 = 0.99;
/// Keeps the running means of an idle coordinate from decaying into subnormal numbers.
const WHISPER: f32 = 1e-12;

/// Takes `n_steps` steps downhill. `slope` is given the step's number and the point; it writes an
/// estimate of the gradient, and returns whether to go on.
pub fn descend(
    level: Level,
    point: &mut [f32],
    n_steps: usize,
    first_rate: f32,
    mut slope: impl FnMut(usize, &[f32], &mut [f32]) -> bool,
) {
    let [mut gradient, mut means, mut squares] = [(); 3].map(|()| vec![0.0_f32; point.len()]);
    let mut unfilled = 1.0;
    for step in 0..n_steps {
        if !slope(step, point, &mut gradient) {
            return;
        }
        unfilled *= SQUARE_MEMORY;
        let rate = first_rate * (1.0 - step as f32 / n_steps as f32) * (1.0 - unfilled).sqrt();
        vectorized!(level, _simd => update(point, &gradient, &mut means, &mut squares, rate));
    }
}

/// As arguments, the slices are known not to overlap, which lets the compiler use vectors.
#[inline(always)]
fn update(point: &mut [f32], gradient: &[f32], means: &mut [f32], squares: &mut [f32], rate: f32) {
    let moments = means.iter_mut().zip(squares);
    for ((value, &slope), (mean, square)) in point.iter_mut().zip(gradient).zip(moments) {
        let moves = slope != 0.0;
        let slope = if moves { slope } else { WHISPER };
        *mean += (1.0 - GRADIENT_MEMORY) * (slope - *mean);
        *square += (1.0 - SQUARE_MEMORY) * (slope * slope - *square);
        *value -= if moves { rate * *mean / (square.sqrt() + 1e-6) } else { 0.0 };
    }
}
