//! A linear model from a moment's work, for a search that is stopped before it has any other.

use super::beliefs::Beliefs;
use super::grow::{self, Links};
use super::habits::PENALTY;
use super::ladder::Ladder;
use super::penalty::Penalty;
use super::recipe::Recipe;
use super::refine::Trainer;
use super::sample::Sample;
use crate::design::team::Team;
use crate::evolve::random::Random;
use crate::network::Network;
use crate::network::gradient::{Backward, Lesson};
use crate::simd::Level;

pub const ROWS: usize = 2000;
/// On a wide table with many classes, it gets only about this many links.
const LINKS: f32 = 4000.0;

/// The network, and its loss on held-out rows.
pub fn fit(level: Level, few: &Sample, ladder: &Ladder, random: &mut Random) -> (Network, f64) {
    let (rows, held_out) = few.folds(1, random).swap_remove(0);
    let blank = grow::blank(&rows);
    let (team, lesson) = (&Team::new(level, 1), &Lesson::from_labels(rows));
    let trainer = &mut Trainer { team, lesson, backward: &mut Backward::default() };
    let share = LINKS / (blank.n_inputs * blank.n_outputs) as f32;
    let recipe = Recipe {
        links: Some(Links { share, ..Links::DIRECT }),
        limit: ladder.top(),
        passes: 12,
        ..Recipe::new(Penalty { output: 1.0, ..PENALTY })
    };
    let grown = recipe.grow(blank, trainer, random);
    let mut network = recipe.descend(grown, ladder, trainer, random).swap_remove(0);
    // Raising a linear model's beliefs to a power is multiplying its weights by it.
    let power = Beliefs::of(level, &network, &held_out).best_power(level, &held_out);
    network.nodes.iter_mut().for_each(|output| output.constant *= power);
    network.links_mut().for_each(|link| link.value *= power);
    let loss = Beliefs::of(level, &network, &held_out).brier_score(&held_out).0;
    (network, loss)
}
