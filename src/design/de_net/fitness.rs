//! Scores a genome on the rows, and gives up as soon as it is sure to lose.
//!
//! The classification error is counted in integers, so it is the same in any order of the rows.
//! That frees the order: with the rows that trials get wrong first, most losers show themselves
//! in the first block or two, and once the population is good, in its first line.

use super::genome::{Decoded, Layout};
use crate::design::team::Team;
use crate::error::{Result, choose};
use crate::network::loss;
use crate::network::rows::{BLOCK, DEPTH, Plane, Rows, planes};
use crate::simd::*;

/// The heaviest row's count. A block of them fits 32 bits.
const FULL_COUNT: f64 = 720_720.0 * 64.0;
/// Most trials fall within so many blocks, whose inputs stay in place from one trial to the next.
const KEPT_BLOCKS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fitness {
    /// F1: the mean squared error against one-hot targets.
    SquaredError,
    /// F2: the classification error.
    Error,
}

pub struct Judge {
    pub layout: Layout,
    pub rows: Rows,
    fitness: Fitness,
    /// Each row's weight as an integer, padded to whole blocks.
    counts: Vec<u32>,
    /// Divides a score into a fitness.
    full_score: f64,
    /// A trial that has to beat less than this will likely fall within the first line of rows.
    half_a_line: f64,
    n_reorderings: usize,
}

#[derive(Default)]
pub struct Scratch {
    decoded: Decoded,
    /// Planes for each kept block, and for any later one.
    places: [Vec<Plane>; KEPT_BLOCKS + 1],
    /// Whose inputs are in each place: an order of the rows, and a block.
    holds: [Option<(usize, usize)>; KEPT_BLOCKS + 1],
}

impl Fitness {
    pub fn parse(name: &str) -> Result<Self> {
        choose("fitness", name, &[("error", Self::Error), ("mse", Self::SquaredError)])
    }
}

impl Judge {
    pub fn new(layout: Layout, rows: Rows, fitness: Fitness) -> Self {
        let counts = counts(&rows);
        let full_score = match fitness {
            Fitness::Error => counts.iter().map(|&count| f64::from(count)).sum(),
            Fitness::SquaredError => rows.total_weight() * rows.n_classes() as f64,
        };
        let half_a_line = match fitness {
            Fitness::Error => full_score * (LANES / 2) as f64 / rows.n_rows() as f64,
            Fitness::SquaredError => 0.0,
        };
        Self { layout, rows, fitness, counts, full_score, half_a_line, n_reorderings: 0 }
    }

    pub fn fitness(&self, score: f64) -> f64 {
        score / self.full_score
    }

    pub fn gains_from_order(&self) -> bool {
        self.fitness == Fitness::Error && self.rows.n_blocks() > 1
    }

    /// The score, or some part of it that is already above `to_beat`.
    #[inline(always)]
    pub fn score<S: Simd>(
        &self,
        simd: S,
        genes: &[f32],
        to_beat: f64,
        scratch: &mut Scratch,
    ) -> f64 {
        self.layout.decode(genes, &mut scratch.decoded);
        if to_beat < self.half_a_line {
            let outputs = self.outputs::<S, 1>(simd, genes, 0, scratch);
            let score = self.missed::<S, 1>(simd, outputs, 0);
            if score > to_beat {
                return score;
            }
        }
        let mut score = 0.0;
        for block in 0..self.rows.n_blocks() {
            let outputs = self.outputs::<S, DEPTH>(simd, genes, block, scratch);
            score += match self.fitness {
                Fitness::Error => self.missed::<S, DEPTH>(simd, outputs, block),
                Fitness::SquaredError => {
                    loss::squared_error(simd, outputs, self.rows.block(block)).into()
                }
            };
            if score > to_beat {
                break;
            }
        }
        score
    }

    /// The counts of the rows that are wrong in a block's first `LINES` lines.
    #[inline(always)]
    fn missed<S: Simd, const LINES: usize>(&self, simd: S, outputs: &[Plane], block: usize) -> f64 {
        let labels = self.rows.block(block).labels;
        let counts = &self.counts.as_chunks::<LANES>().0[block * DEPTH..][..LINES];
        let zero = u32x16::splat(simd, 0);
        let mut missed = zero;
        for (at, counts) in counts.iter().enumerate() {
            let hits = loss::hits(simd, outputs, labels, at);
            missed += hits.select(zero, u32x16::load_array_ref(simd, counts));
        }
        missed.reduce_sum().into()
    }

    /// Moves to the front the rows that cost these genomes most.
    pub fn put_hard_rows_first(&mut self, genomes: &[Vec<f32>], team: &Team) {
        const BLOCKS_A_TASK: usize = 16;
        let n_blocks = self.rows.n_blocks();
        let misses = team.map(n_blocks.div_ceil(BLOCKS_A_TASK), |scratch, task| {
            let first = task * BLOCKS_A_TASK;
            let mut misses = planes(BLOCKS_A_TASK.min(n_blocks - first));
            for genes in genomes {
                vectorized!(team.level, simd => self.add_misses(simd, genes, first, &mut misses, scratch));
            }
            misses
        });
        if team.is_stopped() {
            return;
        }
        let misses = misses.iter().flatten().flatten().flat_map(|line| line.0);
        // Positive floats sort like their bits, so one integer holds both cost and row.
        let mut keys: Vec<u64> = (0..self.rows.n_rows())
            .zip(misses)
            .map(|(row, misses)| {
                u64::from(!(misses * self.rows.weight(row)).to_bits()) << 32 | row as u64
            })
            .collect();
        keys.sort_unstable();
        let order: Vec<u32> = keys.into_iter().map(|key| key as u32).collect();
        self.rows.reorder(&order);
        self.counts = counts(&self.rows);
        self.n_reorderings += 1;
    }

    #[inline(always)]
    fn add_misses<S: Simd>(
        &self,
        simd: S,
        genes: &[f32],
        first_block: usize,
        misses: &mut [Plane],
        scratch: &mut Scratch,
    ) {
        self.layout.decode(genes, &mut scratch.decoded);
        for (index, misses) in (first_block..).zip(misses) {
            let block = self.rows.block(index);
            let outputs = self.outputs::<S, DEPTH>(simd, genes, index, scratch);
            for (at, misses) in misses.iter_mut().enumerate() {
                let before = misses.load(simd);
                misses.store(
                    loss::hits(simd, outputs, block.labels, at).select(before, before + 1.0),
                );
            }
        }
    }

    /// The outputs of the decoded genes for a block's first `LINES` lines.
    #[inline(always)]
    fn outputs<'a, S: Simd, const LINES: usize>(
        &self,
        simd: S,
        genes: &[f32],
        block: usize,
        Scratch { decoded, places, holds }: &'a mut Scratch,
    ) -> &'a [Plane] {
        let (place, wanted) = (block.min(KEPT_BLOCKS), (self.n_reorderings, block));
        let planes = &mut places[place];
        if holds[place].replace(wanted) != Some(wanted) {
            let inputs = self.rows.block(block).inputs;
            planes.resize_with(self.layout.n_neurons(), Plane::default);
            planes[..inputs.len()].copy_from_slice(inputs);
        }
        self.layout.forward::<S, LINES>(simd, genes, decoded, planes)
    }
}

fn counts(rows: &Rows) -> Vec<u32> {
    let factor = FULL_COUNT / f64::from(rows.heaviest());
    let count = |row| ((f64::from(rows.weight(row)) * factor + 0.5) as u32).max(1);
    let mut counts: Vec<u32> = (0..rows.n_rows()).map(count).collect();
    counts.resize(rows.n_blocks() * BLOCK, 0);
    counts
}
