//! What outputs mean: the class that they give, its probability, and each loss.
//!
//! Each function works on vector `at` of the output planes.

use super::rows::{Block, DEPTH, Plane};
use crate::simd::*;

/// No probability falls below exp(−this), so products of them stay normal numbers.
const LOGIT_RANGE: f32 = 40.0;

/// The largest output and its class. The first wins a tie.
#[inline(always)]
pub fn winner<S: Simd>(simd: S, outputs: &[Plane], at: usize) -> (Floats<S>, Floats<S>) {
    let mut largest = outputs[0][at].load(simd);
    let (mut winner, mut class) = (splat(simd, 0.0), splat(simd, 0.0));
    for plane in &outputs[1..] {
        let output = plane[at].load(simd);
        class += 1.0;
        winner = output.simd_gt(largest).select(class, winner);
        largest = largest.max(output);
    }
    (largest, winner)
}

/// Which rows get their own class.
#[inline(always)]
pub fn hits<S: Simd>(simd: S, outputs: &[Plane], labels: &Plane, at: usize) -> mask32x16<S> {
    winner(simd, outputs, at).1.simd_eq(labels[at].load(simd))
}

/// The one-hot target of `class`.
#[inline(always)]
pub fn target<S: Simd>(labels: Floats<S>, class: usize) -> Floats<S> {
    labels.simd_eq(class as f32).select(splat(labels.simd, 1.0), splat(labels.simd, 0.0))
}

/// The weight of a block's misclassified rows.
#[inline(always)]
pub fn missed_weight<S: Simd>(simd: S, outputs: &[Plane], block: Block) -> f32 {
    let mut missed = splat(simd, 0.0);
    for at in 0..DEPTH {
        let hits = hits(simd, outputs, block.labels, at);
        missed += hits.select(splat(simd, 0.0), block.weights[at].load(simd));
    }
    missed.reduce_sum()
}

/// A block's weighted sum of squared errors against one-hot targets.
#[inline(always)]
pub fn squared_error<S: Simd>(simd: S, outputs: &[Plane], block: Block) -> f32 {
    let mut total = splat(simd, 0.0);
    for at in 0..DEPTH {
        let mut squares = splat(simd, 0.0);
        for (class, plane) in outputs.iter().enumerate() {
            let error = plane[at].load(simd) - target(block.labels[at].load(simd), class);
            squares = error.fma(error, squares);
        }
        total = squares.fma(block.weights[at].load(simd), total);
    }
    total.reduce_sum()
}

/// Writes exp((output − largest) / temperature) to `odds`, and returns the largest output and the
/// sum of the odds.
#[inline(always)]
pub fn softmax_odds<S: Simd>(
    simd: S,
    outputs: &[Plane],
    temperature: f32,
    at: usize,
    odds: &mut [Plane],
) -> (Floats<S>, Floats<S>) {
    let largest = winner(simd, outputs, at).0;
    let mut total = splat(simd, 0.0);
    for (output, odds) in outputs.iter().zip(odds) {
        let gap = (largest - output[at].load(simd)) * temperature.recip();
        let [value] = math::exp_times([gap.min(LOGIT_RANGE)], -1.0);
        odds[at].store(value);
        total += value;
    }
    (largest, total)
}

/// A smooth loss of logits against target probabilities t: the sum of two, with these weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    /// −Σ t · ln p
    pub cross_entropy: f32,
    /// Σ (p − t)². It is bounded, so a network too small for every row gives some up and gets more
    /// of the rest right.
    pub brier: f32,
}

/// What a block's outputs should say: its labels, unless there is a plane for each class.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    pub block: Block<'a>,
    pub soft: Option<&'a [Plane]>,
}

impl Targets<'_> {
    #[inline(always)]
    fn of<S: Simd>(self, simd: S, class: usize, at: usize) -> Floats<S> {
        match self.soft {
            Some(soft) => soft[class][at].load(simd),
            None => target(self.block.labels[at].load(simd), class),
        }
    }
}

impl Loss {
    pub const CROSS_ENTROPY: Self = Self { cross_entropy: 1.0, brier: 0.0 };
    pub const BRIER: Self = Self { cross_entropy: 0.0, brier: 1.0 };

    /// A block's weighted loss. `slopes` gets each row's unweighted slope in each output.
    #[inline(always)]
    pub fn on_block<S: Simd>(
        self,
        simd: S,
        outputs: &[Plane],
        targets: Targets,
        slopes: &mut [Plane],
    ) -> f32 {
        let mut total = splat(simd, 0.0);
        for at in 0..DEPTH {
            let (largest, odds) = softmax_odds(simd, outputs, 1.0, at, slopes);
            let share = splat(simd, 1.0) / odds;
            let mut surprise = math::ln(odds);
            let (mut squares, mut mean_miss) = (splat(simd, 0.0), splat(simd, 0.0));
            for (class, (output, odds)) in outputs.iter().zip(slopes.iter()).enumerate() {
                let (belief, target) = (odds[at].load(simd) * share, targets.of(simd, class, at));
                let miss = belief - target;
                surprise = target.fma(largest - output[at].load(simd), surprise);
                (squares, mean_miss) = (miss.fma(miss, squares), belief.fma(miss, mean_miss));
            }
            for (class, slope) in slopes.iter_mut().enumerate() {
                let belief = slope[at].load(simd) * share;
                let miss = belief - targets.of(simd, class, at);
                let pull = belief * (2.0 * self.brier);
                slope[at].store(pull.fma(miss - mean_miss, miss * self.cross_entropy));
            }
            let loss = surprise.fma(self.cross_entropy, squares * self.brier);
            total = loss.fma(targets.block.weights[at].load(simd), total);
        }
        total.reduce_sum()
    }
}
