//! The paper's start, crossover and five mutations. Each gives a child's units, without weights.

use std::ops::RangeInclusive;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::units::{blended, modified, nearest, squared_distance, unit};
use crate::evolve::random::Random;
use crate::network::rows::{BLOCK, Plane, Rows, cell, planes};
use crate::network::{Network, Node, forward};
use crate::simd::*;

/// pm: the share of a network's units that a mutation acts on.
const MUTATED_SHARE: f32 = 0.5;
/// A unit's value at one radius from its centre.
const VALUE_AT_RADIUS: f32 = 1.0 / std::f32::consts::E;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mutation {
    RemoveAtRandom,
    InsertAtRandom,
    Modify,
    InsertWhereUncovered,
    RemoveLightest,
}

pub const MUTATIONS: [Mutation; 5] = [
    Mutation::RemoveAtRandom,
    Mutation::InsertAtRandom,
    Mutation::Modify,
    Mutation::InsertWhereUncovered,
    Mutation::RemoveLightest,
];

pub struct Breeder<'a> {
    pub level: Level,
    pub rows: &'a Rows,
    pub sizes: &'a RangeInclusive<usize>,
}

pub fn units_of(network: &Network) -> &[Node] {
    &network.nodes[..network.n_hidden()]
}

impl Breeder<'_> {
    /// Centres on random rows, spread evenly over `classes`, none of which is empty. Every radius
    /// is half the mean distance between the centres.
    pub fn start(&self, size: usize, classes: &[Vec<u32>], random: &mut Random) -> Vec<Node> {
        let in_turn = classes.iter().cycle().skip(random.random_range(0..classes.len()));
        let rows = in_turn.take(size).filter_map(|rows| rows.choose(random));
        let units: Vec<Node> = rows.map(|&row| unit(self.rows.point(row as usize), 1.0)).collect();
        let pairs = (0..size).flat_map(|a| (0..a).map(move |b| (a, b)));
        let total: f32 = pairs.map(|(a, b)| squared_distance(&units[a], &units[b]).sqrt()).sum();
        let mean = if size > 1 { total / (size * (size - 1) / 2) as f32 } else { 1.0 };
        units.iter().map(|old| unit(old.links.iter().map(|link| link.value), mean / 2.0)).collect()
    }

    /// Units from the parents in turn, each blended with the other parent's unit that overlaps
    /// it, or else modified.
    pub fn cross(&self, parents: [&[Node]; 2], random: &mut Random) -> Vec<Node> {
        let [a, b] = parents.map(<[Node]>::len);
        let size = random.random_range(a.min(b)..=a + b).min(*self.sizes.end());
        let mut unused = parents.map(|units| {
            let mut units: Vec<&Node> = units.iter().collect();
            units.shuffle(random);
            units
        });
        (0..size)
            .filter_map(|turn| {
                let parent = if unused[turn % 2].is_empty() { 1 - turn % 2 } else { turn % 2 };
                let unit = unused[parent].pop()?;
                let (partner, distance) = nearest(unit, parents[1 - parent]);
                let overlaps = distance < unit.constant * unit.constant;
                Some(if overlaps { blended(unit, partner, random) } else { modified(unit, random) })
            })
            .collect()
    }

    pub fn mutate(&self, parent: &Network, mutation: Mutation, random: &mut Random) -> Vec<Node> {
        let mut units = units_of(parent).to_vec();
        let size = units.len();
        let count = ((MUTATED_SHARE * size as f32).round() as usize).max(1);
        let fewer = (size - count).max(*self.sizes.start());
        let more = (size + count).min(*self.sizes.end());
        let radius = units.iter().map(|unit| unit.constant).sum::<f32>() / size as f32;
        match mutation {
            Mutation::RemoveAtRandom => {
                units.shuffle(random);
                units.truncate(fewer);
            }
            Mutation::RemoveLightest => {
                let outputs = &parent.nodes[size..];
                let weight = |unit: usize| outputs.iter().map(|o| o.links[unit].value.abs()).sum();
                let mut weighed: Vec<(f32, Node)> = (0..size).map(weight).zip(units).collect();
                weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
                units = weighed.into_iter().take(fewer).map(|(_, unit)| unit).collect();
            }
            Mutation::Modify => {
                units.shuffle(random);
                units[..count].iter_mut().for_each(|unit| *unit = modified(unit, random));
            }
            Mutation::InsertAtRandom => units.resize_with(more, || {
                unit(self.rows.point(random.random_range(0..self.rows.n_rows())), radius)
            }),
            Mutation::InsertWhereUncovered => {
                let (mut cover, mut covering) = (planes(self.rows.n_blocks()), 0);
                while units.len() < more {
                    self.raise_cover(&units[covering..], &mut cover);
                    covering = units.len();
                    units.push(unit(self.rows.point(self.uncovered_row(&cover, random)), radius));
                }
            }
        }
        units
    }

    /// Raises each row's cover to the largest value that one of these units has on it.
    fn raise_cover(&self, units: &[Node], cover: &mut [Plane]) {
        let mut values = planes(units.len());
        for (block, cover) in cover.iter_mut().enumerate() {
            forward::run(self.level, units, 0, self.rows.block(block).inputs, &mut values);
            vectorized!(self.level, simd => for plane in &values {
                for (cover, line) in cover.iter_mut().zip(plane) {
                    cover.store(cover.load(simd).max(line.load(simd)));
                }
            });
        }
    }

    /// A random row outside every unit's radius or, if there is none, the least covered one.
    fn uncovered_row(&self, cover: &[Plane], random: &mut Random) -> usize {
        let cover_of = |row: usize| cell(&cover[row / BLOCK], row);
        let rows = 0..self.rows.n_rows();
        let free: Vec<usize> =
            rows.clone().filter(|&row| cover_of(row) < VALUE_AT_RADIUS).collect();
        let least = || rows.min_by(|&a, &b| cover_of(a).total_cmp(&cover_of(b)));
        free.choose(random).copied().or_else(least).expect("there is a row")
    }
}
