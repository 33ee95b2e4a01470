//! A kernel machine for each class against the rest, as one voice in the committee.
//!
//! It is a support-vector machine with a squared hinge, solved by dual coordinate descent (Hsieh
//! and others, 2008). No kernel matrix is stored: a step adds its bump straight to the rows' scores.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::beliefs::Beliefs;
use crate::design::team::Team;
use crate::evolve::random::Random;
use crate::network::rows::{BLOCK, DEPTH, Plane, Rows, cell, planes};
use crate::simd::*;

const MOST_SWEEPS: usize = 12;
/// The multiply-adds allowed for learning. It learns from no more rows than it can sweep twice.
const MOST_WORK: usize = 12_000_000_000;
/// What a bump costs at one row, beside one multiply-add an input.
const BUMP_WORK: usize = 14;
/// A smaller change to a bump's height is not worth a pass over the rows.
const LEAST_STEP: f32 = 0.01;
/// Scores lie near 0 and 1. About this many times them are logits.
const BOLDNESS: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    /// Of the squared distance.
    Gaussian,
    /// Of the summed differences in rank. Like a forest, it does not mind skewed inputs.
    Ranks,
}

/// A kernel's shape at a width that suits the rows.
#[derive(Clone, Copy)]
struct Bump {
    kernel: Kernel,
    sharpness: f32,
}

impl Kernel {
    /// `known` must be in random order. There is no answer if the team is stopped.
    pub fn beliefs(
        self,
        known: &Rows,
        asked: &Rows,
        team: &Team,
        random: &mut Random,
    ) -> Option<Beliefs> {
        let most_rows = (MOST_WORK / 2 / (known.n_inputs() + BUMP_WORK)).isqrt();
        let known = &known.subset(&(0..known.n_rows().min(most_rows) as u32).collect::<Vec<_>>());
        let ranks = (self == Self::Ranks).then(|| in_ranks(known, asked));
        let (known, asked) = ranks.as_ref().map_or((known, asked), |[known, asked]| (known, asked));

        let centres: Vec<Vec<f32>> = (0..known.n_rows()).map(|row| known.point(row)).collect();
        let shares: Vec<f32> = known.class_shares().iter().map(|&share| share as f32).collect();
        let bump = self.bump(&centres, random);
        let heights = bump.heights(known, &centres, &shares, team, random);

        let mut logits = planes(shares.len());
        let beliefs = Beliefs::from_logits(team.level, asked, asked.n_rows(), |inputs, out| {
            if team.is_stopped() {
                return;
            }
            for (plane, &share) in logits.iter_mut().zip(&shares) {
                *plane = [Line([share; LANES]); DEPTH];
            }
            vectorized!(team.level, simd => {
                for (centre, heights) in centres.iter().zip(&heights) {
                    if !heights.is_empty() {
                        bump.add(simd, centre, heights, inputs, &mut logits);
                    }
                }
                for (out, line) in out.as_flattened_mut().iter_mut().zip(logits.as_flattened()) {
                    out.store(line.load(simd) * BOLDNESS);
                }
            });
        });
        (!team.is_stopped()).then_some(beliefs)
    }

    fn bump(self, centres: &[Vec<f32>], random: &mut Random) -> Bump {
        let distance = |_| {
            let [here, there] = [(); 2].map(|()| &centres[random.random_range(0..centres.len())]);
            let gaps = here.iter().zip(there).map(|(a, b)| (a - b).abs());
            gaps.map(|gap| if self == Self::Ranks { gap } else { gap * gap }).sum()
        };
        let mut distances: Vec<f32> = (0..500).map(distance).collect();
        let median = *distances.select_nth_unstable_by(250, f32::total_cmp).1;
        let fall = if self == Self::Ranks { 3.0 } else { 5.0 };
        Bump { kernel: self, sharpness: fall / median.max(1e-3) }
    }

    fn ridge(self) -> f32 {
        if self == Self::Ranks { 0.2 } else { 0.1 }
    }
}

impl Bump {
    /// For each row, its bump's height in the classes where it has one.
    fn heights(
        self,
        rows: &Rows,
        centres: &[Vec<f32>],
        shares: &[f32],
        team: &Team,
        random: &mut Random,
    ) -> Vec<Vec<(usize, f32)>> {
        let (n_rows, n_classes) = (rows.n_rows(), rows.n_classes());
        let mut scores = planes(rows.n_blocks() * n_classes);
        let mut heights = vec![0.0_f32; n_rows * n_classes];
        let (mut order, mut steps): (Vec<usize>, _) = ((0..n_rows).collect(), Vec::new());
        let mut work = 0;
        for _ in 0..MOST_SWEEPS {
            order.shuffle(random);
            for &row in &order {
                let ridge = self.kernel.ridge() / rows.weight(row);
                steps.clear();
                for (class, height) in
                    heights[row * n_classes..][..n_classes].iter_mut().enumerate()
                {
                    let is_own = class == rows.label(row);
                    let score = shares[class] + cell(&scores[row / BLOCK * n_classes + class], row);
                    let best = (*height + f32::from(is_own) - score) / (1.0 + ridge);
                    let best = if is_own { best.max(0.0) } else { best.min(0.0) };
                    if (best - *height).abs() > LEAST_STEP {
                        steps.push((class, best - std::mem::replace(height, best)));
                    }
                }
                if !steps.is_empty() && !team.is_stopped() {
                    work += n_rows * (rows.n_inputs() + BUMP_WORK + steps.len());
                    vectorized!(team.level, simd => for (block, scores) in scores.chunks_mut(n_classes).enumerate() {
                        self.add(simd, &centres[row], &steps, rows.block(block).inputs, scores);
                    });
                }
            }
            if work > MOST_WORK || team.is_stopped() {
                break;
            }
        }
        let present =
            |row: &[f32]| row.iter().copied().enumerate().filter(|own| own.1 != 0.0).collect();
        heights.chunks(n_classes).map(present).collect()
    }

    /// Adds the bump at `centre` to a block's scores, at a height for each class named.
    #[inline(always)]
    fn add<S: Simd>(
        self,
        simd: S,
        centre: &[f32],
        heights: &[(usize, f32)],
        inputs: &[Plane],
        scores: &mut [Plane],
    ) {
        let mut distances = [splat(simd, 0.0); DEPTH];
        for (&place, plane) in centre.iter().zip(inputs) {
            for (distance, line) in distances.iter_mut().zip(plane) {
                let gap = splat(simd, place) - line.load(simd);
                *distance = match self.kernel {
                    Kernel::Gaussian => gap.fma(gap, *distance),
                    Kernel::Ranks => gap.abs() + *distance,
                };
            }
        }
        let bumps = math::bell(each!(distance in distances => distance * self.sharpness));
        for &(class, height) in heights {
            for (line, bump) in scores[class].iter_mut().zip(bumps) {
                line.store(bump.fma(height, line.load(simd)));
            }
        }
    }
}

/// Both, with each input replaced by the share of `known` that lies below it.
fn in_ranks(known: &Rows, asked: &Rows) -> [Rows; 2] {
    let mut both = [known.clone(), asked.clone()];
    for input in 0..known.n_inputs() {
        let mut sorted: Vec<f32> = (0..known.n_rows()).map(|row| known.input(row, input)).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let (mut knots, mut n_below) = (Vec::new(), 0);
        for ties in sorted.chunk_by(|a, b| a == b) {
            knots.push((ties[0], (n_below as f32 + 0.5 * ties.len() as f32) / sorted.len() as f32));
            n_below += ties.len();
        }
        for rows in &mut both {
            for row in 0..rows.n_rows() {
                let value = rows.input(row, input);
                let next = knots.partition_point(|knot| knot.0 < value);
                let (low, high) = (knots[next.saturating_sub(1)], knots[next.min(knots.len() - 1)]);
                let way = if low.0 < high.0 { (value - low.0) / (high.0 - low.0) } else { 0.0 };
                rows.set_input(row, input, low.1 + way * (high.1 - low.1));
            }
        }
    }
    both
}
