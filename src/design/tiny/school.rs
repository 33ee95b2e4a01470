//! What the small networks learn from, and the exam that they never learn from.
//!
//! Both are rows made near the real ones and labelled by the committee; the lesson also holds the
//! real rows with their own labels.

use serde::{Deserialize, Serialize};

use super::beliefs::{Beliefs, lesson};
use super::sample;
use crate::error::Result;
use crate::evolve::random::Streams;
use crate::network::Network;
use crate::network::gradient::Lesson;
use crate::network::loss::Loss;
use crate::network::rows::Rows;
use crate::simd::Level;

const EXAM_ROWS: usize = 2048;
/// The real rows keep at least this share of a lesson's weight.
const LEAST_REAL_SHARE: f32 = 0.1;
/// Even a committee that only guesses must rank the networks.
const LEAST_TRUST: f64 = 0.1;

/// All that a checkpoint needs of the committee. The rows are made again from the seed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Teaching {
    /// About the made rows.
    pub beliefs: Beliefs,
    /// The committee's cross-validated loss on real rows, and the standard error of that.
    pub loss: (f64, f64),
}

pub struct School {
    pub teaching: Teaching,
    pub lesson: Lesson,
    /// The lesson and the exam together, for the last fit.
    pub everything: Lesson,
    exam: Lesson,
    /// The best that any network could do on the exam.
    least_loss: f64,
    /// What a shortfall on the exam counts for.
    trust: f64,
}

/// The rows for the committee to label: first the exam's, then the lesson's.
pub fn made_rows(real: &Rows, is_tight: bool, streams: Streams) -> Rows {
    let n_real = real.n_rows();
    // A tight budget has nothing to spare for regions where real rows are rare.
    let (for_lesson, reach) = if is_tight {
        (2200, 0.5)
    } else {
        ((20 * n_real).clamp(3000, 8000).max(n_real.min(20_000)), 1.0)
    };
    sample::jittered(real, EXAM_ROWS + for_lesson, reach, &mut streams.slot(0))
}

impl Teaching {
    /// Checks a teaching from a checkpoint against the rows that it is about.
    pub fn check(&self, made: &Rows) -> Result<()> {
        let Self { beliefs, loss } = self;
        ensure!(
            beliefs.n_classes == made.n_classes()
                && beliefs.values.len() == made.n_rows() * made.n_classes()
                && beliefs.values.iter().all(|belief| (0.0..=1.0).contains(belief))
                && [loss.0, loss.1].iter().all(|value| (0.0..1e3).contains(value)),
            "the state's teacher does not fit these rows"
        );
        Ok(())
    }
}

impl School {
    pub fn new(real: &Rows, made: &Rows, teaching: Teaching, loss: Loss, streams: Streams) -> Self {
        let beliefs = &teaching.beliefs;
        let made_from = |rows: std::ops::Range<usize>| {
            made.subset(&rows.map(|row| row as u32).collect::<Vec<_>>())
        };
        let labels = Beliefs::from_labels(real, 0.0);
        // The weights add up to the real rows', so that a penalty means the same in any lesson.
        let lesson_from = |first: usize| {
            let (n_real, n_made) = (real.n_rows() as f32, (made.n_rows() - first) as f32);
            let real_share = (n_real / (n_real + n_made)).max(LEAST_REAL_SHARE);
            let mut rows = real.joined(&made_from(first..made.n_rows()));
            for row in 0..rows.n_rows() {
                let is_real = row < real.n_rows();
                rows.scale_weight(
                    row,
                    if is_real { real_share } else { (1.0 - real_share) * n_real / n_made },
                );
            }
            let targets = labels.rows().chain(beliefs.rows().skip(first));
            Lesson { loss, ..lesson(rows, targets, &mut streams.slot(1)) }
        };
        let exam = made_from(0..EXAM_ROWS);
        let least = |(row, targets)| f64::from(exam.weight(row) * loss.least(targets));
        let least_loss =
            (0..EXAM_ROWS).zip(beliefs.rows()).map(least).sum::<f64>() / exam.total_weight();
        let exam = lesson(exam, beliefs.rows(), &mut streams.slot(1));
        let trust = match loss {
            Loss::CrossEntropy => trust(real, teaching.loss.0, least_loss),
            Loss::Root => 1.0,
        };
        Self {
            trust,
            lesson: lesson_from(EXAM_ROWS),
            everything: lesson_from(0),
            exam,
            least_loss,
            teaching,
        }
    }

    /// The committee's cross-validated loss, plus how far the network falls short of the committee
    /// on the exam. By cross-entropy, that is the Kullback–Leibler divergence.
    pub fn validation_loss(&self, level: Level, network: &Network) -> f64 {
        let shortfall = self.exam.mean_loss(level, network, self.lesson.loss) - self.least_loss;
        self.teaching.loss.0 + self.trust * shortfall.max(0.0)
    }

    /// The network with honest probabilities. The root loss alone leaves its logits too bold.
    pub fn calibrated(&self, level: Level, network: &Network) -> Network {
        if self.lesson.loss == Loss::CrossEntropy {
            return network.clone();
        }
        tempered(level, network, &self.exam).0
    }
}

/// The committee's gain over guessing on held-out rows, as a share of the gain that it claims on
/// the exam. The rest it has learned by heart, and a network earns nothing by copying that.
fn trust(real: &Rows, held_out_loss: f64, exam_loss: f64) -> f64 {
    let shares = real.class_shares().into_iter().filter(|&share| share > 0.0);
    let guessing: f64 = shares.map(|share| -share * libm::log(share)).sum();
    ((guessing - held_out_loss) / (guessing - exam_loss).max(1e-9)).clamp(LEAST_TRUST, 1.0)
}

/// The network with its logits shrunk as far as that lowers their cross-entropy, and that loss.
pub fn tempered(level: Level, network: &Network, exam: &Lesson) -> (Network, f64) {
    let factors = std::iter::successors(Some(1.0_f32), |factor| Some(factor * 0.85)).take(20);
    let tried = factors.map(|factor| {
        let scaled = with_outputs_times(network.clone(), factor);
        let loss = exam.mean_loss(level, &scaled, Loss::CrossEntropy);
        (scaled, loss)
    });
    tried.min_by(|a, b| a.1.total_cmp(&b.1)).expect("factors were tried")
}

fn with_outputs_times(mut network: Network, factor: f32) -> Network {
    let (n_inputs, n_hidden) = (network.n_inputs, network.n_hidden());
    for output in &mut network.nodes[n_hidden..] {
        output.constant *= factor;
        // What it reads from an earlier output is scaled already.
        let own =
            output.links.iter_mut().filter(|link| (link.source as usize) < n_inputs + n_hidden);
        own.for_each(|link| link.value *= factor);
    }
    network
}
