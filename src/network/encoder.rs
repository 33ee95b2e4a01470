//! From a table's raw columns to a network's inputs, for searching and predicting alike.

use super::rows::{BLOCK, Plane, Rows};
use crate::error::Result;
use crate::simd::*;

/// Inputs are held within ± this, so that no row, however far away, overflows a network.
pub const INPUT_LIMIT: f32 = 1e6;

/// Raw values: numbers as the user gave them, categories as codes, NaN where one is missing.
pub trait Table: Sync {
    /// Rows and columns.
    fn shape(&self) -> (usize, usize);
    /// Fills `values` from a column, starting at row `first`.
    fn read(&self, column: usize, first: usize, values: &mut [f64]);
}

/// `(value − shift) / scale`, where the value is a column's or, with a code, whether it has that.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub column: usize,
    pub code: Option<f64>,
    pub shift: f64,
    pub scale: f64,
    /// Stands in for a missing value.
    pub fill: f64,
}

#[derive(Clone, Debug)]
pub struct Encoder {
    n_columns: usize,
    inputs: Vec<Input>,
}

/// A block of one column, aligned so that no vector straddles two cache lines.
#[repr(align(64))]
struct Cells([f64; BLOCK]);

impl Encoder {
    pub fn new(n_columns: usize, inputs: Vec<Input>) -> Result<Self> {
        for &Input { column, shift, scale, fill, .. } in &inputs {
            ensure!(column < n_columns, "an input reads column {column} of {n_columns}");
            ensure!(
                shift.is_finite() && fill.is_finite() && scale.is_normal() && scale > 0.0,
                "column {column} cannot have shift {shift:e}, scale {scale:e} and fill {fill:e}"
            );
        }
        Ok(Self { n_columns, inputs })
    }

    pub fn n_inputs(&self) -> usize {
        self.inputs.len()
    }

    pub fn only(&self, inputs: &[usize]) -> Self {
        Self { inputs: inputs.iter().map(|&input| self.inputs[input]).collect(), ..*self }
    }

    pub fn rows(
        &self,
        level: Level,
        table: &dyn Table,
        labels: &[u32],
        weights: &[f64],
        n_classes: usize,
    ) -> Result<Rows> {
        let n_rows = table.shape().0;
        ensure!(labels.len() == n_rows, "{n_rows} rows have {} labels", labels.len());
        let mut rows = Rows::new(self.n_inputs(), n_classes, labels, weights)?;
        for block in 0..rows.n_blocks() {
            self.encode_block(level, table, block * BLOCK, rows.inputs_mut(block))?;
        }
        Ok(rows)
    }

    /// Encodes the block of rows that starts at `first`, into one plane for each input.
    pub fn encode_block(
        &self,
        level: Level,
        table: &dyn Table,
        first: usize,
        planes: &mut [Plane],
    ) -> Result<()> {
        let (n_rows, n_columns) = table.shape();
        ensure!(
            n_columns == self.n_columns,
            "the table has {n_columns} columns, not {}",
            self.n_columns
        );
        let Cells(raw) = &mut Cells([f64::NAN; BLOCK]);
        let mut last_read = None;
        for (input, plane) in self.inputs.iter().zip(planes) {
            if last_read.replace(input.column) != Some(input.column) {
                table.read(input.column, first, &mut raw[..BLOCK.min(n_rows - first)]);
            }
            let finite = vectorized!(level, simd => input.encode(simd, raw, plane));
            ensure!(
                finite,
                "column {} holds infinity in row {} (both counted from 0); use NaN for a missing value",
                input.column,
                first + raw.iter().take_while(|value| !value.is_infinite()).count()
            );
        }
        Ok(())
    }
}

impl Input {
    /// Returns whether no value was infinite.
    #[inline(always)]
    fn encode<S: Simd>(&self, simd: S, raw: &[f64; BLOCK], plane: &mut Plane) -> bool {
        let zero = f64x8::splat(simd, 0.0);
        let (one, fill) = (zero + 1.0, f64x8::splat(simd, self.fill));
        let factor = self.scale.recip();
        let mut largest = zero;
        for (line, [low, high]) in plane.iter_mut().zip(raw.as_chunks().0.as_chunks().0) {
            let halves = [f64x8::load_array_ref(simd, low), f64x8::load_array_ref(simd, high)];
            let [low, high] = each!(raw in halves => {
                let missing = raw.is_nan();
                largest = largest.max(missing.select(zero, raw.abs()));
                let known = match self.code {
                    Some(code) => raw.simd_eq(code).select(one, zero),
                    None => raw,
                };
                (missing.select(fill, known) - self.shift) * factor
            });
            line.store(low.narrow(high).clamp(-INPUT_LIMIT, INPUT_LIMIT));
        }
        largest.is_finite().all_true()
    }
}
