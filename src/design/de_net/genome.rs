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
    /// q, inputs included.
    n_neurons: usize,
    /// Where each computed neuron's genes start, and where the last one's end.
    starts: Vec<usize>,
}

/// What the forward pass needs beside the genes. It is reused, so decoding allocates nothing.
#[derive(Default)]
pub struct Decoded {
    /// The neurons that reach an output, last first.
    live: Vec<LiveNeuron>,
    /// For each topology gene of those, one bit a gate, the first source lowest.
    gates: Vec<u32>,
    /// Which neurons reach an output, in the same form.
    reached: Vec<u32>,
}

struct LiveNeuron {
    index: usize,
    transfer: Transfer,
    bias: f32,
    gates: Range<usize>,
    first_weight: usize,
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
        let mut starts = vec![0];
        for neuron in n_inputs..n_neurons {
            starts.push(starts[starts.len() - 1] + Self::n_topology_genes(neuron) + neuron + 2);
        }
        Self { n_inputs, n_outputs, n_neurons, starts }
    }

    fn n_topology_genes(n_sources: usize) -> usize {
        n_sources.div_ceil(GATES_PER_GENE).max(1)
    }

    /// How many bits the topology gene number `gene` is read as.
    fn n_gates(&self, gene: usize) -> usize {
        (self.n_neurons - gene * GATES_PER_GENE).min(GATES_PER_GENE)
    }

    pub fn n_genes(&self) -> usize {
        self.starts[self.n_nodes()]
    }

    pub fn n_neurons(&self) -> usize {
        self.n_neurons
    }

    /// Hidden neurons and outputs.
    fn n_nodes(&self) -> usize {
        self.n_neurons - self.n_inputs
    }

    /// The lowest and the highest value of each gene.
    pub fn bounds(&self, weight_bound: f32) -> (Vec<f32>, Vec<f32>) {
        // The paper's topology starts at 1. In a part of one, that would rule out closed gates.
        let least_topology = if self.n_neurons <= GATES_PER_GENE { 1.0 } else { 0.0 };
        (self.n_inputs..self.n_neurons)
            .flat_map(|neuron| {
                (0..Self::n_topology_genes(neuron))
                    .map(move |gene| (least_topology, ((1 << self.n_gates(gene)) - 1) as f32))
                    .chain(std::iter::repeat_n((-weight_bound, weight_bound), neuron + 1))
                    .chain([(1.0, TRANSFERS.len() as f32)])
            })
            .unzip()
    }

    /// Finds the neurons that reach an output, and their open gates.
    #[inline(always)]
    pub fn decode(&self, genes: &[f32], decoded: &mut Decoded) {
        let Decoded { live, gates, reached } = decoded;
        live.clear();
        gates.clear();
        reached.clear();
        reached.resize(Self::n_topology_genes(self.n_neurons), 0);
        for neuron in (self.n_inputs..self.n_neurons).rev() {
            let is_read = reached[neuron / GATES_PER_GENE] >> (neuron % GATES_PER_GENE) & 1 == 1;
            if !is_read && neuron < self.n_neurons - self.n_outputs {
                continue;
            }
            let node = neuron - self.n_inputs;
            let (start, end) = (self.starts[node], self.starts[node + 1]);
            let first_weight = end - 2 - neuron;
            let first_gate = gates.len();
            for (index, &gene) in genes[start..first_weight].iter().enumerate() {
                let from_the_left = round(gene).reverse_bits() >> (32 - self.n_gates(index));
                let n_earlier = (neuron - index * GATES_PER_GENE).min(GATES_PER_GENE);
                let open = from_the_left & ((1 << n_earlier) - 1);
                reached[index] |= open;
                gates.push(open);
            }
            live.push(LiveNeuron {
                index: neuron,
                transfer: TRANSFERS[round(genes[end - 1]) as usize - 1],
                bias: genes[end - 2],
                gates: first_gate..gates.len(),
                first_weight,
            });
        }
    }

    /// The outputs for a block, from decoded genes. `planes` has one plane for each neuron.
    #[inline(always)]
    pub fn forward<'a, S: Simd>(
        &self,
        simd: S,
        genes: &[f32],
        decoded: &Decoded,
        inputs: &[Plane],
        planes: &'a mut [Plane],
    ) -> &'a [Plane] {
        // These networks read most inputs many times, so one copy is cheaper than choosing, link
        // by link, between two places.
        planes[..self.n_inputs].copy_from_slice(inputs);
        for neuron in decoded.live.iter().rev() {
            let (earlier, rest) = planes.split_at_mut(neuron.index);
            let weights = &genes[neuron.first_weight..][..earlier.len()];
            let terms = decoded.sources(neuron).map(|source| (weights[source], &earlier[source]));
            neuron.transfer.apply(weighted_sum(simd, neuron.bias, terms), &mut rest[0]);
        }
        &planes[self.n_neurons - self.n_outputs..]
    }

    /// The network that the genes hold, without its dead neurons.
    pub fn network(&self, genes: &[f32]) -> Network {
        let mut decoded = Decoded::default();
        self.decode(genes, &mut decoded);
        let mut nodes = vec![Node::linear(0.0, Vec::new()); self.n_nodes()];
        for neuron in &decoded.live {
            let link = |source| Link::new(source, genes[neuron.first_weight + source]);
            nodes[neuron.index - self.n_inputs] = Node {
                kind: Kind::Neuron(neuron.transfer),
                constant: neuron.bias,
                links: decoded.sources(neuron).map(link).collect(),
            };
        }
        let mut network = Network { n_inputs: self.n_inputs, n_outputs: self.n_outputs, nodes };
        network.strip();
        network
    }
}

impl Decoded {
    #[inline(always)]
    fn sources(&self, neuron: &LiveNeuron) -> OpenGates<'_> {
        let gates = &self.gates[neuron.gates.clone()];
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
