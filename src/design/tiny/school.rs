//! What the small networks learn from, and the exam that they never learn from.
//!
//! Both are rows made near the real ones and labelled by the committee; the lesson also holds the
//! real rows with their own labels.

use serde::{Deserialize, Serialize};

use super::beliefs::{Beliefs, Doubts, lesson};
use super::ladder::Ladder;
use super::sample;
use crate::error::Result;
use crate::evolve::random::Streams;
use crate::network::Network;
use crate::network::gradient::Lesson;
use crate::network::loss::Loss;
use crate::network::rows::Rows;
use crate::simd::Level;

/// The Brier score alone has next to no slope at a class that a network has lost sight of.
pub const LESSON_LOSS: Loss = Loss { cross_entropy: 0.15, ..Loss::BRIER };
const EXAM_ROWS: usize = 2048;
/// With fewer made rows for each of its parameters, a network learns them by heart.
const ROWS_A_PARAMETER: usize = 16;
/// A lesson's made rows hold no more inputs and beliefs than this, if that leaves 3,000 rows.
const MOST_CELLS: usize = 4_000_000;
/// The real rows keep at least this share of a lesson's weight.
const LEAST_REAL_SHARE: f32 = 0.1;

/// All that a checkpoint needs of the committee. The rows are made again from the seed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Teaching {
    /// About the made rows.
    pub beliefs: Beliefs,
    /// The committee's cross-validated loss on real rows, and the standard error of that.
    pub loss: (f64, f64),
    /// How doubtful it was of those real rows.
    #[serde(default)]
    pub doubts: Option<Doubts>,
    /// How the rows were made. It is false only in a checkpoint of format 1.
    #[serde(default)]
    pub minded_crowds: bool,
}

pub struct School {
    pub teaching: Teaching,
    pub lesson: Lesson,
    /// The lesson and the exam together, for the last fit.
    pub everything: Lesson,
    exam: Lesson,
}

/// How many rows to make: the exam's and the lesson's.
pub fn n_made_rows(real: &Rows, ladder: &Ladder) -> usize {
    let most = MOST_CELLS / (real.n_inputs() + real.n_classes());
    let usual = (ROWS_A_PARAMETER * ladder.top()).min(most).max(3000);
    EXAM_ROWS + if ladder.is_tight { 2200 } else { usual }
}

/// The rows for the committee to label: first the exam's, then the lesson's.
pub fn made_rows(
    real: &Rows,
    count: usize,
    ladder: &Ladder,
    mind_crowds: bool,
    streams: Streams,
) -> Rows {
    // A tight budget has nothing to spare for regions where real rows are rare.
    let reach = if ladder.is_tight { 0.5 } else { 1.0 };
    sample::jittered(real, count, reach, mind_crowds, &mut streams.slot(0))
}

impl Teaching {
    /// Checks a teaching from a checkpoint, and returns how many rows it is about.
    pub fn checked_count(&self, n_classes: usize) -> Result<usize> {
        let Self { beliefs, loss, doubts, .. } = self;
        let count = beliefs.values.len() / n_classes;
        ensure!(
            beliefs.n_classes == n_classes
                && beliefs.values.len() == count * n_classes
                && count > EXAM_ROWS
                && beliefs.values.iter().all(|belief| (0.0..=1.0).contains(belief))
                && doubts.iter().flatten().all(|share| (1e-9..=1.0).contains(share))
                && [loss.0, loss.1].iter().all(|value| (0.0..1e3).contains(value)),
            "the state's teacher does not fit these rows"
        );
        Ok(count)
    }

    /// Weights the made rows so that doubtful ones are as common as among real rows. Many fall
    /// between the classes, and a network should spend nothing there unless real rows do too.
    fn weigh(&self, made: &mut Rows) {
        let Some(wanted) = self.doubts else { return };
        let found = self.beliefs.doubts(made);
        for (row, degree) in self.beliefs.degrees_of_doubt().enumerate() {
            made.scale_weight(row, wanted[degree] / found[degree]);
        }
    }
}

impl School {
    pub fn new(real: &Rows, mut made: Rows, teaching: Teaching, streams: Streams) -> Self {
        teaching.weigh(&mut made);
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
            Lesson { loss: LESSON_LOSS, ..lesson(rows, targets, &mut streams.slot(1)) }
        };
        let exam = lesson(made_from(0..EXAM_ROWS), beliefs.rows(), &mut streams.slot(1));
        Self {
            lesson: lesson_from(EXAM_ROWS),
            everything: lesson_from(0),
            exam: Lesson { loss: Loss::BRIER, ..exam },
            teaching,
        }
    }

    /// The committee's cross-validated Brier score, plus the network's squared distance from it on
    /// the exam. If the committee's probabilities are true, the sum is the network's Brier score.
    pub fn validation_loss(&self, level: Level, network: &Network) -> f64 {
        self.teaching.loss.0 + self.exam.mean_loss(level, network)
    }
}
