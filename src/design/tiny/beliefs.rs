//! Beliefs about the classes of rows, and lessons that teach them.

use serde::{Deserialize, Serialize};

use crate::evolve::random::Random;
use crate::network::gradient::Lesson;
use crate::network::rows::{BLOCK, DEPTH, Plane, Rows, cell_mut, planes, write_rows};
use crate::network::{Network, loss};
use crate::simd::*;

/// A row's doubt is 1 less its largest probability. These part the four degrees of it.
const DOUBT_EDGES: [f32; 3] = [0.02, 0.08, 0.25];
/// Powers are tried this factor apart, and at most this many steps below and above 1.
const POWER_STEP: f32 = 1.26;
const POWER_STEPS: [usize; 2] = [13, 3];

/// The share of rows with each degree of doubt.
pub type Doubts = [f32; DOUBT_EDGES.len() + 1];

/// A probability for each class, row after row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Beliefs {
    pub n_classes: usize,
    pub values: Vec<f32>,
}

impl Beliefs {
    pub fn of(level: Level, network: &Network, rows: &Rows) -> Self {
        Self::of_first(level, network, rows, rows.n_rows())
    }

    /// The network's beliefs about the first `count` rows, or all if there are fewer.
    pub fn of_first(level: Level, network: &Network, rows: &Rows, count: usize) -> Self {
        let mut nodes = planes(network.nodes.len());
        Self::from_logits(level, rows, count, |inputs, logits| {
            logits.copy_from_slice(network.forward(level, inputs, &mut nodes));
        })
    }

    /// Likewise for any model that, given a block's inputs, writes a logit for each class.
    pub fn from_logits(
        level: Level,
        rows: &Rows,
        count: usize,
        mut model: impl FnMut(&[Plane], &mut [Plane]),
    ) -> Self {
        let n_classes = rows.n_classes();
        let (mut logits, mut odds) = (planes(n_classes), planes(n_classes));
        let mut values = vec![0.0; count.min(rows.n_rows()) * n_classes];
        for (block, values) in values.chunks_mut(BLOCK * n_classes).enumerate() {
            model(rows.block(block).inputs, &mut logits);
            vectorized!(level, simd => for at in 0..DEPTH {
                let total = loss::softmax_odds(simd, &logits, 1.0, at, &mut odds).1;
                for plane in &mut odds {
                    plane[at].store(plane[at].load(simd) / total);
                }
            });
            write_rows(&odds, values);
        }
        Self { n_classes, values }
    }

    /// The rows' own labels, with `doubt` spread evenly over all classes.
    pub fn from_labels(rows: &Rows, doubt: f32) -> Self {
        let n_classes = rows.n_classes();
        let mut values = vec![doubt / n_classes as f32; rows.n_rows() * n_classes];
        for (row, values) in values.chunks_mut(n_classes).enumerate() {
            values[rows.label(row)] += 1.0 - doubt;
        }
        Self { n_classes, values }
    }

    /// The weighted mean of several beliefs about the same rows.
    pub fn blend<'a>(voices: impl IntoIterator<Item = (&'a Self, f32)>) -> Self {
        let (mut blend, mut total) = (Self { n_classes: 1, values: Vec::new() }, 0.0);
        for (voice, weight) in voices {
            blend.n_classes = voice.n_classes;
            blend.values.resize(voice.values.len(), 0.0);
            blend
                .values
                .iter_mut()
                .zip(&voice.values)
                .for_each(|(sum, value)| *sum += weight * value);
            total += weight;
        }
        blend.values.iter_mut().for_each(|sum| *sum /= total);
        blend
    }

    /// Each probability raised to a power, and scaled so that a row's still add up to 1.
    pub fn sharpened(mut self, level: Level, power: f32) -> Self {
        let count = self.values.len();
        self.values.resize(count.next_multiple_of(LANES), 1.0);
        vectorized!(level, simd => for values in self.values.as_chunks_mut().0 {
            let logarithms = math::ln(Floats::load_array_ref(simd, values).max(1e-9));
            math::exp_times([logarithms], power)[0].store_array(values);
        });
        self.values.truncate(count);
        for row in self.values.chunks_mut(self.n_classes) {
            let total: f32 = row.iter().sum();
            row.iter_mut().for_each(|value| *value /= total);
        }
        self
    }

    /// The power that best mends these beliefs about rows that they were not fitted to.
    pub fn best_power(&self, level: Level, rows: &Rows) -> f32 {
        let loss = |power: f32| -> f32 {
            let mended = self.clone().sharpened(level, power);
            // The floor keeps a few wrong labels from making every belief timid.
            let surprise = |(row, beliefs): (usize, &[f32])| {
                -rows.weight(row) * libm::logf(beliefs[rows.label(row)] + 1e-3)
            };
            mended.rows().enumerate().map(surprise).sum()
        };
        let mut best = (1.0, loss(1.0));
        for (factor, n_steps) in [POWER_STEP.recip(), POWER_STEP].into_iter().zip(POWER_STEPS) {
            let powers = std::iter::successors(Some(factor), |power| Some(power * factor));
            for next in powers.take(n_steps).map(|power| (power, loss(power))) {
                if next.1 >= best.1 {
                    break;
                }
                best = next;
            }
        }
        best.0
    }

    pub fn degrees_of_doubt(&self) -> impl Iterator<Item = usize> {
        let doubt = |beliefs: &[f32]| 1.0 - beliefs.iter().copied().fold(0.0, f32::max);
        self.rows().map(doubt).map(|doubt| DOUBT_EDGES.partition_point(|&edge| edge < doubt))
    }

    /// By weight, and with half a row added to each degree, so that none is empty.
    pub fn doubts(&self, rows: &Rows) -> Doubts {
        let mut weights: Doubts = [0.5; _];
        self.degrees_of_doubt()
            .enumerate()
            .for_each(|(row, degree)| weights[degree] += rows.weight(row));
        let total: f32 = weights.iter().sum();
        weights.map(|weight| weight / total)
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks(self.n_classes)
    }

    /// The weighted mean squared distance from the rows' labels, and its standard error.
    pub fn brier_score(&self, rows: &Rows) -> (f64, f64) {
        let losses: Vec<f64> = (self.rows().enumerate())
            .map(|(row, beliefs)| {
                let miss = |class| f64::from(beliefs[class]) - f64::from(class == rows.label(row));
                (0..self.n_classes).map(|class| miss(class) * miss(class)).sum()
            })
            .collect();
        let total = rows.total_weight();
        let shares =
            || (0..rows.n_rows()).map(|row| f64::from(rows.weight(row)) / total).zip(&losses);
        let mean: f64 = shares().map(|(share, loss)| share * loss).sum();
        let parts = shares().map(|(share, loss)| share * (loss - mean));
        (mean, parts.map(|part| part * part).sum::<f64>().sqrt())
    }
}

/// The rows with these targets, shuffled, each labelled with its likeliest class.
pub fn lesson<'a>(
    mut rows: Rows,
    targets: impl Iterator<Item = &'a [f32]>,
    random: &mut Random,
) -> Lesson {
    let targets: Vec<&[f32]> = targets.take(rows.n_rows()).collect();
    let order = rows.shuffle(random);
    let n_classes = rows.n_classes();
    let mut soft = planes(rows.n_blocks() * n_classes);
    for (row, targets) in order.iter().map(|&former| targets[former as usize]).enumerate() {
        for (plane, &target) in soft[row / BLOCK * n_classes..].iter_mut().zip(targets) {
            *cell_mut(plane, row) = target;
        }
        let likeliest = (0..n_classes).max_by(|&a, &b| targets[a].total_cmp(&targets[b]));
        rows.set_label(row, likeliest.unwrap_or(0));
    }
    Lesson { soft_targets: Some(soft), ..Lesson::from_labels(rows) }
}
