//! One real vector that holds a whole network, and its decoding.
//!
//! Each neuron that is not an input has, in this order: topology genes, a weight for every
//! earlier neuron, a bias and a transfer gene. The paper's other genes can never matter.

use std::ops::Range;

use crate::network::forward::weighted_sum;
use crate::network::rows::Plane;
use crate::network::{Kind, Link, Network, Node, Transfer};
use crate::simd::*;

/// The paper's transfer functions, in the order of their genes' values.
const TRANSFERS: [Transfer; 6] = [
    Transfer::Logistic,
    Transfer::Tanh,
    Transfer::Sine,
    Transfer::Gaussian,
    Transfer::Linear,
    Transfer::Step,
];

/// A float holds every integer of this many bits, so a wider topology takes several genes.
const GATES_PER_GENE: usize = 24;

/// Where each gene lies.
#[derive(Clone, Debug)]
pub struct Layout {
    n_inputs: usize,
    n_outputs: usize,
    /// Hidden neurons, then outputs.
    neurons: Vec<Neuron>,
    topology: Vec<TopologyGene>,
}

#[derive(Clone, Debug)]
struct Neuron {
    /// Among all q neurons, inputs included. It has this many weights.
    index: usize,
    /// Its part of [`Layout::topology`].
    topology: Range<usize>,
    first_weight: usize,
}

#[derive(Clone, Copy, Debug)]
struct TopologyGene {
    place: usize,
    /// How many bits it is read as.
    n_gates: u32,
    /// A bit for each of those that gates an earlier neuron.
    earlier: u32,
}

/// What the forward pass needs beside the genes. It is reused, so decoding allocates nothing.
#[derive(Default)]
pub struct Decoded {
    /// For each topology gene, one bit a gate, the first source lowest.
    gates: Vec<u32>,
    /// Which neurons reach an output, in the same form.
    reached: Vec<u32>,
    /// Those neurons, last first, as places in [`Layout::neurons`].
    live: Vec<(usize, Transfer)>,
}

/// The sources of a neuron's open gates.
struct OpenGates<'a> {
    open: u32,
    first_source: usize,
    later_gates: std::slice::Iter<'a, u32>,
}

/// The nearest integer. Adding a half instead would lose the odd numbers above 2²³.
#[inline(always)]
fn round(gene: f32) -> u32 {
    (f64::from(gene) + (1_u64 << 52) as f64).to_bits() as u32
}

impl Layout {
    pub fn new(n_inputs: usize, n_hidden: usize, n_outputs: usize) -> Self {
        let n_neurons = n_inputs + n_hidden + n_outputs;
        let (mut neurons, mut topology, mut place) = (Vec::new(), Vec::new(), 0);
        for index in n_inputs..n_neurons {
            let first = topology.len();
            for first_source in (0..index.max(1)).step_by(GATES_PER_GENE) {
                let [n_gates, n_earlier] =
                    [n_neurons, index].map(|end| (end - first_source).min(GATES_PER_GENE));
                topology.push(TopologyGene {
                    place,
                    n_gates: n_gates as u32,
                    earlier: (1 << n_earlier) - 1,
                });
                place += 1;
            }
            neurons.push(Neuron { index, topology: first..topology.len(), first_weight: place });
            place += index + 2;
        }
        Self { n_inputs, n_outputs, neurons, topology }
    }

    pub fn n_genes(&self) -> usize {
        self.neurons.last().map_or(0, |last| last.bias() + 2)
    }

    /// q
    pub fn n_neurons(&self) -> usize {
        self.n_inputs + self.neurons.len()
    }

    /// The lowest and the highest value of each gene.
    pub fn bounds(&self, weight_bound: f32) -> (Vec<f32>, Vec<f32>) {
        let mut bounds = vec![(-weight_bound, weight_bound); self.n_genes()];
        // The paper's topology starts at 1. In a part of one, that would rule out closed gates.
        let least_topology = if self.n_neurons() <= GATES_PER_GENE { 1.0 } else { 0.0 };
        for gene in &self.topology {
            bounds[gene.place] = (least_topology, ((1 << gene.n_gates) - 1) as f32);
        }
        for neuron in &self.neurons {
            bounds[neuron.bias() + 1] = (1.0, TRANSFERS.len() as f32);
        }
        bounds.into_iter().unzip()
    }

    /// Finds the open gates, and the neurons that reach an output. No branch depends on the
    /// genes, since the CPU could not guess it.
    #[inline(always)]
    pub fn decode(&self, genes: &[f32], decoded: &mut Decoded) {
        let Decoded { gates, reached, live } = decoded;
        gates.resize(self.topology.len(), 0);
        for (open, gene) in gates.iter_mut().zip(&self.topology) {
            *open = round(genes[gene.place]).reverse_bits() >> (32 - gene.n_gates) & gene.earlier;
        }
        reached.clear();
        reached.resize(self.n_neurons().div_ceil(GATES_PER_GENE), 0);
        live.resize(self.neurons.len(), (0, Transfer::Linear));
        let (mut n_live, n_hidden) = (0, self.neurons.len() - self.n_outputs);
        for (place, neuron) in self.neurons.iter().enumerate().rev() {
            let is_read =
                reached[neuron.index / GATES_PER_GENE] >> (neuron.index % GATES_PER_GENE) & 1;
            let is_live = is_read | u32::from(place >= n_hidden);
            for (reached, open) in reached.iter_mut().zip(&gates[neuron.topology.clone()]) {
                *reached |= open * is_live;
            }
            live[n_live] = (place, TRANSFERS[round(genes[neuron.bias() + 1]) as usize - 1]);
            n_live += is_live as usize;
        }
        live.truncate(n_live);
    }

    /// The outputs for a block. `planes` has one plane for each neuron, and starts with the inputs:
    /// these networks read most of them many times, so all values had better lie in one place.
    #[inline(always)]
    pub fn forward<'a, S: Simd>(
        &self,
        simd: S,
        genes: &[f32],
        decoded: &Decoded,
        planes: &'a mut [Plane],
    ) -> &'a [Plane] {
        for &(place, transfer) in decoded.live.iter().rev() {
            let neuron = &self.neurons[place];
            let (earlier, rest) = planes.split_at_mut(neuron.index);
            let weights = &genes[neuron.first_weight..][..earlier.len()];
            let terms = decoded.sources(neuron).map(|source| (weights[source], &earlier[source]));
            transfer.apply(weighted_sum(simd, genes[neuron.bias()], terms), &mut rest[0]);
        }
        &planes[self.n_neurons() - self.n_outputs..]
    }

    /// The network that the genes hold, without its dead neurons.
    pub fn network(&self, genes: &[f32]) -> Network {
        let mut decoded = Decoded::default();
        self.decode(genes, &mut decoded);
        let mut nodes = vec![Node::linear(0.0, Vec::new()); self.neurons.len()];
        for &(place, transfer) in &decoded.live {
            let neuron = &self.neurons[place];
            let link = |source| Link::new(source, genes[neuron.first_weight + source]);
            nodes[place] = Node {
                kind: Kind::Neuron(transfer),
                constant: genes[neuron.bias()],
                links: decoded.sources(neuron).map(link).collect(),
            };
        }
        let mut network = Network { n_inputs: self.n_inputs, n_outputs: self.n_outputs, nodes };
        network.strip();
        network
    }
}

impl Neuron {
    /// The place of its bias. Its transfer gene comes next.
    #[inline(always)]
    fn bias(&self) -> usize {
        self.first_weight + self.index
    }
}

impl Decoded {
    #[inline(always)]
    fn sources(&self, neuron: &Neuron) -> OpenGates<'_> {
        let gates = &self.gates[neuron.topology.clone()];
        OpenGates { open: gates[0], first_source: 0, later_gates: gates[1..].iter() }
    }
}

impl Iterator for OpenGates<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.open == 0 {
            self.open = *self.later_gates.next()?;
            self.first_source += GATES_PER_GENE;
        }
        let source = self.first_source + self.open.trailing_zeros() as usize;
        self.open &= self.open - 1;
        Some(source)
    }
}
