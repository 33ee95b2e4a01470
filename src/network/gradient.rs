//! The backward pass: a loss's gradient, and its curvature.
//!
//! Results come one for each parameter, node by node: the constant, then the links.

use std::ops::Range;

use super::forward::{Sums, Values, dot};
use super::loss::{Loss, Targets};
use super::rows::{BLOCK, DEPTH, Plane, Rows, cell, planes};
use super::{Kind, Link, Network, Node};
use crate::simd::*;

/// Errors below this are dropped, since their products would be slow subnormal numbers.
const NEGLIGIBLE: f32 = 1e-12;

/// Rows to learn from.
#[derive(Clone)]
pub struct Lesson {
    pub rows: Rows,
    /// For each block, a plane of probabilities for each class, to stand in for the labels.
    pub soft_targets: Option<Vec<Plane>>,
    pub loss: Loss,
}

/// Σ h·t and Σ h·t² over the rows, where h estimates the loss's curvature in a node's sum.
///
/// For a neuron's link t is the source, and for a radial unit's (source − centre)² / radius². For a
/// bias t is 1. For a radius the first is Σ h, and in the second t is the whole sum.
pub type Moments = [f32; 2];

#[derive(Default)]
pub struct Backward {
    values: Vec<Plane>,
    /// What each node's function was applied to.
    sums: Vec<Plane>,
    /// The loss's slope in each node's value.
    errors: Vec<Plane>,
    /// Lane by lane, one for each parameter, or two for moments.
    totals: Vec<Line>,
}

impl Lesson {
    /// Cross-entropy against the rows' own labels.
    pub fn from_labels(rows: Rows) -> Self {
        Self { rows, soft_targets: None, loss: Loss::CROSS_ENTROPY }
    }

    /// The weighted mean of a network's loss.
    pub fn mean_loss(&self, level: Level, network: &Network) -> f64 {
        let (mut values, mut slopes) = (planes(network.nodes.len()), planes(network.n_outputs));
        let of_block = |index: usize| {
            let targets = self.targets(index);
            let outputs = network.forward(level, targets.block.inputs, &mut values);
            f64::from(
                vectorized!(level, simd => self.loss.on_block(simd, outputs, targets, &mut slopes)),
            )
        };
        (0..self.rows.n_blocks()).map(of_block).sum::<f64>() / self.rows.total_weight()
    }

    #[inline(always)]
    fn targets(&self, block: usize) -> Targets<'_> {
        let soft = self.soft_targets.as_deref().map(|soft| &soft[block * self.rows.n_classes()..]);
        Targets { block: self.rows.block(block), soft }
    }

    /// The probability that a row should give a class.
    pub fn target(&self, row: usize, class: usize) -> f32 {
        match &self.soft_targets {
            Some(soft) => cell(&soft[row / BLOCK * self.rows.n_classes() + class], row),
            None => f32::from(self.rows.label(row) == class),
        }
    }
}

impl Backward {
    /// The weighted sum of the loss. A radius's slope is that of its logarithm.
    pub fn gradient(
        &mut self,
        level: Level,
        network: &Network,
        lesson: &Lesson,
        blocks: Range<usize>,
        gradient: &mut [f32],
    ) -> f64 {
        vectorized!(level, simd => {
            let loss = self.sweep::<_, false>(simd, network, lesson, blocks, gradient.len());
            for (slope, total) in gradient.iter_mut().zip(&self.totals) {
                *slope = total.load(simd).reduce_sum();
            }
            loss
        })
    }

    pub fn moments(
        &mut self,
        level: Level,
        network: &Network,
        lesson: &Lesson,
        blocks: Range<usize>,
    ) -> Vec<Moments> {
        let count: usize = network.nodes.iter().map(|node| 1 + node.links.len()).sum();
        let mut moments = vec![[0.0; 2]; count];
        vectorized!(level, simd => {
            self.sweep::<_, true>(simd, network, lesson, blocks, 2 * count);
            for (moment, total) in moments.as_flattened_mut().iter_mut().zip(&self.totals) {
                *moment = total.load(simd).reduce_sum();
            }
        });
        moments
    }

    #[inline(always)]
    fn sweep<S: Simd, const MOMENTS: bool>(
        &mut self,
        simd: S,
        network: &Network,
        lesson: &Lesson,
        blocks: Range<usize>,
        n_totals: usize,
    ) -> f64 {
        let Self { values, sums, errors, totals } = self;
        let n_hidden = network.n_hidden();
        for planes in [&mut *values, sums, errors] {
            planes.resize(network.nodes.len(), Plane::default());
        }
        totals.clear();
        totals.resize(n_totals, Line::default());
        let mut loss = 0.0;
        for index in blocks {
            let block = lesson.rows.block(index);
            for (place, (node, sums)) in network.nodes.iter().zip(sums.iter_mut()).enumerate() {
                let (earlier, rest) = values.split_at_mut(place);
                let found = node.evaluate(
                    simd,
                    Values { inputs: block.inputs, nodes: earlier },
                    &mut rest[0],
                );
                if node.kind != Kind::LINEAR {
                    store_all(found, sums);
                }
            }

            let (hidden_errors, output_errors) = errors.split_at_mut(n_hidden);
            hidden_errors.fill(Plane::default());

            loss += f64::from(lesson.loss.on_block(
                simd,
                &values[n_hidden..],
                lesson.targets(index),
                output_errors,
            ));
            weigh::<S, MOMENTS>(simd, block.weights, output_errors);

            let mut unfilled = &mut totals[..];
            for (place, node) in network.nodes.iter().enumerate().rev() {
                let count = (1 + node.links.len()) * (1 + usize::from(MOMENTS));
                let (rest, own) = unfilled.split_at_mut(unfilled.len() - count);
                unfilled = rest;
                let slopes = slopes(simd, node, &sums[place], &values[place], &errors[place]);
                let values = Values { inputs: block.inputs, nodes: values };
                if node.kind == Kind::Radial {
                    radial_back::<S, MOMENTS>(node, slopes, &sums[place], values, errors, own);
                } else {
                    neuron_back::<S, MOMENTS>(node, slopes, values, errors, own);
                }
            }
        }
        loss
    }
}

/// Scales the outputs' errors by the rows' weights or, for moments, so that their squares
/// estimate the curvature: with two classes |p − target| / 2 has the mean p·(1 − p).
#[inline(always)]
fn weigh<S: Simd, const MOMENTS: bool>(simd: S, weights: &Plane, errors: &mut [Plane]) {
    for at in 0..DEPTH {
        let mut factor = weights[at].load(simd);
        if MOMENTS {
            let mut size = splat(simd, 1e-6);
            for plane in errors.iter() {
                size += plane[at].load(simd).abs();
            }
            factor = (factor / size).sqrt();
        }
        for plane in errors.iter_mut() {
            plane[at].store(plane[at].load(simd) * factor);
        }
    }
}

/// The loss's slope in a node's sum.
#[inline(always)]
fn slopes<S: Simd>(simd: S, node: &Node, sums: &Plane, values: &Plane, errors: &Plane) -> Sums<S> {
    let mut slopes = [splat(simd, 0.0); DEPTH];
    for (at, slope) in slopes.iter_mut().enumerate() {
        let error = errors[at].load(simd);
        let exact = match node.kind {
            Kind::LINEAR => error,
            Kind::Neuron(transfer) => {
                error * transfer.slope(sums[at].load(simd), values[at].load(simd))
            }
            Kind::Radial => -error * values[at].load(simd),
        };
        *slope = exact.abs().simd_gt(NEGLIGIBLE).select(exact, *slope);
    }
    slopes
}

/// Adds a neuron's share to its `totals`, and passes its slopes on to the nodes that it reads.
///
/// Each kind of node has its own loop, or the slopes would not stay in AVX2's registers.
#[inline(always)]
fn neuron_back<S: Simd, const MOMENTS: bool>(
    node: &Node,
    slopes: Sums<S>,
    values: Values,
    errors: &mut [Plane],
    totals: &mut [Line],
) {
    let simd = slopes[0].simd;
    let (bias, totals) = totals.split_at_mut(1 + usize::from(MOMENTS));
    for slope in slopes {
        if MOMENTS {
            add_moments(bias, slope, splat(simd, 1.0));
        } else {
            bias[0].increase(slope);
        }
    }
    for (link, totals) in node.links.iter().zip(totals.chunks_exact_mut(1 + usize::from(MOMENTS))) {
        let source = values.plane(link.source);
        if MOMENTS {
            for (&slope, line) in slopes.iter().zip(source) {
                add_moments(totals, slope, line.load(simd));
            }
        } else {
            totals[0].store(dot(&slopes, source, totals[0].load(simd)));
        }
        if let Some(errors) = errors.get_mut(node_read(link, values)) {
            for (error, slope) in errors.iter_mut().zip(slopes) {
                error.store(slope.fma(link.value, error.load(simd)));
            }
        }
    }
}

/// Likewise for a radial unit.
#[inline(always)]
fn radial_back<S: Simd, const MOMENTS: bool>(
    node: &Node,
    slopes: Sums<S>,
    sums: &Plane,
    values: Values,
    errors: &mut [Plane],
    totals: &mut [Line],
) {
    let simd = slopes[0].simd;
    let sharpness = (node.constant * node.constant).recip();
    let (radius, totals) = totals.split_at_mut(1 + usize::from(MOMENTS));
    for (&slope, sum) in slopes.iter().zip(sums) {
        let term = slope * sum.load(simd);
        if MOMENTS {
            radius[0].increase(slope * slope);
            radius[1].increase(term * term);
        } else {
            radius[0].increase(term * -2.0);
        }
    }
    for (link, totals) in node.links.iter().zip(totals.chunks_exact_mut(1 + usize::from(MOMENTS))) {
        let source = values.plane(link.source);
        let mut errors = errors.get_mut(node_read(link, values));
        let mut pull = splat(simd, 0.0);
        for (at, &slope) in slopes.iter().enumerate() {
            let offset = source[at].load(simd) - link.value;
            if MOMENTS {
                add_moments(totals, slope, offset * offset * sharpness);
            }
            pull += slope * offset;
            if let Some(errors) = &mut errors {
                errors[at].store((slope * offset).fma(2.0 * sharpness, errors[at].load(simd)));
            }
        }
        if !MOMENTS {
            totals[0].store(pull.fma(-2.0 * sharpness, totals[0].load(simd)));
        }
    }
}

#[inline(always)]
fn add_moments<S: Simd>(totals: &mut [Line], slope: Floats<S>, term: Floats<S>) {
    totals[0].increase(slope * slope * term);
    totals[1].increase((slope * term) * (slope * term));
}

/// The place of the node that a link reads. For an input it lies past all nodes.
#[inline(always)]
fn node_read(link: &Link, values: Values) -> usize {
    (link.source as usize).wrapping_sub(values.inputs.len())
}
