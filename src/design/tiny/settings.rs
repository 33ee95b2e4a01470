//! What a user may ask of the search.

use crate::error::{Result, choose};
use crate::network::{Kind, Transfer};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub population_size: Option<usize>,
    pub max_parameters: Option<usize>,
    pub kinds: Option<Vec<Kind>>,
    /// A number for each row. Rows that share one are related, and no fold parts them.
    pub groups: Option<Vec<u32>>,
    pub without: Option<Part>,
}

/// A part of the search that can be left out, to measure what it earns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// Random structures take the place of founders and children.
    Evolution,
    /// DE varies no habits: all children have the usual ones.
    Habits,
    /// None of the committee's networks becomes a founder.
    Heirs,
    /// No founder has two layers.
    Depth,
    /// The committee has no trees.
    Forest,
    /// The committee has no discriminant analysis.
    Clouds,
    /// Made rows are not weighted by how doubtful they are.
    Weighting,
}

impl Part {
    pub const NAMES: [(&str, Self); 7] = [
        ("evolution", Self::Evolution),
        ("habits", Self::Habits),
        ("heirs", Self::Heirs),
        ("depth", Self::Depth),
        ("forest", Self::Forest),
        ("clouds", Self::Clouds),
        ("weighting", Self::Weighting),
    ];

    pub fn parse(name: &str) -> Result<Self> {
        choose("without", name, &Self::NAMES)
    }
}

/// Any kind of unit but the step, which has no slope for gradients to follow.
pub fn parse_kind(name: &str) -> Result<Kind> {
    let sloped = Kind::NAMES.into_iter().filter(|named| named.1 != Kind::Neuron(Transfer::Step));
    choose("each of transfer_functions", name, &sloped.collect::<Vec<_>>())
}
