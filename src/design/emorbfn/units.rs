//! The geometry of radial units whose centres have a coordinate for every input.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::error::{Result, choose};
use crate::evolve::random::Random;
use crate::network::{Kind, Link, Node};

/// Inputs lie in [0, 1], so these bounds only stop a unit from vanishing or drifting for ever.
const RADII: (f32, f32) = (1e-3, 1e6);
const FARTHEST_CENTRE: f32 = 1e6;
/// pr: the most that a centre or a radius moves, as a share of the radius.
const MOST_CHANGE: f32 = 0.5;
/// α of BLX-α
const BLEND_MARGIN: f32 = 0.5;

/// When two networks of one size count as the same: the paper can be read either way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Equivalence {
    /// Their closest pair of centres is nearer than the smaller of its radii.
    Closest,
    /// So is every unit to its nearest partner.
    All,
}

pub fn unit(centre: impl IntoIterator<Item = f32>, radius: f32) -> Node {
    let link = |(input, value): (usize, f32)| {
        Link::new(input, value.clamp(-FARTHEST_CENTRE, FARTHEST_CENTRE))
    };
    Node {
        kind: Kind::Radial,
        constant: radius.clamp(RADII.0, RADII.1),
        links: centre.into_iter().enumerate().map(link).collect(),
    }
}

pub fn squared_distance(a: &Node, b: &Node) -> f32 {
    a.links.iter().zip(&b.links).map(|(a, b)| (a.value - b.value) * (a.value - b.value)).sum()
}

/// The first of `others` whose centre is nearest, and its squared distance.
pub fn nearest<'a>(unit: &Node, others: &'a [Node]) -> (&'a Node, f32) {
    let distances = others.iter().map(|other| (other, squared_distance(unit, other)));
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).expect("a network has a unit")
}

/// The unit with its centre moved in a random direction, and its radius changed.
pub fn modified(old: &Node, random: &mut Random) -> Node {
    let direction: Vec<f32> = old.links.iter().map(|_| random.sample(StandardNormal)).collect();
    let length = direction.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
    let step = random.random::<f32>() * MOST_CHANGE * old.constant / length;
    let centre = old.links.iter().zip(direction).map(|(link, towards)| link.value + step * towards);
    unit(centre, old.constant * (1.0 + random.random_range(-MOST_CHANGE..MOST_CHANGE)))
}

/// BLX-α of two units' centres and radii.
pub fn blended(a: &Node, b: &Node, random: &mut Random) -> Node {
    let mut blend = |a: f32, b: f32| {
        a + (b - a) * (random.random::<f32>() * (1.0 + 2.0 * BLEND_MARGIN) - BLEND_MARGIN)
    };
    let radius = blend(a.constant, b.constant);
    unit(a.links.iter().zip(&b.links).map(|(a, b)| blend(a.value, b.value)), radius)
}

impl Equivalence {
    pub fn parse(name: &str) -> Result<Self> {
        choose("equivalence", name, &[("all", Self::All), ("closest", Self::Closest)])
    }

    pub fn holds(self, a: &[Node], b: &[Node]) -> bool {
        let within = |unit: &Node, (partner, distance): (&Node, f32)| {
            let radius = unit.constant.min(partner.constant);
            distance < radius * radius
        };
        let all_matched = |a: &[Node], b| a.iter().all(|unit| within(unit, nearest(unit, b)));
        a.len() == b.len()
            && match self {
                Self::All => all_matched(a, b) && all_matched(b, a),
                Self::Closest => (a.iter().map(|unit| (unit, nearest(unit, b))))
                    .min_by(|a, b| a.1.1.total_cmp(&b.1.1))
                    .is_some_and(|(unit, partner)| within(unit, partner)),
            }
    }
}
