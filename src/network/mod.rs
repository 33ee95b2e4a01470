//! Networks and the rows that they run on.
//!
//! Graph and RBF networks are one type: a list of nodes, each a neuron or a radial unit. Values
//! are numbered inputs first, then nodes; a node reads only earlier values; the last nodes are
//! the outputs, one a class.

pub mod encoder;
pub mod forward;
pub mod gradient;
pub mod loss;
pub mod predictor;
pub mod readout;
pub mod rows;
mod transfer;

use serde::{Deserialize, Serialize};

use crate::error::{Result, choose};
pub use transfer::Transfer;

/// With weights below this, and values held by their transfer functions, no sum overflows.
pub const MAX_WEIGHT: f32 = 1e12;
pub const MIN_RADIUS: f32 = 1e-6;

/// A neuron's weight on a value, or a radial unit's centre along it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub source: u32,
    pub value: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// transfer(bias + Σ weight · source)
    Neuron(Transfer),
    /// exp(−‖sources − centre‖² / radius²)
    Radial,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub kind: Kind,
    /// A neuron's bias, or a radial unit's radius.
    pub constant: f32,
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    pub n_inputs: usize,
    pub n_outputs: usize,
    pub nodes: Vec<Node>,
}

impl Link {
    pub fn new(source: usize, value: f32) -> Self {
        Self { source: source as u32, value }
    }
}

impl Kind {
    pub const LINEAR: Self = Self::Neuron(Transfer::Linear);

    pub const NAMES: [(&str, Self); 8] = [
        ("logistic", Self::Neuron(Transfer::Logistic)),
        ("tanh", Self::Neuron(Transfer::Tanh)),
        ("sine", Self::Neuron(Transfer::Sine)),
        ("gaussian", Self::Neuron(Transfer::Gaussian)),
        ("linear", Self::LINEAR),
        ("step", Self::Neuron(Transfer::Step)),
        ("relu", Self::Neuron(Transfer::Relu)),
        ("radial", Self::Radial),
    ];

    pub fn parse(setting: &str, name: &str) -> Result<Self> {
        choose(setting, name, &Self::NAMES)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, kind)| *kind == self).expect("every kind has a name").0
    }
}

impl Node {
    pub fn linear(bias: f32, links: Vec<Link>) -> Self {
        Self { kind: Kind::LINEAR, constant: bias, links }
    }

    pub fn n_parameters(&self) -> usize {
        usize::from(self.constant != 0.0) + self.links.len()
    }
}

impl Network {
    pub fn n_hidden(&self) -> usize {
        self.nodes.len() - self.n_outputs
    }

    /// The size, once [`strip`](Self::strip) has removed what does nothing.
    pub fn n_parameters(&self) -> usize {
        self.nodes.iter().map(Node::n_parameters).sum()
    }

    /// Checks a network from outside, so that running it can neither panic nor give NaN.
    pub fn check(&self, n_inputs: usize, n_outputs: usize) -> Result<()> {
        ensure!(
            (self.n_inputs, self.n_outputs) == (n_inputs, n_outputs),
            "the network is for {} inputs and {} classes, not {n_inputs} and {n_outputs}",
            self.n_inputs,
            self.n_outputs
        );
        ensure!(
            (1..=self.nodes.len()).contains(&n_outputs),
            "a network of {} nodes cannot have an output for each of {n_outputs} classes",
            self.nodes.len()
        );
        for (index, node) in self.nodes.iter().enumerate() {
            for Link { source, .. } in &node.links {
                ensure!(
                    (*source as usize) < n_inputs + index,
                    "node {index} reads value {source}, but only {} come before it",
                    n_inputs + index
                );
            }
            for value in node.links.iter().map(|link| link.value).chain([node.constant]) {
                ensure!(
                    value.abs() <= MAX_WEIGHT,
                    "node {index} holds {value:e}, which is not within ±{MAX_WEIGHT:e}"
                );
            }
            ensure!(
                node.kind != Kind::Radial || node.constant >= MIN_RADIUS,
                "node {index} has radius {}, which is below {MIN_RADIUS:e}",
                node.constant
            );
        }
        Ok(())
    }

    /// Removes links of weight zero, and nodes that reach no output.
    pub fn strip(&mut self) {
        let mut live = vec![false; self.n_inputs + self.nodes.len()];
        live[..self.n_inputs].fill(true);
        live[self.n_inputs + self.n_hidden()..].fill(true);
        for (index, node) in self.nodes.iter_mut().enumerate().rev() {
            if node.kind != Kind::Radial {
                node.links.retain(|link| link.value != 0.0);
            }
            if live[self.n_inputs + index] {
                node.links.iter().for_each(|link| live[link.source as usize] = true);
            }
        }
        let mut node_is_live = live[self.n_inputs..].iter();
        self.nodes.retain(|_| node_is_live.next() == Some(&true));
        self.renumber(&live);
    }

    /// Drops the inputs that no node reads, and returns the former numbers of the others.
    pub fn drop_unused_inputs(&mut self) -> Vec<usize> {
        let mut kept = vec![true; self.n_inputs + self.nodes.len()];
        kept[..self.n_inputs].fill(false);
        self.links_mut().for_each(|link| kept[link.source as usize] = true);
        let used: Vec<usize> = (0..self.n_inputs).filter(|&input| kept[input]).collect();
        self.renumber(&kept);
        self.n_inputs = used.len();
        used
    }

    pub fn links_mut(&mut self) -> impl Iterator<Item = &mut Link> {
        self.nodes.iter_mut().flat_map(|node| &mut node.links)
    }

    /// Points every link at its source's place among the values that were kept.
    fn renumber(&mut self, kept: &[bool]) {
        let places: Vec<u32> = kept
            .iter()
            .scan(0, |next, &kept| Some(std::mem::replace(next, *next + u32::from(kept))))
            .collect();
        self.links_mut().for_each(|link| link.source = places[link.source as usize]);
    }
}
