//! A fitted network on a raw table.

use std::sync::Mutex;
use std::thread::Builder;

use super::encoder::{Encoder, Table};
use super::rows::{BLOCK, DEPTH, Plane, cell, planes, write_rows};
use super::{Network, loss};
use crate::error::{Error, Result};
use crate::simd::*;

/// In parameters times blocks: about a fifth of a millisecond, which pays for starting a thread.
const WORK_A_THREAD: usize = 150_000;
const PARTS_A_THREAD: usize = 24;

/// A table to predict for, and the means.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub table: &'a dyn Table,
    pub level: Level,
    /// At most; a small job takes one.
    pub threads: usize,
}

pub struct Predictor {
    /// Only the inputs that the network reads.
    encoder: Encoder,
    network: Network,
    temperature: f32,
}

impl Predictor {
    pub fn new(encoder: &Encoder, mut network: Network, temperature: f32) -> Result<Self> {
        network.check(encoder.n_inputs(), network.n_outputs)?;
        ensure!(
            (1e-30..=1e30).contains(&temperature),
            "the temperature must be within 1e-30 and 1e30, not {temperature:e}"
        );
        let encoder = encoder.only(&network.drop_unused_inputs());
        Ok(Self { encoder, network, temperature })
    }

    pub fn n_classes(&self) -> usize {
        self.network.n_outputs
    }

    /// Fills `out` with each row's outputs, row after row.
    pub fn outputs(&self, job: Job, out: &mut [f32]) -> Result<()> {
        self.for_each_block(job, out, self.n_classes(), |outputs, _, out| write_rows(outputs, out))
    }

    /// Fills `out` with each row's class.
    pub fn classify(&self, job: Job, out: &mut [isize]) -> Result<()> {
        self.for_each_block(job, out, 1, |outputs, _, out| {
            let classes = winners(job.level, outputs);
            out.iter_mut().enumerate().for_each(|(row, out)| *out = cell(&classes, row) as isize);
        })
    }

    /// Fills `out` with each row's probabilities, whose first largest is always at its class.
    pub fn probabilities(&self, job: Job, out: &mut [f64]) -> Result<()> {
        self.for_each_block(job, out, self.n_classes(), |outputs, odds, out| {
            vectorized!(job.level, simd => for at in 0..DEPTH {
                loss::softmax_odds(simd, outputs, self.temperature, at, odds);
            });
            let classes = winners(job.level, outputs);
            for (row, out) in out.chunks_mut(outputs.len()).enumerate() {
                let class = cell(&classes, row) as usize;
                for (index, (out, odds)) in out.iter_mut().zip(&*odds).enumerate() {
                    // Outputs a hair apart have equal odds; the earlier loser must not tie.
                    let most = if index < class { 1.0 - 1e-12 } else { 1.0 };
                    *out = f64::from(cell(odds, row)).min(most);
                }
                let share = out.iter().sum::<f64>().recip();
                out.iter_mut().for_each(|odds| *odds *= share);
            }
        })
    }

    /// Has `write` fill each block's part of `out` from its outputs and some scratch planes.
    fn for_each_block<T: Send>(
        &self,
        job: Job,
        out: &mut [T],
        width: usize,
        write: impl Fn(&[Plane], &mut [Plane], &mut [T]) + Sync,
    ) -> Result<()> {
        let Network { n_inputs, n_outputs, nodes } = &self.network;
        // In a table stored row by row, each input fetches a cache line of eight cells.
        let fetched = job.table.shape().1.min(8 * n_inputs);
        let block_work = self.network.n_parameters() + 12 * (n_inputs + n_outputs) + 4 * fetched;
        let work = out.len().div_ceil(BLOCK * width) * block_work;
        let threads = job.threads.min(work / WORK_A_THREAD).max(1);

        // The work is dealt out in parts, so that a thread that starts late holds nobody up.
        let blocks_a_part = (work / threads / PARTS_A_THREAD).div_ceil(block_work).max(1);
        let parts = (0..).step_by(blocks_a_part).zip(out.chunks_mut(blocks_a_part * BLOCK * width));
        let parts = Mutex::new(parts);
        let next_part = || parts.lock().expect("prediction does not panic").next();
        let run = || -> std::result::Result<(), (usize, Error)> {
            let mut planes = planes(n_inputs + nodes.len() + n_outputs);
            let (inputs, rest) = planes.split_at_mut(*n_inputs);
            let (scratch, nodes) = rest.split_at_mut(*n_outputs);
            while let Some((first_block, out)) = next_part() {
                for (block, out) in (first_block..).zip(out.chunks_mut(BLOCK * width)) {
                    let encoded =
                        self.encoder.encode_block(job.level, job.table, block * BLOCK, inputs);
                    encoded.map_err(|error| (block, error))?;
                    write(self.network.forward(job.level, inputs, nodes), scratch, out);
                }
            }
            Ok(())
        };
        let outcomes = std::thread::scope(|scope| {
            // Where a thread cannot start, the others do its share.
            let helpers: Vec<_> =
                (1..threads).filter_map(|_| Builder::new().spawn_scoped(scope, run).ok()).collect();
            let joined =
                helpers.into_iter().map(|helper| helper.join().expect("prediction does not panic"));
            std::iter::once(run()).chain(joined).collect::<Vec<_>>()
        });
        let first_error =
            outcomes.into_iter().filter_map(|outcome| outcome.err()).min_by_key(|error| error.0);
        first_error.map_or(Ok(()), |(_, error)| Err(error))
    }
}

fn winners(level: Level, outputs: &[Plane]) -> Plane {
    let mut classes = Plane::default();
    vectorized!(level, simd => for (at, line) in classes.iter_mut().enumerate() {
        line.store(loss::winner(simd, outputs, at).1);
    });
    classes
}
