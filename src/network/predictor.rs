//! A fitted network on a raw table.

use std::thread::Builder;

use super::encoder::{Encoder, Table};
use super::rows::{BLOCK, DEPTH, Plane, cell, planes, write_rows};
use super::{Network, loss};
use crate::error::{Error, Result};
use crate::simd::*;

/// In parameters times blocks: about a fifth of a millisecond, which pays for starting a thread.
const WORK_A_THREAD: usize = 150_000;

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
        let run = |first_block: usize, out: &mut [T]| {
            let mut planes = planes(n_inputs + nodes.len() + n_outputs);
            let (inputs, rest) = planes.split_at_mut(*n_inputs);
            let (scratch, nodes) = rest.split_at_mut(*n_outputs);
            for (block, out) in (first_block..).zip(out.chunks_mut(BLOCK * width)) {
                self.encoder.encode_block(job.level, job.table, block * BLOCK, inputs)?;
                write(self.network.forward(job.level, inputs, nodes), scratch, out);
            }
            Ok(())
        };
        let n_blocks = out.len().div_ceil(BLOCK * width);
        // In a table stored row by row, each input fetches a cache line of eight cells.
        let fetched = job.table.shape().1.min(8 * n_inputs);
        let work =
            n_blocks * (self.network.n_parameters() + 12 * (n_inputs + n_outputs) + 4 * fetched);
        let threads = job.threads.min(work / WORK_A_THREAD);
        if threads < 2 {
            return run(0, out);
        }
        let blocks_each = n_blocks.div_ceil(threads);
        let (own, others) = out.split_at_mut((blocks_each * BLOCK * width).min(out.len()));
        std::thread::scope(|scope| {
            let parts = (1..).zip(others.chunks_mut(blocks_each * BLOCK * width));
            let start = |(part, out): (usize, _)| {
                Builder::new().spawn_scoped(scope, move || run(part * blocks_each, out))
            };
            let helpers: std::io::Result<Vec<_>> = parts.map(start).collect();
            let helpers = helpers
                .map_err(|cause| Error(format!("cannot start {threads} threads: {cause}")))?;
            run(0, own)?;
            helpers
                .into_iter()
                .try_for_each(|helper| helper.join().expect("prediction does not panic"))
        })
    }
}

fn winners(level: Level, outputs: &[Plane]) -> Plane {
    let mut classes = Plane::default();
    vectorized!(level, simd => for (at, line) in classes.iter_mut().enumerate() {
        line.store(loss::winner(simd, outputs, at).1);
    });
    classes
}
