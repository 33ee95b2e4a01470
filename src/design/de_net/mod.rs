//! Network design by differential evolution (Garro, Sossa and Vázquez, 2012).

mod fitness;
pub mod genome;

use std::ops::Range;

use super::team::Team;
use super::*;
use crate::evolve::de::{self, Genes, Population};
use crate::evolve::random::Streams;
use crate::network::rows::Rows;
use crate::simd::*;
pub use fitness::Fitness;
use fitness::{Judge, Scratch};
use genome::Layout;

const PAPER_GENERATIONS: u64 = 5000;
const MAX_WEIGHT_BOUND: f32 = 1e6;
/// Which rows are hard changes slowly, and finding out costs about one generation.
const REORDER_EVERY: u64 = 256;
const TRIALS_TO_REORDER_BY: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub de: de::Settings,
    pub fitness: Fitness,
    pub weight_bound: f32,
    pub max_hidden: Option<usize>,
}

pub struct DeNet {
    seed: u64,
    judge: Judge,
    population: Population,
    workers: Vec<Worker>,
}

/// One thread's scratch, and the trials that it saw win. Aligned, so threads share no cache line.
#[derive(Default)]
#[repr(align(128))]
struct Worker {
    scratch: Scratch,
    from_mutant: Vec<u16>,
    trial: Genes,
    winners: Vec<(usize, Genes, f64)>,
}

impl Default for Settings {
    /// The paper's best settings.
    fn default() -> Self {
        let strategy = de::Strategy {
            base: de::Base::Random,
            differences: 1,
            crossover: de::Crossover::Binomial,
        };
        Self {
            de: de::Settings { population_size: 100, strategy, mutation: 0.5, crossover: 0.9 },
            fitness: Fitness::Error,
            weight_bound: 4.0,
            max_hidden: None,
        }
    }
}

impl DeNet {
    pub fn new(rows: Rows, seed: u64, settings: Settings) -> Result<Self> {
        let Settings { de, fitness, weight_bound, max_hidden } = settings;
        de.check()?;
        check_population_size(de.population_size, 1)?;
        ensure!(
            weight_bound > 0.0 && weight_bound <= MAX_WEIGHT_BOUND,
            "weight_bound must be in (0, {MAX_WEIGHT_BOUND}], not {weight_bound:?}"
        );
        let (n_inputs, n_classes) = (rows.n_inputs(), rows.n_classes());
        let n_hidden = ((n_inputs + n_classes) / 2).min(max_hidden.unwrap_or(usize::MAX));
        let layout = Layout::new(n_inputs, n_hidden, n_classes);
        // A generation's winners stand beside the members until it ends.
        let n_numbers = 2 * layout.n_genes() * de.population_size;
        ensure!(
            n_numbers <= MAX_POPULATION_NUMBERS,
            "the genome grows with the square of the columns: {n_inputs} inputs and {n_classes} \
             classes give {} genes, and {} individuals would need {:.1} GB. Lower max_hidden or \
             population_size, or use TinyNetClassifier",
            layout.n_genes(),
            de.population_size,
            n_numbers as f64 * 4e-9
        );
        let (low, high) = layout.bounds(weight_bound);
        let population = Population::new(de, &low, &high, |slot| Streams::new(seed, 0).slot(slot));
        Ok(Self { seed, judge: Judge::new(layout, rows, fitness), population, workers: Vec::new() })
    }

    /// Sorts the rows by what they cost the first few trials of this generation.
    fn reorder_rows(&mut self, streams: Streams, team: &Team) {
        let Worker { from_mutant, trial, .. } = &mut self.workers[0];
        let trials: Vec<Vec<f32>> = (0..TRIALS_TO_REORDER_BY.min(self.population.members().len()))
            .map(|slot| {
                let random = &mut streams.slot(slot);
                vectorized!(team.level, simd => self.population.ask(simd, slot, random, from_mutant, trial));
                trial.values().to_vec()
            })
            .collect();
        self.judge.put_hard_rows_first(&trials, team);
    }
}

impl Worker {
    /// Scores a trial for each slot or, without streams, the starting member itself.
    #[inline(always)]
    fn challenge<S: Simd>(
        &mut self,
        simd: S,
        slots: Range<usize>,
        streams: Option<Streams>,
        population: &Population,
        judge: &Judge,
    ) {
        for slot in slots {
            let genes = match streams {
                None => &population.members()[slot],
                Some(streams) => {
                    let random = &mut streams.slot(slot);
                    population.ask(simd, slot, random, &mut self.from_mutant, &mut self.trial);
                    &self.trial
                }
            };
            let to_beat = population.scores()[slot];
            let score = judge.score(simd, genes.values(), to_beat, &mut self.scratch);
            if population.accepts(slot, score) {
                self.winners.push((slot, genes.clone(), score));
            }
        }
    }
}

impl Method for DeNet {
    fn advance(&mut self, generation: u64, team: &Team) -> Option<Outcome> {
        let size = self.population.members().len();
        let streams = (generation > 0).then(|| Streams::new(self.seed, generation));
        self.workers.resize_with(team.threads.min(size), Worker::default);
        let reorder = generation >= 8 && generation.is_power_of_two()
            || generation.is_multiple_of(REORDER_EVERY);
        if let Some(streams) = streams.filter(|_| reorder && self.judge.gains_from_order()) {
            self.reorder_rows(streams, team);
        }

        // Quick trials are dealt out several at a time; slow ones singly, to stop promptly.
        let work = self.judge.rows.n_blocks() * self.judge.layout.n_genes();
        let slots_a_deal = (4000 / work).clamp(1, 5);
        team.share(size, slots_a_deal, &mut self.workers, |worker, slots| {
            vectorized!(team.level, simd => {
                worker.challenge(simd, slots, streams, &self.population, &self.judge)
            });
        });

        let stopped = team.is_stopped();
        for (slot, genes, score) in
            self.workers.iter_mut().flat_map(|worker| worker.winners.drain(..))
        {
            if !stopped || generation == 0 {
                self.population.tell(slot, genes, score);
            }
        }
        let fitness = self.population.scores().iter().map(|&score| self.judge.fitness(score));
        (!stopped).then(|| Outcome::new(size, fitness))
    }

    fn planned_generations(&self) -> u64 {
        PAPER_GENERATIONS
    }

    fn designs(&self) -> Vec<Design> {
        let best = self.population.best();
        vec![Design {
            network: self.judge.layout.network(self.population.members()[best].values()),
            scores: vec![("fitness", self.judge.fitness(self.population.scores()[best]))],
        }]
    }

    fn save(&self) -> Vec<u8> {
        let members = self.population.members().iter().map(Genes::values);
        pack(&members.zip(self.population.scores()).collect::<Vec<_>>())
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        let members: Vec<(Vec<f32>, f64)> = unpack(state)?;
        ensure!(
            members.len() == self.population.members().len()
                && members
                    .iter()
                    .all(|(genes, score)| self.population.admits(genes) && *score >= 0.0),
            "the state's population does not fit these rows and settings"
        );
        for (slot, (genes, score)) in members.into_iter().enumerate() {
            self.population.tell(slot, Genes::new(&genes), score);
        }
        Ok(())
    }
}
