//! The teacher: large models of several kinds, weighted by cross-validation.
//!
//! On a few hundred rows, choosing among small networks by their errors picks mostly noise. A
//! committee is steadier and more accurate than any of them, and can label as many rows as we like.

use super::beliefs::{Beliefs, lesson};
use super::forest;
use super::grow::{self, Links, Units};
use super::penalty::Penalty;
use super::recipe::Recipe;
use super::refine::Trainer;
use super::sample::Sample;
use crate::design::team::Team;
use crate::evolve::random::{Random, Streams};
use crate::network::gradient::{Backward, Lesson};
use crate::network::rows::Rows;
use crate::network::{Kind, Network, Transfer};

const HELD_OUT_ROWS: usize = 1200;
const TRIAL_PASSES: usize = 60;
const REFIT_PASSES: usize = 25;
const MOST_PARAMETERS: usize = 12_000;
/// A seat with less than this share of the vote is left empty.
const LEAST_SHARE: f32 = 0.02;
/// A seat gets a model for each twentieth of the vote, up to this many.
const MOST_COPIES: usize = 5;
/// Averaging makes beliefs too timid, and overfitting too bold. The best of these powers mends them.
const POWERS: [f32; 7] = [0.15, 0.3, 0.5, 1.0, 1.1, 1.25, 1.5];
/// With no held-out row wrong, the loss's standard error vanishes, though new rows may still go
/// wrong. So it counts as at least this share of the error of guessing.
const LEAST_NOISE: f64 = 0.005;
/// Under a time limit, no trial starts after the first share of it and no copy after the second.
const TIME_SHARES: [f64; 2] = [0.25, 0.4];

pub struct Verdict {
    /// About the rows that the committee was asked.
    pub beliefs: Beliefs,
    /// Its cross-validated loss, and the standard error of that.
    pub loss: (f64, f64),
    /// Its networks, the most trusted first.
    pub networks: Vec<Network>,
    /// Whether a time limit cost it some of its models.
    pub was_hurried: bool,
}

#[derive(Clone, Copy)]
enum Seat {
    Network(Recipe),
    Forest { n_trees: usize },
}

struct Voice {
    beliefs: Beliefs,
    network: Option<Network>,
}

/// The seats, those that matter most under a time limit first.
fn seats(rows: &Rows, with_forest: bool) -> Vec<Seat> {
    let (n_rows, n_inputs, n_classes) = (rows.n_rows(), rows.n_inputs(), rows.n_classes());
    let usual_units = (0.6 * ((n_rows * n_classes) as f32).sqrt()).clamp(8.0, 100.0);
    let seat = |units, links, [output, hidden, sparsity]: [f32; 3]| {
        let penalty = Penalty { output, hidden, sparsity };
        Seat::Network(Recipe { units, links, passes: TRIAL_PASSES, ..Recipe::new(penalty) })
    };
    let linear = |penalty| seat(None, Some(Links::DIRECT), penalty);
    let layer = |kind, width: f32, fan_in: usize, penalty| {
        // Units that read few inputs must be numerous enough to cover them.
        let least = if fan_in < n_inputs { n_inputs.min(60) } else { 1 };
        let most = MOST_PARAMETERS / (fan_in.min(n_inputs) + n_classes);
        let count = ((width * usual_units) as usize).max(least).min(most.max(2));
        seat(Some(Units { kind, count, fan_in }), None, penalty)
    };
    let [tanh, relu, gaussian] =
        [Transfer::Tanh, Transfer::Relu, Transfer::Gaussian].map(Kind::Neuron);
    let all = usize::MAX;
    let mut seats = vec![
        linear([1.5, 0.0, 0.0]),
        layer(relu, 0.8, all, [0.7, 0.7, 0.3]),
        layer(gaussian, 1.2, all, [0.05, 0.05, 0.3]),
        layer(Kind::Radial, 2.0, all, [0.03, 0.03, 0.3]),
        layer(relu, 1.2, all, [0.1, 0.1, 0.3]),
        layer(tanh, 1.5, 1, [0.5, 0.1, 0.5]),
        layer(gaussian, 1.5, 2, [0.4, 0.2, 0.5]),
        layer(Kind::Radial, 1.0, all, [0.1, 0.3, 0.3]),
        layer(Kind::Radial, 1.5, 3, [0.1, 0.1, 0.3]),
        layer(gaussian, 0.7, all, [0.5, 1.5, 0.3]),
        linear([0.1, 0.0, 0.0]),
        linear([5.0, 0.0, 0.5]),
    ];
    if with_forest {
        seats.insert(2, Seat::Forest { n_trees: (500_000 / n_rows).clamp(15, 50) });
    }
    seats
}

/// Labels that admit a little doubt keep a separable table's weights from growing without bound.
fn doubting(rows: Rows, random: &mut Random) -> Lesson {
    let targets = Beliefs::from_labels(&rows, (5.0 / rows.n_rows() as f32).min(0.01));
    lesson(rows, targets.rows(), random)
}

impl Seat {
    /// Trains a model, or goes on with one from a trial, and asks it about some rows.
    fn voice(
        self,
        start: Option<&Network>,
        asked: &Rows,
        trainer: &mut Trainer,
        random: &mut Random,
    ) -> Voice {
        let rows = &trainer.lesson.rows;
        let network = match (self, start) {
            (Self::Forest { n_trees }, _) => {
                return Voice {
                    beliefs: forest::beliefs(rows, asked, n_trees, trainer.team, random),
                    network: None,
                };
            }
            (Self::Network(recipe), None) => recipe.grow(grow::blank(rows), trainer, random),
            (Self::Network(recipe), Some(start)) => {
                Recipe { passes: REFIT_PASSES, ..Recipe::new(recipe.penalty) }.grow(
                    start.clone(),
                    trainer,
                    random,
                )
            }
        };
        Voice { beliefs: Beliefs::of(trainer.team.level, &network, asked), network: Some(network) }
    }

    /// How many rows' worth of trust it starts with. Trees err unlike networks, so they add more.
    fn prior(self) -> f32 {
        if matches!(self, Self::Forest { .. }) { 0.9 } else { 0.3 }
    }

    fn copies(self, share: f32) -> usize {
        match self {
            Self::Network(Recipe { units: None, .. }) => 1,
            Self::Network(_) => ((20.0 * share).ceil() as usize).min(MOST_COPIES),
            Self::Forest { .. } => 2,
        }
    }
}

/// Each seat's share of the vote: the mixture that best explains the held-out rows, by EM.
fn shares(seats: &[Seat], beliefs: &[Beliefs], held_out: &Rows) -> Vec<f32> {
    let of_truth = |row: usize| {
        beliefs
            .iter()
            .map(move |each| each.values[row * each.n_classes + held_out.label(row)] + 1e-4)
    };
    let truths: Vec<f32> = (0..held_out.n_rows()).flat_map(of_truth).collect();
    let mut shares = vec![1.0; seats.len()];
    for _ in 0..100 {
        let mut credit: Vec<f32> = seats.iter().map(|seat| seat.prior()).collect();
        for (row, truths) in truths.chunks(seats.len()).enumerate() {
            let parts = || truths.iter().zip(&shares).map(|(truth, share)| truth * share);
            let factor = held_out.weight(row) / parts().sum::<f32>();
            credit.iter_mut().zip(parts()).for_each(|(credit, part)| *credit += factor * part);
        }
        let total: f32 = credit.iter().sum();
        shares = credit.iter().map(|credit| credit / total).collect();
    }
    shares.into_iter().map(|share| if share < LEAST_SHARE { 0.0 } else { share }).collect()
}

/// Trains the committee on the sample and asks it about `asked`, unless the team is stopped.
pub fn consult(
    sample: &Sample,
    asked: &Rows,
    with_forest: bool,
    streams: Streams,
    team: &Team,
) -> Option<Verdict> {
    let (rows, random) = (&sample.rows, &mut streams.slot(0));
    let folds = sample.folds(HELD_OUT_ROWS, random).into_iter();
    let folds: Vec<(Lesson, Rows)> =
        folds.map(|(training, held)| (doubting(training, random), held)).collect();
    let (seats, n_folds) = (seats(rows, with_forest), folds.len());
    let trials = team.map(seats.len() * n_folds, |backward: &mut Backward, task| {
        let (lesson, held) = &folds[task % n_folds];
        let in_time = task < n_folds || team.time_used() < TIME_SHARES[0];
        let trainer = &mut Trainer { team, lesson, backward };
        in_time
            .then(|| seats[task / n_folds].voice(None, held, trainer, &mut streams.slot(1 + task)))
    });
    if team.is_stopped() {
        return None;
    }
    let trials: Vec<Voice> = trials.into_iter().map_while(|trial| trial).collect();
    let over_all_folds = |trials: &[Voice]| Beliefs {
        n_classes: rows.n_classes(),
        values: trials.iter().flat_map(|trial| trial.beliefs.values.iter().copied()).collect(),
    };
    let beliefs: Vec<Beliefs> = trials.chunks_exact(n_folds).map(over_all_folds).collect();
    let held_out = folds.into_iter().map(|(_, held)| held).reduce(|all, held| all.joined(&held))?;
    let shares = shares(&seats[..beliefs.len()], &beliefs, &held_out);
    let blend = Beliefs::blend(beliefs.iter().zip(shares.iter().copied()));
    let losses = POWERS.map(|power| (blend.clone().sharpened(power).loss(&held_out), power));
    // A few bad rows are enough to favour a power below 1, so it has to win by more than noise.
    let cost =
        |&((loss, error), power): &((f64, f64), f32)| loss + if power < 1.0 { error } else { 0.0 };
    let ((loss, error), power) = losses.into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
    let guessing_error = 1.0 - rows.class_shares().into_iter().fold(0.0, f64::max);
    let loss = (loss, error.max(LEAST_NOISE * guessing_error));

    // Those that earned a share learn again from all the rows, a seat's first copy before others.
    let mut filled: Vec<usize> = (0..shares.len()).filter(|&seat| shares[seat] > 0.0).collect();
    filled.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
    let copies = (0..MOST_COPIES).flat_map(|copy| filled.iter().map(move |&seat| (seat, copy)));
    let copies: Vec<_> =
        copies.filter(|&(seat, copy)| copy < seats[seat].copies(shares[seat])).collect();
    let lesson = &doubting(rows.clone(), random);
    let voices = team.map(copies.len(), |backward: &mut Backward, task| {
        let (seat, copy) = copies[task];
        let start =
            trials[seat * n_folds..][..n_folds].get(copy).and_then(|trial| trial.network.as_ref());
        let random = &mut streams.slot(1 + seats.len() * n_folds + task);
        let in_time = task == 0 || team.time_used() < TIME_SHARES[1];
        in_time.then(|| {
            (seat, seats[seat].voice(start, asked, &mut Trainer { team, lesson, backward }, random))
        })
    });
    if team.is_stopped() {
        return None;
    }
    let voices: Vec<(usize, Voice)> = voices.into_iter().flatten().collect();
    let was_hurried = shares.len() < seats.len() || voices.len() < copies.len();
    let weight =
        |seat: usize| shares[seat] / voices.iter().filter(|voice| voice.0 == seat).count() as f32;
    let beliefs =
        Beliefs::blend(voices.iter().map(|(seat, voice)| (&voice.beliefs, weight(*seat))));
    let networks =
        voices.into_iter().take(filled.len()).filter_map(|(_, voice)| voice.network).collect();
    Some(Verdict { beliefs: beliefs.sharpened(power), loss, networks, was_hurried })
}
