//! The forward pass over one block of rows. DE runs the same sums straight from its genes.

use super::rows::{DEPTH, Plane};
use super::{Kind, Link, Network, Node};
use crate::simd::*;

/// A plane in registers.
pub type Sums<S> = [Floats<S>; DEPTH];

/// What a node may read: a block's inputs, where they lie, and the nodes before it.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub inputs: &'a [Plane],
    pub nodes: &'a [Plane],
}

impl<'a> Values<'a> {
    #[inline(always)]
    pub fn plane(self, source: u32) -> &'a Plane {
        let source = source as usize;
        self.inputs.get(source).unwrap_or_else(|| &self.nodes[source - self.inputs.len()])
    }
}

/// Adds weight · plane to the sums of its first lines.
#[inline(always)]
pub fn add_weighted<S: Simd>(sums: &mut [Floats<S>], weight: f32, plane: &Plane) {
    for (sum, line) in sums.iter_mut().zip(plane) {
        *sum = line.load(sum.simd).fma(weight, *sum);
    }
}

/// `total` plus the products of `factors` and `plane`, lane by lane.
#[inline(always)]
pub fn dot<S: Simd>(factors: &Sums<S>, plane: &Plane, mut total: Floats<S>) -> Floats<S> {
    for (factor, line) in factors.iter().zip(plane) {
        total = factor.fma(line.load(total.simd), total);
    }
    total
}

/// ‖sources − centre‖² / radius²
#[inline(always)]
fn relative_distance<S: Simd>(simd: S, radius: f32, centre: &[Link], values: Values) -> Sums<S> {
    let mut sums = [splat(simd, 0.0); DEPTH];
    for link in centre {
        for (sum, line) in sums.iter_mut().zip(values.plane(link.source)) {
            // This way round, x86 subtracts straight from memory.
            let offset = splat(simd, link.value) - line.load(simd);
            *sum = offset.fma(offset, *sum);
        }
    }
    for sum in &mut sums {
        *sum *= (radius * radius).recip();
    }
    sums
}

impl Node {
    /// Writes the node's values to `plane`, and returns what its function was applied to.
    #[inline(always)]
    pub fn evaluate<S: Simd>(&self, simd: S, values: Values, plane: &mut Plane) -> Sums<S> {
        match self.kind {
            Kind::Neuron(transfer) => {
                let mut sums = [splat(simd, self.constant); DEPTH];
                for link in &self.links {
                    add_weighted(&mut sums, link.value, values.plane(link.source));
                }
                transfer.apply(sums, plane);
                sums
            }
            Kind::Radial => {
                let distances = relative_distance(simd, self.constant, &self.links, values);
                store_all(math::bell(distances), plane);
                distances
            }
        }
    }
}

/// Evaluates `nodes[first..]` into their `planes`, where the earlier nodes' values already are.
pub fn run(level: Level, nodes: &[Node], first: usize, inputs: &[Plane], planes: &mut [Plane]) {
    vectorized!(level, simd => {
        for (index, node) in nodes.iter().enumerate().skip(first) {
            let (earlier, rest) = planes.split_at_mut(index);
            node.evaluate(simd, Values { inputs, nodes: earlier }, &mut rest[0]);
        }
    });
}

impl Network {
    /// The outputs for a block. `planes` needs room for every node.
    pub fn forward<'a>(
        &self,
        level: Level,
        inputs: &[Plane],
        planes: &'a mut [Plane],
    ) -> &'a [Plane] {
        run(level, &self.nodes, 0, inputs, planes);
        &planes[self.n_hidden()..self.nodes.len()]
    }
}
