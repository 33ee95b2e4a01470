//! A fitted network on a raw table.

use super::encoder::{Encoder, Table};
use super::rows::{BLOCK, DEPTH, Plane, cell, planes, write_rows};
use super::{Network, loss};
use crate::error::Result;
use crate::simd::*;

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
    pub fn outputs(&self, level: Level, table: &dyn Table, out: &mut [f32]) -> Result<()> {
        self.for_each_block(level, table, out, self.n_classes(), write_rows)
    }

    /// Fills `out` with each row's class.
    pub fn classify(&self, level: Level, table: &dyn Table, out: &mut [isize]) -> Result<()> {
        self.for_each_block(level, table, out, 1, |outputs, out| {
            let classes = winners(level, outputs);
            out.iter_mut().enumerate().for_each(|(row, out)| *out = cell(&classes, row) as isize);
        })
    }

    /// Fills `out` with each row's probabilities, whose first largest is always at its class.
    pub fn probabilities(&self, level: Level, table: &dyn Table, out: &mut [f64]) -> Result<()> {
        let mut odds = planes(self.n_classes());
        self.for_each_block(level, table, out, self.n_classes(), |outputs, out| {
            vectorized!(level, simd => for at in 0..DEPTH {
                loss::softmax_odds(simd, outputs, self.temperature, at, &mut odds);
            });
            let classes = winners(level, outputs);
            for (row, out) in out.chunks_mut(outputs.len()).enumerate() {
                let class = cell(&classes, row) as usize;
                for (index, (out, odds)) in out.iter_mut().zip(&odds).enumerate() {
                    // Outputs a hair apart have equal odds; the earlier loser must not tie.
                    let most = if index < class { 1.0 - 1e-12 } else { 1.0 };
                    *out = f64::from(cell(odds, row)).min(most);
                }
                let share = out.iter().sum::<f64>().recip();
                out.iter_mut().for_each(|odds| *odds *= share);
            }
        })
    }

    fn for_each_block<T>(
        &self,
        level: Level,
        table: &dyn Table,
        out: &mut [T],
        width: usize,
        mut write: impl FnMut(&[Plane], &mut [T]),
    ) -> Result<()> {
        let mut planes = planes(self.network.n_inputs + self.network.nodes.len());
        let (inputs, nodes) = planes.split_at_mut(self.network.n_inputs);
        for (block, out) in out.chunks_mut(BLOCK * width).enumerate() {
            self.encoder.encode_block(level, table, block * BLOCK, inputs)?;
            write(self.network.forward(level, inputs, nodes), out);
        }
        Ok(())
    }
}

fn winners(level: Level, outputs: &[Plane]) -> Plane {
    let mut classes = Plane::default();
    vectorized!(level, simd => for (at, line) in classes.iter_mut().enumerate() {
        line.store(loss::winner(simd, outputs, at).1);
    });
    classes
}
