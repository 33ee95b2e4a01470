//! Fits the linear outputs of an RBF network to one-hot targets, by LMS or by ridge regression.

mod lms;

use nalgebra::DMatrix;

use super::rows::{Block, DEPTH, Plane, Rows};
use super::{Link, MAX_WEIGHT, Network, Node, forward, loss};
use crate::error::{Result, choose};
use crate::simd::*;

pub const LMS_RATE: f32 = 0.1;
pub const LMS_PASSES: usize = 10;
/// The ridge penalty for each unit of the rows' weight.
pub const RIDGE: f64 = 1e-5;
/// Up to 8 MB of the units' values are kept from fitting for scoring; the rest are computed twice.
const KEPT_PLANES: usize = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solver {
    Lms,
    Ridge,
}

/// Fits and scores networks on one set of rows.
pub struct Readout {
    pub rows: Rows,
    solver: Solver,
    heaviest: f32,
    total_weight: f64,
}

/// Says whether to give up a fit, which can take seconds for hundreds of units.
pub type GiveUp<'a> = &'a dyn Fn() -> bool;

#[derive(Default)]
pub struct Scratch {
    planes: Vec<Plane>,
    /// A column of weights for each class and then for each unit, one problem a lane.
    columns: Vec<Line>,
    spare: Vec<Line>,
}

impl Solver {
    pub fn parse(name: &str) -> Result<Self> {
        choose("solver", name, &[("lms", Self::Lms), ("ridge", Self::Ridge)])
    }
}

impl Readout {
    pub fn new(rows: Rows, solver: Solver) -> Self {
        Self { heaviest: rows.heaviest(), total_weight: rows.total_weight(), rows, solver }
    }

    /// The network of these units, and its weighted classification error, unless it gave up.
    pub fn fit(
        &self,
        level: Level,
        mut nodes: Vec<Node>,
        scratch: &mut Scratch,
        give_up: GiveUp,
    ) -> Option<(Network, f64)> {
        let (n_units, n_outputs) = (nodes.len(), self.rows.n_classes());
        let weights = match self.solver {
            // No step can overshoot at a rate of 1 / units, since each unit's value is at most 1.
            Solver::Lms => [LMS_RATE, 1.0 / n_units as f32]
                .into_iter()
                .map(|rate| self.lms(level, &nodes, rate, scratch, give_up))
                .find(|weights| weights.iter().all(|weight| weight.abs() <= MAX_WEIGHT)),
            Solver::Ridge => self.ridge(level, &nodes, scratch, give_up),
        };
        if give_up() {
            return None;
        }
        let weights = weights.unwrap_or_else(|| vec![1.0; n_units * n_outputs]);
        let n_inputs = self.rows.n_inputs();
        nodes.extend(weights.chunks(n_units).map(|weights| {
            Node::linear(
                0.0,
                (n_inputs..).zip(weights).map(|(unit, &w)| Link::new(unit, w)).collect(),
            )
        }));

        let mut missed = 0.0;
        for index in 0..self.rows.n_blocks() {
            let block = self.rows.block(index);
            let (planes, kept) = planes_of_block(&mut scratch.planes, index, nodes.len());
            forward::run(level, &nodes, if kept { n_units } else { 0 }, block.inputs, planes);
            let outputs = &planes[n_units..];
            missed +=
                f64::from(vectorized!(level, simd => loss::missed_weight(simd, outputs, block)));
        }
        Some((Network { n_inputs, n_outputs, nodes }, missed / self.total_weight))
    }

    /// Gives `visit` each block, the units' values on it, and the columns, which start at zero.
    fn sweep(
        &self,
        level: Level,
        units: &[Node],
        scratch: &mut Scratch,
        give_up: GiveUp,
        mut visit: impl FnMut(Block, &[Plane], &mut [Line]),
    ) {
        let n_nodes = units.len() + self.rows.n_classes();
        scratch.columns.clear();
        scratch.columns.resize(n_nodes * units.len(), Line::default());
        for index in (0..self.rows.n_blocks()).take_while(|_| !give_up()) {
            let block = self.rows.block(index);
            let (planes, _) = planes_of_block(&mut scratch.planes, index, n_nodes);
            forward::run(level, units, 0, block.inputs, planes);
            visit(block, &planes[..units.len()], &mut scratch.columns);
        }
    }

    /// The weights, class after class.
    fn lms(
        &self,
        level: Level,
        units: &[Node],
        rate: f32,
        scratch: &mut Scratch,
        give_up: GiveUp,
    ) -> Vec<f32> {
        self.sweep(level, units, scratch, give_up, |block, values, maps| {
            vectorized!(level, simd => lms::steps(simd, block, values, rate / self.heaviest, maps));
        });
        let Scratch { columns: maps, spare, .. } = scratch;
        vectorized!(level, simd => lms::weights(simd, units.len(), maps, spare, give_up))
    }

    fn ridge(
        &self,
        level: Level,
        units: &[Node],
        scratch: &mut Scratch,
        give_up: GiveUp,
    ) -> Option<Vec<f32>> {
        let (n_units, n_classes) = (units.len(), self.rows.n_classes());
        let mut sums = DMatrix::<f64>::zeros(n_units, n_classes + n_units);
        self.sweep(level, units, scratch, give_up, |block, values, _| {
            vectorized!(level, simd => add_products(simd, block, values, sums.as_mut_slice()));
        });
        let mut gram = sums.columns(n_classes, n_units).into_owned();
        (0..n_units).for_each(|unit| gram[(unit, unit)] += RIDGE * self.total_weight);
        let weights = gram.cholesky()?.solve(&sums.columns(0, n_classes));
        Some(weights.iter().map(|&weight| weight as f32).collect())
    }
}

/// Room for a block's nodes, and whether it is that block's alone.
fn planes_of_block(planes: &mut Vec<Plane>, block: usize, n_nodes: usize) -> (&mut [Plane], bool) {
    let kept = (block + 1) * n_nodes <= KEPT_PLANES;
    let start = if kept { block * n_nodes } else { KEPT_PLANES };
    if planes.len() < start + n_nodes {
        planes.resize(start + n_nodes, Plane::default());
    }
    (&mut planes[start..start + n_nodes], kept)
}

/// What a column is fitted to: a class's one-hot target or, after those, a unit's own value.
#[inline(always)]
fn targets<S: Simd>(
    simd: S,
    block: Block,
    values: &[Plane],
    n_classes: usize,
    column: usize,
) -> forward::Sums<S> {
    let mut targets = [splat(simd, 0.0); DEPTH];
    for (at, target) in targets.iter_mut().enumerate() {
        *target = match column.checked_sub(n_classes) {
            None => loss::target(block.labels[at].load(simd), column),
            Some(unit) => values[unit][at].load(simd),
        };
    }
    targets
}

/// Adds the block's weighted products of each column's target with each unit's value.
#[inline(always)]
fn add_products<S: Simd>(simd: S, block: Block, values: &[Plane], sums: &mut [f64]) {
    let n_classes = sums.len() / values.len() - values.len();
    for (column, sums) in sums.chunks_exact_mut(values.len()).enumerate() {
        let mut weighted = targets(simd, block, values, n_classes, column);
        for (target, weights) in weighted.iter_mut().zip(block.weights) {
            *target *= weights.load(simd);
        }
        for (sum, plane) in sums.iter_mut().zip(values) {
            *sum += f64::from(forward::dot(&weighted, plane, splat(simd, 0.0)).reduce_sum());
        }
    }
}
