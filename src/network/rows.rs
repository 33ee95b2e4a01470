//! Labelled rows, laid out for the forward pass: in blocks, one plane for each input.

use rand::Rng;
use rand::seq::SliceRandom;

use crate::error::Result;
use crate::simd::{LANES, Line};

/// Vectors in a plane: enough independent sums to hide the latency of a multiply-add.
pub const DEPTH: usize = 4;
/// Rows in a block.
pub const BLOCK: usize = DEPTH * LANES;

/// One value for each row of a block.
pub type Plane = [Line; DEPTH];

pub fn planes(count: usize) -> Vec<Plane> {
    vec![Plane::default(); count]
}

pub fn cell(plane: &Plane, row: usize) -> f32 {
    plane[row % BLOCK / LANES].0[row % LANES]
}

pub fn cell_mut(plane: &mut Plane, row: usize) -> &mut f32 {
    &mut plane[row % BLOCK / LANES].0[row % LANES]
}

/// Copies planes to `out` row after row, for as many rows as it has room.
pub fn write_rows(planes: &[Plane], out: &mut [f32]) {
    for (row, out) in out.chunks_mut(planes.len()).enumerate() {
        out.iter_mut().zip(planes).for_each(|(out, plane)| *out = cell(plane, row));
    }
}

/// A view of [`BLOCK`] rows. Those that pad the last block weigh nothing.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub inputs: &'a [Plane],
    /// Class indices, as floats so that they compare in the same registers.
    pub labels: &'a Plane,
    pub weights: &'a Plane,
}

#[derive(Clone)]
pub struct Rows {
    n_rows: usize,
    n_inputs: usize,
    n_classes: usize,
    /// For each block its inputs, then its labels, then its weights.
    planes: Vec<Plane>,
}

impl Rows {
    /// Rows whose inputs are all zero until [`inputs_mut`](Self::inputs_mut) fills them in.
    /// Weights keep their ratios, and are scaled to a mean of 1.
    pub fn new(n_inputs: usize, n_classes: usize, labels: &[u32], weights: &[f64]) -> Result<Self> {
        let n_rows = labels.len();
        ensure!(n_rows > 0, "a search needs at least one row, not 0");
        ensure!(n_rows <= 1 << 28, "{n_rows} rows are more than the limit of {}", 1 << 28);
        ensure!(weights.len() == n_rows, "{n_rows} rows have {} weights", weights.len());
        ensure!((2..=1 << 16).contains(&n_classes), "{n_classes} is no usable number of classes");
        for (&label, &weight) in labels.iter().zip(weights) {
            ensure!((label as usize) < n_classes, "class {label} is not one of {n_classes}");
            ensure!(weight > 0.0 && weight.is_finite(), "a weight must be positive, not {weight}");
        }
        let largest = weights.iter().copied().fold(0.0, f64::max);
        let mean = weights.iter().map(|weight| weight / largest).sum::<f64>() / n_rows as f64;
        let mut rows = Self::blank(n_rows, n_inputs, n_classes);
        for (row, (&label, weight)) in labels.iter().zip(weights).enumerate() {
            rows.set_label(row, label as usize);
            *rows.value_mut(row, n_inputs + 1) = ((weight / largest / mean) as f32).max(1e-12);
        }
        Ok(rows)
    }

    fn blank(n_rows: usize, n_inputs: usize, n_classes: usize) -> Self {
        let planes = planes(n_rows.div_ceil(BLOCK) * (n_inputs + 2));
        Self { n_rows, n_inputs, n_classes, planes }
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    pub fn n_inputs(&self) -> usize {
        self.n_inputs
    }

    pub fn n_classes(&self) -> usize {
        self.n_classes
    }

    pub fn n_blocks(&self) -> usize {
        self.n_rows.div_ceil(BLOCK)
    }

    #[inline(always)]
    pub fn block(&self, index: usize) -> Block<'_> {
        let planes = &self.planes[index * (self.n_inputs + 2)..][..self.n_inputs + 2];
        let (inputs, rest) = planes.split_at(self.n_inputs);
        Block { inputs, labels: &rest[0], weights: &rest[1] }
    }

    pub fn inputs_mut(&mut self, block: usize) -> &mut [Plane] {
        &mut self.planes[block * (self.n_inputs + 2)..][..self.n_inputs]
    }

    pub fn input(&self, row: usize, input: usize) -> f32 {
        cell(&self.planes[row / BLOCK * (self.n_inputs + 2) + input], row)
    }

    pub fn point(&self, row: usize) -> Vec<f32> {
        (0..self.n_inputs).map(|input| self.input(row, input)).collect()
    }

    pub fn label(&self, row: usize) -> usize {
        self.input(row, self.n_inputs) as usize
    }

    pub fn weight(&self, row: usize) -> f32 {
        self.input(row, self.n_inputs + 1)
    }

    pub fn set_input(&mut self, row: usize, input: usize, value: f32) {
        *self.value_mut(row, input) = value;
    }

    pub fn set_label(&mut self, row: usize, class: usize) {
        *self.value_mut(row, self.n_inputs) = class as f32;
    }

    pub fn scale_weight(&mut self, row: usize, factor: f32) {
        *self.value_mut(row, self.n_inputs + 1) *= factor;
    }

    pub fn total_weight(&self) -> f64 {
        (0..self.n_rows).map(|row| f64::from(self.weight(row))).sum()
    }

    /// Each class's share of the weight.
    pub fn class_shares(&self) -> Vec<f64> {
        let (mut shares, total) = (vec![0.0; self.n_classes], self.total_weight());
        (0..self.n_rows)
            .for_each(|row| shares[self.label(row)] += f64::from(self.weight(row)) / total);
        shares
    }

    pub fn heaviest(&self) -> f32 {
        (0..self.n_rows).map(|row| self.weight(row)).fold(0.0, f32::max)
    }

    /// For each class, its rows.
    pub fn by_class(&self) -> Vec<Vec<u32>> {
        let mut classes = vec![Vec::new(); self.n_classes];
        (0..self.n_rows).for_each(|row| classes[self.label(row)].push(row as u32));
        classes
    }

    /// Puts row `order[i]` in place `i`, a column at a time, so that no second table is needed.
    pub fn reorder(&mut self, order: &[u32]) {
        let mut column = vec![0.0; self.n_rows];
        for index in 0..self.n_inputs + 2 {
            column.iter_mut().enumerate().for_each(|(row, value)| *value = self.input(row, index));
            for (place, &row) in order.iter().enumerate() {
                *self.value_mut(place, index) = column[row as usize];
            }
        }
    }

    /// Puts the rows in random order, and returns where each came from.
    pub fn shuffle(&mut self, random: &mut impl Rng) -> Vec<u32> {
        let mut order: Vec<u32> = (0..self.n_rows as u32).collect();
        order.shuffle(random);
        self.reorder(&order);
        order
    }

    /// A copy of these rows, with their weights as they are.
    pub fn subset(&self, rows: &[u32]) -> Self {
        let mut subset = Self::blank(rows.len(), self.n_inputs, self.n_classes);
        for (place, &row) in rows.iter().enumerate() {
            for index in 0..self.n_inputs + 2 {
                *subset.value_mut(place, index) = self.input(row as usize, index);
            }
        }
        subset
    }

    /// These rows, and then the others.
    pub fn joined(&self, others: &Self) -> Self {
        let mut joined = Self::blank(self.n_rows + others.n_rows, self.n_inputs, self.n_classes);
        joined.planes[..self.planes.len()].copy_from_slice(&self.planes);
        for row in 0..others.n_rows {
            for index in 0..self.n_inputs + 2 {
                *joined.value_mut(self.n_rows + row, index) = others.input(row, index);
            }
        }
        joined
    }

    fn value_mut(&mut self, row: usize, index: usize) -> &mut f32 {
        cell_mut(&mut self.planes[row / BLOCK * (self.n_inputs + 2) + index], row)
    }
}
