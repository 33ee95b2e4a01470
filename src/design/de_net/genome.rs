//! One real vector that holds a whole network, and its decoding.
//!
//! Each neuron that is not an input has, in this order: topology genes, a weight for every
//! earlier neuron, a bias and a transfer gene. The paper's other genes can never matter.

use std::ops::Range;

use crate::network::forward::add_weighted;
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
    /// The topology genes after each neuron's first, which only a wide network has.
    later_genes: Vec<TopologyGene>,
}

#[derive(Clone, Debug)]
struct Neuron {
    /// Among all q neurons, inputs included. It has this many weights.
    index: usize,
    first_gene: TopologyGene,
    /// Its part of [`Layout::later_genes`].
    later_genes: Range<usize>,
    first_weight: usize,
}

#[derive(Clone, Copy, Debug)]
struct TopologyGene {
    place: usize,
    /// How many bits it is read as.
    n_gates: u32,
    first_source: usize,
    /// A bit for each gate of an earlier neuron.
    earlier: u32,
}

/// What the forward pass needs beside the genes. It is reused, so decoding allocates nothing.
#[derive(Default)]
pub struct Decoded {
    /// The neurons to evaluate, last first.
    steps: Vec<Step>,
    /// For each of [`Layout::later_genes`].
    later_gates: Vec<u32>,
}

/// It repeats what it needs of its [`Neuron`], since a short neuron's time goes on looking things up.
#[derive(Clone, Copy)]
struct Step {
    index: u32,
    first_weight: u32,
    first_gates: u32,
    transfer: Transfer,
}

/// The nearest integer. Adding a half instead would lose the odd numbers above 2²³.
#[inline(always)]
fn round(gene: f32) -> u32 {
    (f64::from(gene) + (1_u64 << 52) as f64).to_bits() as u32
}

/// The low [`GATES_PER_GENE`] bits, last first. `u32::reverse_bits` takes more instructions with
/// AVX2, and with AVX-512 one that the emulator of `.ci/levels` gets wrong.
#[inline(always)]
fn reversed(bits: u32) -> u32 {
    static REVERSED_BYTES: [u8; 256] = {
        let (mut table, mut byte) = ([0; 256], 0);
        while byte < table.len() {
            table[byte] = (byte as u8).reverse_bits();
            byte += 1;
        }
        table
    };
    let byte = |shift: u32| u32::from(REVERSED_BYTES[usize::from((bits >> shift) as u8)]);
    byte(0) << 16 | byte(8) << 8 | byte(16)
}

impl Layout {
    pub fn new(n_inputs: usize, n_hidden: usize, n_outputs: usize) -> Self {
        let n_neurons = n_inputs + n_hidden + n_outputs;
        let (mut neurons, mut later_genes, mut place) = (Vec::new(), Vec::new(), 0);
        for index in n_inputs..n_neurons {
            let gene = |(place, first_source): (usize, usize)| {
                let [n_gates, n_earlier] =
                    [n_neurons, index].map(|end| (end - first_source).min(GATES_PER_GENE) as u32);
                TopologyGene { place, n_gates, first_source, earlier: (1 << n_earlier) - 1 }
            };
            let later_sources = (GATES_PER_GENE..index).step_by(GATES_PER_GENE);
            let start = later_genes.len();
            later_genes.extend((place + 1..).zip(later_sources).map(gene));
            let (first_gene, later_genes) = (gene((place, 0)), start..later_genes.len());
            let first_weight = place + 1 + later_genes.len();
            neurons.push(Neuron { index, first_gene, later_genes, first_weight });
            place = first_weight + index + 2;
        }
        Self { n_inputs, n_outputs, neurons, later_genes }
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
        for gene in self.neurons.iter().flat_map(|neuron| self.topology(neuron)) {
            bounds[gene.place] = (least_topology, ((1 << gene.n_gates) - 1) as f32);
        }
        for neuron in &self.neurons {
            bounds[neuron.bias() + 1] = (1.0, TRANSFERS.len() as f32);
        }
        bounds.into_iter().unzip()
    }

    /// Finds the neurons that may reach an output. No branch depends on the genes, since the CPU
    /// could not guess it. Few are ever dead, so only those within the first gates are looked for.
    #[inline(always)]
    pub fn decode(&self, genes: &[f32], Decoded { steps, later_gates }: &mut Decoded) {
        later_gates.clear();
        for gene in &self.later_genes {
            later_gates.push(gene.gates(genes));
        }
        steps.resize(
            self.neurons.len(),
            Step { index: 0, first_weight: 0, first_gates: 0, transfer: TRANSFERS[0] },
        );
        let first_output = self.n_neurons() - self.n_outputs;
        let (mut reached, mut n_live) = (u32::MAX << first_output.min(GATES_PER_GENE), 0);
        let room = steps.as_mut_slice();
        for neuron in self.neurons.iter().rev() {
            let (first_gates, transfer) = (neuron.first_gene.gates(genes), neuron.transfer(genes));
            let is_live = reached >> neuron.index.min(GATES_PER_GENE) & 1;
            reached |= first_gates * is_live;
            let (index, first_weight) = (neuron.index as u32, neuron.first_weight as u32);
            room[n_live] = Step { index, first_weight, first_gates, transfer };
            n_live += is_live as usize;
        }
        steps.truncate(n_live);
    }

    /// The outputs for a block's first `LINES` lines. `planes` has one plane for each neuron, and
    /// starts with the inputs: these networks read most of them many times, so all values had
    /// better lie in one place.
    #[inline(always)]
    pub fn forward<'a, S: Simd, const LINES: usize>(
        &self,
        simd: S,
        genes: &[f32],
        decoded: &Decoded,
        planes: &'a mut [Plane],
    ) -> &'a [Plane] {
        for step in decoded.steps.iter().rev() {
            let (index, first_weight) = (step.index as usize, step.first_weight as usize);
            let (plane, earlier) = planes[..=index].split_last_mut().expect("it has its own plane");
            let (bias, weights) =
                genes[first_weight..=first_weight + index].split_last().expect("it has a bias");
            let mut sums = [splat(simd, *bias); LINES];
            for source in ones(step.first_gates) {
                add_weighted(&mut sums, weights[source], &earlier[source]);
            }
            if index > GATES_PER_GENE {
                for later in self.neurons[index - self.n_inputs].later_genes.clone() {
                    let first_source = self.later_genes[later].first_source;
                    for source in ones(decoded.later_gates[later]).map(|gate| first_source + gate) {
                        add_weighted(&mut sums, weights[source], &earlier[source]);
                    }
                }
            }
            step.transfer.apply(sums, plane);
        }
        &planes[self.n_neurons() - self.n_outputs..]
    }

    /// The network that the genes hold, without its dead neurons.
    pub fn network(&self, genes: &[f32]) -> Network {
        let node = |neuron: &Neuron| {
            let link = |source| Link::new(source, genes[neuron.first_weight + source]);
            Node {
                kind: Kind::Neuron(neuron.transfer(genes)),
                constant: genes[neuron.bias()],
                links: self
                    .topology(neuron)
                    .flat_map(|gene| gene.sources(genes))
                    .map(link)
                    .collect(),
            }
        };
        let nodes = self.neurons.iter().map(node).collect();
        let mut network = Network { n_inputs: self.n_inputs, n_outputs: self.n_outputs, nodes };
        network.strip();
        network
    }

    fn topology<'a>(&'a self, neuron: &'a Neuron) -> impl Iterator<Item = &'a TopologyGene> {
        std::iter::once(&neuron.first_gene).chain(&self.later_genes[neuron.later_genes.clone()])
    }
}

impl Neuron {
    /// The place of its bias. Its transfer gene comes next.
    #[inline(always)]
    fn bias(&self) -> usize {
        self.first_weight + self.index
    }

    #[inline(always)]
    fn transfer(&self, genes: &[f32]) -> Transfer {
        TRANSFERS[round(genes[self.bias() + 1]) as usize - 1]
    }
}

impl TopologyGene {
    /// A bit for each open gate, the first source lowest.
    #[inline(always)]
    fn gates(&self, genes: &[f32]) -> u32 {
        reversed(round(genes[self.place])) >> (GATES_PER_GENE as u32 - self.n_gates) & self.earlier
    }

    #[inline(always)]
    fn sources(&self, genes: &[f32]) -> impl Iterator<Item = usize> {
        ones(self.gates(genes)).map(|gate| self.first_source + gate)
    }
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
fn ones(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(place)
    })
}
