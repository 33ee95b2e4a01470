//! EMORBFN: RBF networks of every size at once (López, Rivera, Carmona and Pérez-Godoy, 2010).

pub mod operators;
pub mod units;

use std::ops::RangeInclusive;

use rand::seq::IndexedRandom;
use serde::Deserialize;

use super::team::Team;
use super::*;
use crate::evolve::nsga2::{self, Objectives};
use crate::evolve::random::{Random, Streams};
use crate::network::readout::{Readout, Solver};
use crate::network::rows::Rows;
use crate::network::{Kind, Node};
use operators::{Breeder, MUTATIONS, units_of};
pub use units::Equivalence;

const PAPER_GENERATIONS: u64 = 200;
const PAPER_POPULATION: usize = 40;
const MOST_UNITS_A_CLASS: usize = 4;
pub const MAX_UNITS: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub population_size: Option<usize>,
    /// Whether the best network of each size always lives on: the paper's contribution.
    pub elitism: bool,
    pub equivalence: Equivalence,
    pub min_units: Option<usize>,
    pub max_units: Option<usize>,
    pub solver: Solver,
    /// Children by crossover in a generation, as a share of the population.
    pub crossover: f64,
    /// Likewise by mutation.
    pub mutation: f64,
}

pub struct Emorbfn {
    seed: u64,
    settings: Settings,
    readout: Readout,
    sizes: RangeInclusive<usize>,
    population_size: usize,
    population: Vec<Member>,
    /// Each of so many first members is known to be equivalent to none before it.
    n_distinct: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct Member {
    network: Network,
    error: f64,
}

impl Default for Settings {
    /// The paper's settings.
    fn default() -> Self {
        Self {
            population_size: None,
            elitism: true,
            equivalence: Equivalence::All,
            min_units: None,
            max_units: None,
            solver: Solver::Lms,
            crossover: 0.6,
            mutation: 0.1,
        }
    }
}

impl Emorbfn {
    pub fn new(mut rows: Rows, seed: u64, settings: Settings) -> Result<Self> {
        let Settings { crossover, mutation, min_units, max_units, .. } = settings;
        for (name, share) in [("crossover", crossover), ("mutation", mutation)] {
            ensure!((0.0..=1.0).contains(&share), "{name} must be in [0, 1], not {share:?}");
        }
        let n_classes = rows.n_classes();
        let least = min_units.unwrap_or(n_classes.min(max_units.unwrap_or(usize::MAX)).max(1));
        let most = max_units.unwrap_or((MOST_UNITS_A_CLASS * n_classes).min(MAX_UNITS).max(least));
        ensure!(
            1 <= least && least <= most && most <= MAX_UNITS,
            "min_units and max_units must be in order, from 1 to {MAX_UNITS}, not {least} and {most}"
        );
        let n_sizes = most - least + 1;
        let asked = settings.population_size.unwrap_or(PAPER_POPULATION.max(n_sizes));
        check_population_size(asked, 2)?;
        let population_size = if settings.elitism { asked.max(n_sizes) } else { asked };
        // Parents and as many children again, with a source beside each number.
        let n_numbers = 4 * population_size * most * (rows.n_inputs() + n_classes + 1);
        ensure!(
            n_numbers <= MAX_POPULATION_NUMBERS,
            "{population_size} networks of up to {most} units on {} inputs would need {:.1} GB. \
             Lower max_units or population_size",
            rows.n_inputs(),
            n_numbers as f64 * 4e-9
        );

        // LMS would forget the first classes of a table that is sorted by class.
        rows.shuffle(&mut Streams::for_setup(seed).slot(0));
        let readout = Readout::new(rows, settings.solver);
        Ok(Self {
            seed,
            settings,
            readout,
            sizes: least..=most,
            population_size,
            population: vec![],
            n_distinct: 0,
        })
    }

    /// Breeds `count` sets of units, each from its own stream, and fits and scores them.
    fn raise(
        &self,
        count: usize,
        generation: u64,
        team: &Team,
        breed: impl Fn(&Breeder, usize, &mut Random) -> Vec<Node> + Sync,
    ) -> Vec<Member> {
        let breeder = Breeder { level: team.level, rows: &self.readout.rows, sizes: &self.sizes };
        let streams = Streams::new(self.seed, generation);
        let members = team.map(count, |scratch, slot| {
            let units = breed(&breeder, slot, &mut streams.slot(slot));
            // The first founder, a smallest network, is always finished, so that there is one.
            let give_up = || team.is_stopped() && (generation, slot) != (0, 0);
            let (network, error) = self.readout.fit(team.level, units, scratch, &give_up)?;
            Some(Member { network, error })
        });
        members.into_iter().flatten().collect()
    }

    /// Equally many networks of each size or, with too little room, sizes evenly apart.
    fn founders(&self, team: &Team) -> Vec<Member> {
        let mut classes = self.readout.rows.by_class();
        classes.retain(|rows| !rows.is_empty());
        let n_sizes = self.sizes.clone().count();
        self.raise(self.population_size, 0, team, |breeder, slot, random| {
            let size = self.sizes.start() + slot * n_sizes / self.population_size;
            breeder.start(size, &classes, random)
        })
    }

    fn offspring(&self, generation: u64, team: &Team) -> Vec<Member> {
        let count = |share: f64| {
            ((share * self.population_size as f64).round() as usize).max(usize::from(share > 0.0))
        };
        let (n_mutants, n_crossed) =
            (count(self.settings.mutation), count(self.settings.crossover));
        self.raise(n_mutants + n_crossed, generation, team, |breeder, slot, random| {
            let [a, b] = self.two_parents(random);
            if slot < n_mutants {
                breeder.mutate(a, *MUTATIONS.choose(random).expect("there are five"), random)
            } else {
                breeder.cross([units_of(a), units_of(b)], random)
            }
        })
    }

    fn two_parents(&self, random: &mut Random) -> [&Network; 2] {
        let places = rand::seq::index::sample_array(random, self.population.len());
        places.expect("a population has two members").map(|place| &self.population[place].network)
    }

    /// Lets the best of the population and its offspring live on.
    fn select(&mut self, offspring: Vec<Member>) {
        let mut pool = std::mem::take(&mut self.population);
        pool.extend(offspring);
        let points = objectives(&pool);
        let elites = if self.settings.elitism { best_of_each_size(&pool) } else { Vec::new() };
        let units = |place: usize| units_of(&pool[place].network);
        let mut has_twin = vec![false; pool.len()];
        let places = nsga2::survivors(&points, elites, self.population_size, |a, b| {
            let were_compared = b < a && a < self.n_distinct;
            has_twin[a] = !were_compared && self.settings.equivalence.holds(units(a), units(b));
            has_twin[a]
        });
        self.n_distinct = places.iter().take_while(|&&place| !has_twin[place]).count();
        self.population = nsga2::gather(pool, &places);
    }

    /// Whether the operators could have made this member.
    fn admits(&self, Member { network, error }: &Member) -> bool {
        let (n_inputs, size) = (network.n_inputs, network.n_hidden());
        let reads = |node: &Node, sources: std::ops::Range<usize>| {
            node.links.iter().map(|link| link.source as usize).eq(sources)
        };
        let (units, outputs) = network.nodes.split_at(size);
        *error >= 0.0
            && self.sizes.contains(&size)
            && units.iter().all(|unit| unit.kind == Kind::Radial && reads(unit, 0..n_inputs))
            && outputs.iter().all(|output| reads(output, n_inputs..n_inputs + size))
    }
}

fn objectives(members: &[Member]) -> Vec<Objectives> {
    members.iter().map(|member| [member.error, member.network.n_hidden() as f64]).collect()
}

fn best_of_each_size(members: &[Member]) -> Vec<usize> {
    nsga2::elites(&objectives(members), |place| members[place].network.n_hidden())
}

impl Method for Emorbfn {
    fn advance(&mut self, generation: u64, team: &Team) -> Option<Outcome> {
        let n_evaluations;
        if generation == 0 {
            (self.population, self.n_distinct) = (self.founders(team), 0);
            n_evaluations = self.population.len();
            if team.is_stopped() {
                return None;
            }
        } else {
            let offspring = self.offspring(generation, team);
            n_evaluations = offspring.len();
            if team.is_stopped() {
                return None;
            }
            self.select(offspring);
        }
        Some(Outcome::new(n_evaluations, self.population.iter().map(|member| member.error)))
    }

    fn planned_generations(&self) -> u64 {
        PAPER_GENERATIONS
    }

    fn designs(&self) -> Vec<Design> {
        let design = |place: usize| {
            let Member { network, error } = self.population[place].clone();
            Design { network, scores: vec![("fitness", error)] }
        };
        best_of_each_size(&self.population).into_iter().map(design).collect()
    }

    fn save(&self) -> Vec<u8> {
        pack(&self.population)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        let population: Vec<Member> = unpack(state)?;
        let rows = &self.readout.rows;
        for member in &population {
            member.network.check(rows.n_inputs(), rows.n_classes())?;
        }
        ensure!(
            population.len() == self.population_size && population.iter().all(|m| self.admits(m)),
            "the state's population does not fit these rows and settings"
        );
        (self.population, self.n_distinct) = (population, 0);
        Ok(())
    }
}
