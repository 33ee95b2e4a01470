//! The kinds of model that sit on the committee.

use super::beliefs::Beliefs;
use super::clouds::Clouds;
use super::forest;
use super::grow::{self, Links, Units};
use super::penalty::Penalty;
use super::recipe::Recipe;
use super::refine::Trainer;
use super::settings::Part;
use crate::evolve::random::Random;
use crate::network::rows::Rows;
use crate::network::{Kind, Network, Transfer};

const TRIAL_PASSES: usize = 60;
const REFIT_PASSES: usize = 25;
const MOST_PARAMETERS: usize = 12_000;
/// A seat of networks gets one for each twentieth of the vote, up to this many.
pub const MOST_COPIES: usize = 5;

#[derive(Clone, Copy)]
pub enum Seat {
    Network(Recipe),
    Forest { n_trees: usize },
    Clouds(Clouds),
}

pub struct Voice {
    pub beliefs: Beliefs,
    pub network: Option<Network>,
}

/// The seats, those that matter most under a time limit first.
pub fn seats(rows: &Rows, without: Option<Part>) -> Vec<Seat> {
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
    let seats = [
        linear([1.5, 0.0, 0.0]),
        layer(relu, 0.8, all, [0.7, 0.7, 0.3]),
        Seat::Forest { n_trees: (500_000 / n_rows).clamp(15, 50) },
        Seat::Clouds(Clouds { pooling: 0.5, shrinking: 0.002 }),
        layer(gaussian, 1.2, all, [0.05, 0.05, 0.3]),
        layer(Kind::Radial, 2.0, all, [0.03, 0.03, 0.3]),
        layer(relu, 1.2, all, [0.1, 0.1, 0.3]),
        layer(tanh, 1.5, 1, [0.5, 0.1, 0.5]),
        layer(gaussian, 1.5, 2, [0.4, 0.2, 0.5]),
        layer(Kind::Radial, 1.0, all, [0.1, 0.3, 0.3]),
        layer(Kind::Radial, 1.5, 3, [0.1, 0.1, 0.3]),
        layer(gaussian, 0.7, all, [0.5, 1.5, 0.3]),
        Seat::Clouds(Clouds { pooling: 1000.0, shrinking: 0.002 }),
        linear([0.1, 0.0, 0.0]),
        linear([5.0, 0.0, 0.5]),
        // Nearest centres: with many weak inputs, or wrong labels, correlations are mostly noise.
        Seat::Clouds(Clouds { pooling: 1000.0, shrinking: 1.0 }),
    ];
    let sits = |seat: &Seat| match seat {
        Seat::Network(_) => true,
        Seat::Forest { .. } => without != Some(Part::Forest),
        Seat::Clouds(_) => without != Some(Part::Clouds) && Clouds::suit(rows),
    };
    seats.into_iter().filter(sits).collect()
}

impl Seat {
    /// Trains a model, or goes on with one from a trial, and asks it about some rows. If the team
    /// is stopped, the model answers from what it has learned so far.
    pub fn voice(
        self,
        start: Option<&Network>,
        asked: &Rows,
        trainer: &mut Trainer,
        random: &mut Random,
    ) -> Voice {
        let (rows, team) = (&trainer.lesson.rows, trainer.team);
        let beliefs = match self {
            Self::Forest { n_trees } => forest::beliefs(rows, asked, n_trees, team, random),
            Self::Clouds(clouds) => clouds.beliefs(team.level, rows, asked),
            Self::Network(recipe) => {
                let refit = Recipe { passes: REFIT_PASSES, ..Recipe::new(recipe.penalty) };
                let network = match start {
                    Some(start) => {
                        let refitted = refit.grow(start.clone(), trainer, random);
                        if team.is_stopped() { start.clone() } else { refitted }
                    }
                    None => recipe.grow(grow::blank(rows), trainer, random),
                };
                let beliefs = Beliefs::of(team.level, &network, asked);
                return Voice { beliefs, network: Some(network) };
            }
        };
        Voice { beliefs, network: None }
    }

    /// How many rows' worth of trust it starts with. Trees err unlike networks, so they add more.
    pub fn prior(self) -> f32 {
        if matches!(self, Self::Forest { .. }) { 0.9 } else { 0.3 }
    }

    /// Only models that vary by chance gain from copies.
    pub fn copies(self, share: f32) -> usize {
        match self {
            Self::Network(Recipe { units: Some(_), .. }) => {
                ((20.0 * share).ceil() as usize).min(MOST_COPIES)
            }
            Self::Forest { .. } => 2,
            _ => 1,
        }
    }
}
