//! The methods that design networks, and the one driver that runs them all.

pub mod de_net;
pub mod driver;
pub mod emorbfn;
pub mod team;
pub mod tiny;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::network::Network;
use team::Team;

/// A population may hold this many numbers: 4 GB of them.
pub const MAX_POPULATION_NUMBERS: usize = 1 << 30;
pub const MAX_POPULATION_SIZE: usize = 100_000;

/// A network that a search found, with named scores.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub network: Network,
    pub scores: Vec<(&'static str, f64)>,
}

/// How a generation ended.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub n_evaluations: u64,
    pub best_fitness: f64,
    pub mean_fitness: f64,
}

/// A search method, as the driver sees it.
pub trait Method: Send + Sync {
    /// Runs one generation; number 0 scores the starting population.
    ///
    /// If the team is stopped midway, this returns `None` and changes nothing, so that a resumed
    /// run equals an unbroken one. Generation 0 alone keeps what it has, at least one network,
    /// and starts afresh when it is run again.
    fn advance(&mut self, generation: u64, team: &Team) -> Option<Outcome>;

    /// How many generations to run when the caller sets no number.
    fn planned_generations(&self) -> u64;

    /// Last touches to the designs, which leave the saved state as it is.
    fn finish(&mut self, _team: &Team) {}

    /// The share of a time limit to keep for [`finish`](Self::finish).
    fn finishing_share(&self) -> f64 {
        0.0
    }

    /// The best networks so far, stripped, smallest first.
    fn designs(&self) -> Vec<Design>;

    /// False if the clock has shaped the state, which a run with more time must then not inherit.
    fn is_resumable(&self) -> bool {
        true
    }

    fn save(&self) -> Vec<u8>;

    /// Takes over what [`save`](Self::save) gave, which may since have been damaged.
    fn restore(&mut self, state: &[u8]) -> Result<()>;
}

impl Outcome {
    /// The mean leaves out the members whose fitness is not finite, unless that is all of them.
    pub fn new(n_evaluations: usize, fitness: impl Iterator<Item = f64>) -> Self {
        let (best, sum, count) = fitness
            .filter(|value| value.is_finite())
            .fold((f64::INFINITY, 0.0, 0.0), |(best, sum, count), value| {
                (value.min(best), sum + value, count + 1.0)
            });
        let mean_fitness = if count > 0.0 { sum / count } else { best };
        Self { n_evaluations: n_evaluations as u64, best_fitness: best, mean_fitness }
    }
}

fn check_population_size(size: usize, least: usize) -> Result<()> {
    ensure!(
        (least..=MAX_POPULATION_SIZE).contains(&size),
        "population_size must be within {least} and {MAX_POPULATION_SIZE}, not {size}"
    );
    Ok(())
}

fn pack(state: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(state).expect("plain data always packs")
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    rmp_serde::from_slice(bytes).map_err(|cause| Error(format!("the state is damaged: {cause}")))
}
