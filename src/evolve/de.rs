//! Differential evolution: every DE/x/y/z strategy, on vectors of genes.
//!
//! Within a generation [`Population::ask`] only reads, so threads may call it at once. The caller
//! tells it the scores afterwards, which is why donors always come from the previous generation.

use bytemuck::{cast_slice, cast_slice_mut};
use rand::{Rng, RngExt};

use super::random::{Random, finite_or_last};
use crate::error::{Result, choose};
use crate::simd::*;

/// The x of DE/x/y/z: the vector that the differences are added to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Random,
    Best,
}

/// The z of DE/x/y/z: which genes come from the mutant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crossover {
    /// Each by its own draw.
    Binomial,
    /// One run of neighbours.
    Exponential,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strategy {
    pub base: Base,
    /// The y of DE/x/y/z.
    pub differences: usize,
    pub crossover: Crossover,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub population_size: usize,
    pub strategy: Strategy,
    /// F
    pub mutation: f32,
    /// CR
    pub crossover: f64,
}

/// Genes padded with zeros to whole vectors.
#[derive(Clone, Debug, Default)]
pub struct Genes {
    len: usize,
    lines: Vec<Line>,
}

pub struct Population {
    settings: Settings,
    low: Genes,
    high: Genes,
    members: Vec<Genes>,
    scores: Vec<f64>,
    best: usize,
}

impl Strategy {
    /// Reads a name such as "rand/1/bin", with or without "DE/" before it.
    pub fn parse(name: &str) -> Result<Self> {
        let parts: Vec<&str> = name.trim_start_matches("DE/").split('/').collect();
        ensure!(parts.len() == 3, "strategy must read like 'rand/1/bin', not '{name}'");
        let part = |which| format!("the {which} in strategy '{name}'");
        let crossovers = [("bin", Crossover::Binomial), ("exp", Crossover::Exponential)];
        Ok(Self {
            base: choose(&part("base"), parts[0], &[("rand", Base::Random), ("best", Base::Best)])?,
            differences: choose(&part("number"), parts[1], &[("1", 1), ("2", 2)])?,
            crossover: choose(&part("crossover"), parts[2], &crossovers)?,
        })
    }

    /// How many distinct members are drawn for one trial.
    fn n_drawn(self) -> usize {
        2 * self.differences + usize::from(self.base == Base::Random)
    }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        let Self { population_size, strategy, mutation, crossover } = *self;
        ensure!(
            population_size > strategy.n_drawn(),
            "population_size must be at least {} for this strategy, not {population_size}",
            strategy.n_drawn() + 1
        );
        ensure!(mutation > 0.0 && mutation <= 2.0, "mutation must be in (0, 2], not {mutation:?}");
        ensure!((0.0..=1.0).contains(&crossover), "crossover must be in [0, 1], not {crossover:?}");
        Ok(())
    }
}

impl Genes {
    pub fn new(values: &[f32]) -> Self {
        let mut lines = vec![Line::default(); values.len().div_ceil(LANES)];
        cast_slice_mut(&mut lines)[..values.len()].copy_from_slice(values);
        Self { len: values.len(), lines }
    }

    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        &cast_slice(&self.lines)[..self.len]
    }
}

impl Population {
    /// Members drawn evenly between the bounds, each from its own stream, and not yet scored.
    pub fn new(
        settings: Settings,
        low: &[f32],
        high: &[f32],
        stream: impl Fn(usize) -> Random,
    ) -> Self {
        let draw = |slot| {
            let mut random = stream(slot);
            let between = |(&low, &high): (&f32, &f32)| {
                (f64::from(low) + random.random::<f64>() * f64::from(high - low)) as f32
            };
            Genes::new(&low.iter().zip(high).map(between).collect::<Vec<_>>())
        };
        Self::of(settings, low, high, (0..settings.population_size).map(draw).collect())
    }

    /// These members, not yet scored. Until they are, the first counts as the best.
    pub fn of(settings: Settings, low: &[f32], high: &[f32], members: Vec<Genes>) -> Self {
        let scores = vec![f64::INFINITY; members.len()];
        Self { settings, low: Genes::new(low), high: Genes::new(high), members, scores, best: 0 }
    }

    pub fn members(&self) -> &[Genes] {
        &self.members
    }

    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// The first slot with the lowest score.
    pub fn best(&self) -> usize {
        self.best
    }

    pub fn admits(&self, values: &[f32]) -> bool {
        let bounds = self.low.values().iter().zip(self.high.values());
        values.len() == self.low.len
            && values.iter().zip(bounds).all(|(value, (low, high))| (low..=high).contains(&value))
    }

    /// Whether a trial with this score would replace the member in `slot`: it does unless worse.
    #[inline(always)]
    pub fn accepts(&self, slot: usize, score: f64) -> bool {
        finite_or_last(score) <= self.scores[slot]
    }

    pub fn tell(&mut self, slot: usize, trial: Genes, score: f64) {
        if self.accepts(slot, score) {
            self.members[slot] = trial;
            self.scores[slot] = finite_or_last(score);
            if (self.scores[slot], slot) < (self.scores[self.best], self.best) {
                self.best = slot;
            }
        }
    }

    /// Writes the trial that challenges `slot`. `from_mutant` is scratch, and stays all zero.
    #[inline(always)]
    pub fn ask<S: Simd>(
        &self,
        simd: S,
        slot: usize,
        random: &mut Random,
        from_mutant: &mut Vec<u16>,
        trial: &mut Genes,
    ) {
        let count = self.low.lines.len();
        let donors = self.donors(slot, random);
        from_mutant.resize(count, 0);
        let threshold = self.draw_crossover(random, from_mutant);
        trial.len = self.low.len;
        trial.lines.resize(count, Line::default());

        let member = |slot: usize| &self.members[slot].lines[..count];
        let (targets, bases) = (member(slot), member(donors[0]));
        let pairs =
            [(member(donors[1]), member(donors[2])), (member(donors[3]), member(donors[4]))];
        let (lows, highs) = (&self.low.lines[..count], &self.high.lines[..count]);
        let trials = &mut trial.lines[..count];
        for (at, from_mutant) in from_mutant[..count].iter_mut().enumerate() {
            // Rolled here, the dice keep the scalar units busy while the vector units work.
            let mut from_mutant = std::mem::take(from_mutant);
            if let Some(threshold) = threshold {
                from_mutant |= roll_dice(simd, random, threshold);
            }
            macro_rules! load {
                ($vectors:expr) => {
                    $vectors[at].load(simd)
                };
            }
            let mut difference = load!(pairs[0].0) - load!(pairs[0].1);
            if self.settings.strategy.differences == 2 {
                difference += load!(pairs[1].0) - load!(pairs[1].1);
            }
            let mutant = difference.fma(self.settings.mutation, load!(bases));
            // A gene out of range goes halfway from the target's gene to the bound.
            let (target, held) = (load!(targets), mutant.clamp(load!(lows), load!(highs)));
            let repaired = held.simd_eq(mutant).select(mutant, (target + held) * 0.5);
            let mask = mask32x16::from_bitmask(simd, from_mutant.into());
            trials[at].store(mask.select(repaired, target));
        }
    }

    /// The base, then the pairs of each difference. Those drawn are distinct and not the target.
    #[inline(always)]
    pub fn donors(&self, slot: usize, random: &mut Random) -> [usize; 5] {
        let strategy = self.settings.strategy;
        let first = usize::from(strategy.base == Base::Best);
        let mut donors = [self.best; 5];
        for next in first..first + strategy.n_drawn() {
            donors[next] = loop {
                let donor = random.random_range(0..self.members.len() as u32) as usize;
                if donor != slot && !donors[first..next].contains(&donor) {
                    break donor;
                }
            };
        }
        donors
    }

    /// Sets the bits of a run of at least one gene that comes from the mutant. Returns, if each other
    /// gene has its own draw, what a random byte must be below.
    #[inline(always)]
    fn draw_crossover(&self, random: &mut Random, from_mutant: &mut [u16]) -> Option<u32> {
        let (n_genes, rate) = (self.low.len, self.settings.crossover);
        let start = random.random_range(0..n_genes as u32) as usize;
        let mut run = 1;
        let threshold = match self.settings.strategy.crossover {
            // Rounding the threshold at random keeps the rate exact.
            Crossover::Binomial => Some((rate * 256.0 + random.random::<f64>()) as u32),
            Crossover::Exponential => {
                while run < n_genes && random.random::<f64>() < rate {
                    run += 1;
                }
                None
            }
        };
        for gene in start..start + run {
            let gene = if gene < n_genes { gene } else { gene - n_genes };
            from_mutant[gene / LANES] |= 1 << (gene % LANES);
        }
        threshold
    }
}

/// A bit for each of sixteen random bytes that is below the threshold.
#[inline(always)]
fn roll_dice<S: Simd>(simd: S, random: &mut Random, threshold: u32) -> u16 {
    let dice = u128::from(random.next_u64()) << 64 | u128::from(random.next_u64());
    let below = u8x16::load_array(simd, dice.to_le_bytes()).simd_lt(threshold as u8);
    if threshold > 255 { u16::MAX } else { below.to_bitmask() as u16 }
}
