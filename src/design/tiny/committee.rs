//! The teacher: large models of several kinds, weighted by cross-validation.
//!
//! On a few hundred rows, choosing among small networks by their errors picks mostly noise. A
//! committee is steadier and more accurate than any of them, and can label as many rows as we like.

use std::sync::Mutex;

use super::beliefs::{Beliefs, lesson};
use super::refine::Trainer;
use super::sample::Sample;
use super::school::Teaching;
use super::seat::{MOST_COPIES, Seat, Voice, seats};
use super::settings::Part;
use crate::design::team::Team;
use crate::evolve::random::{Random, Streams};
use crate::network::Network;
use crate::network::gradient::{Backward, Lesson};
use crate::network::rows::Rows;

const HELD_OUT_ROWS: usize = 1200;
/// A seat with less than this share of the vote is left empty.
const LEAST_SHARE: f32 = 0.02;
/// With no held-out row wrong, the loss's standard error vanishes, though new rows may still go
/// wrong. So it counts as at least this share of the error of guessing.
const LEAST_NOISE: f64 = 0.005;
/// Under a time limit, the trials end with the first share of it and the vote with the second.
const TIME_SHARES: [f64; 2] = [0.3, 0.45];
/// Votes are counted in whole numbers, so the order in which threads cast them changes nothing.
const WHOLE_VOTE: f32 = (1 << 30) as f32;

pub struct Verdict {
    pub teaching: Teaching,
    /// Its networks, the most trusted first.
    pub networks: Vec<Network>,
    /// Whether a time limit cost it some of its models.
    pub was_hurried: bool,
}

/// A seat after its trials.
struct Tried {
    seat: Seat,
    /// One from each fold, if it is a seat of networks.
    networks: Vec<Network>,
    /// Overfitting makes beliefs too bold, and averaging too timid. This power mends them.
    power: f32,
    /// About the held-out rows, mended.
    beliefs: Beliefs,
}

/// Trains the committee on the sample and asks it about `asked`, unless the team is stopped.
pub fn consult(
    sample: &Sample,
    asked: &Rows,
    without: Option<Part>,
    streams: Streams,
    team: &Team,
) -> Option<Verdict> {
    let (rows, random) = (&sample.rows, &mut streams.slot(0));
    let folds = sample.folds(HELD_OUT_ROWS, random).into_iter();
    let folds: Vec<(Lesson, Rows)> =
        folds.map(|(training, held)| (doubting(training, random), held)).collect();
    let held_out = folds.iter().map(|fold| fold.1.clone()).reduce(|all, held| all.joined(&held))?;
    let seats = seats(rows, without);
    let tried = hold_trials(&seats, &folds, &held_out, streams, team)?;
    let is_late = team.shift(TIME_SHARES[0]).is_stopped();

    let shares = shares(&tried, &held_out);
    let blend =
        Beliefs::blend(tried.iter().map(|tried| &tried.beliefs).zip(shares.iter().copied()));
    let power = blend.best_power(team.level, &held_out);
    let blend = blend.sharpened(team.level, power);
    let (loss, error) = blend.brier_score(&held_out);
    let guessing_error = 1.0 - rows.class_shares().into_iter().fold(0.0, f64::max);

    let own_loss = |tried: &Tried| tried.beliefs.brier_score(&held_out).0;
    let mut ranked: Vec<(&Tried, f32)> = tried.iter().zip(shares).collect();
    ranked
        .sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| own_loss(a.0).total_cmp(&own_loss(b.0))));
    let first_slot = 1 + seats.len() * folds.len();
    let stream = |task| streams.slot(first_slot + task);
    let shift = team.shift(TIME_SHARES[1]);
    let beliefs = vote(&ranked, is_late, &doubting(rows.clone(), random), asked, stream, &shift);
    (!team.is_stopped()).then(|| Verdict {
        teaching: Teaching {
            beliefs: beliefs.sharpened(team.level, power),
            loss: (loss, error.max(LEAST_NOISE * guessing_error)),
            doubts: (without != Some(Part::Weighting)).then(|| blend.doubts(&held_out)),
            minded_crowds: true,
        },
        networks: ranked.iter().filter_map(|(tried, _)| tried.networks.first().cloned()).collect(),
        was_hurried: is_late || shift.is_stopped(),
    })
}

/// Labels that admit a little doubt keep a separable table's weights from growing without bound.
fn doubting(rows: Rows, random: &mut Random) -> Lesson {
    let targets = Beliefs::from_labels(&rows, (5.0 / rows.n_rows() as f32).min(0.01));
    lesson(rows, targets.rows(), random)
}

/// Cross-validates the seats, as many of them as there is time for.
fn hold_trials(
    seats: &[Seat],
    folds: &[(Lesson, Rows)],
    held_out: &Rows,
    streams: Streams,
    team: &Team,
) -> Option<Vec<Tried>> {
    let (n_folds, shift) = (folds.len(), &team.shift(TIME_SHARES[0]));
    let trials = team.map(seats.len() * n_folds, |backward: &mut Backward, task| {
        let (lesson, held) = &folds[task % n_folds];
        // The first seat may take all the time, so that there is a committee.
        let team = if task < n_folds { team } else { shift };
        let trainer = &mut Trainer { team, lesson, backward };
        (!team.is_stopped())
            .then(|| seats[task / n_folds].voice(None, held, trainer, &mut streams.slot(1 + task)))
    });
    let trials: Vec<Voice> = trials.into_iter().map_while(|trial| trial).collect();
    let tried = team.map(trials.len() / n_folds, |(): &mut (), place| {
        let trials = &trials[place * n_folds..][..n_folds];
        let values = trials.iter().flat_map(|trial| trial.beliefs.values.iter().copied());
        let beliefs = Beliefs { n_classes: held_out.n_classes(), values: values.collect() };
        let power = beliefs.best_power(team.level, held_out);
        let networks = trials.iter().filter_map(|trial| trial.network.clone()).collect();
        Tried { seat: seats[place], networks, power, beliefs: beliefs.sharpened(team.level, power) }
    });
    (!team.is_stopped()).then_some(tried)
}

/// Each seat's share of the vote: the mixture that best explains the held-out rows, by EM.
fn shares(seats: &[Tried], held_out: &Rows) -> Vec<f32> {
    let of_truth = |row: usize| {
        let cell = row * held_out.n_classes() + held_out.label(row);
        seats.iter().map(move |tried| tried.beliefs.values[cell] + 1e-4)
    };
    let truths: Vec<f32> = (0..held_out.n_rows()).flat_map(of_truth).collect();
    let mut shares = vec![1.0; seats.len()];
    for _ in 0..100 {
        let mut credit: Vec<f32> = seats.iter().map(|tried| tried.seat.prior()).collect();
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

/// The seats that earned a share learn again from all the rows, and judge `asked`. If the team is
/// stopped only the first do.
fn vote(
    ranked: &[(&Tried, f32)],
    is_late: bool,
    lesson: &Lesson,
    asked: &Rows,
    stream: impl Fn(usize) -> Random + Sync,
    team: &Team,
) -> Beliefs {
    let mut voters = Vec::new();
    for copy in 0..MOST_COPIES {
        for &(tried, share) in ranked {
            let n_copies = if is_late { 1 } else { tried.seat.copies(share) };
            if share > 0.0 && copy < n_copies {
                voters.push((tried, tried.networks.get(copy), share / n_copies as f32));
            }
        }
    }
    let votes = Mutex::new(vec![0_u32; asked.n_rows() * asked.n_classes()]);
    team.map(voters.len(), |backward: &mut Backward, task| {
        let (tried, start, share) = voters[task];
        let trainer = &mut Trainer { team, lesson, backward };
        let beliefs = tried.seat.voice(start, asked, trainer, &mut stream(task)).beliefs;
        let beliefs = beliefs.sharpened(team.level, tried.power).values;
        for (votes, belief) in votes.lock().expect("no voter panics").iter_mut().zip(beliefs) {
            *votes += (belief * share * WHOLE_VOTE) as u32;
        }
    });
    let votes = votes.into_inner().expect("no voter panics").into_iter();
    let values = votes.map(|votes| votes as f32 / WHOLE_VOTE).collect();
    Beliefs { n_classes: asked.n_classes(), values }
}
