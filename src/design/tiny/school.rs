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
use crate::network::rows::Rows;
use crate::simd::Level;

const EXAM_ROWS: usize = 2048;
/// The real rows keep at least this share of a lesson's weight.
const LEAST_REAL_SHARE: f32 = 0.1;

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
    exam: Rows,
}

/// The rows for the committee to label: first the exam's, then the lesson's.
pub fn made_rows(real: &Rows, streams: Streams) -> Rows {
    let for_lesson = (20 * real.n_rows()).clamp(3000, 8000).max(real.n_rows().min(20_000));
    sample::jittered(real, EXAM_ROWS + for_lesson, &mut streams.slot(0))
}

impl School {
    pub fn new(real: &Rows, made: &Rows, teaching: Teaching, streams: Streams) -> Result<Self> {
        let Teaching { beliefs, loss } = &teaching;
        ensure!(
            beliefs.n_classes == real.n_classes()
                && beliefs.values.len() == made.n_rows() * real.n_classes()
                && beliefs.values.iter().all(|belief| (0.0..=1.0).contains(belief))
                && [loss.0, loss.1].iter().all(|value| (0.0..1e3).contains(value)),
            "the state's teacher does not fit these rows"
        );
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
            lesson(rows, labels.rows().chain(beliefs.rows().skip(first)), &mut streams.slot(1))
        };
        let (lesson, everything) = (lesson_from(EXAM_ROWS), lesson_from(0));
        Ok(Self { lesson, everything, exam: made_from(0..EXAM_ROWS), teaching })
    }

    /// The committee's cross-validated loss, plus how far the network falls short of the committee
    /// on the exam: the Kullback–Leibler divergence.
    pub fn validation_loss(&self, level: Level, network: &Network) -> f64 {
        let answers = Beliefs::of(level, network, &self.exam);
        let mut shortfall = 0.0;
        for (row, (answers, targets)) in
            answers.rows().zip(self.teaching.beliefs.rows()).enumerate()
        {
            let terms = answers.iter().zip(targets).filter(|(_, target)| **target > 1e-6);
            let divergence: f32 =
                terms.map(|(answer, target)| target * libm::logf(target / answer)).sum();
            shortfall += f64::from(self.exam.weight(row) * divergence);
        }
        self.teaching.loss.0 + shortfall / self.exam.total_weight()
    }
}
