//! Seeded rows and networks, and short ways to run them.

use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;
use rand::seq::IndexedRandom;
use tinyevo::design::Method;
use tinyevo::design::driver::{Options, Search};
use tinyevo::evolve::random::{Random, Streams};
use tinyevo::network::rows::{BLOCK, Rows, cell, cell_mut, planes};
use tinyevo::network::{Kind, Link, Network, Node};
use tinyevo::simd::{Level, available_levels};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

pub fn random(seed: u64) -> Random {
    Streams::for_setup(seed).slot(0)
}

pub fn levels() -> impl Iterator<Item = Level> {
    available_levels().into_iter().map(|(_, level)| level)
}

pub fn rows_of(points: &[Vec<f32>], labels: &[u32], weights: &[f64], n_classes: usize) -> Rows {
    let mut rows = Rows::new(points[0].len(), n_classes, labels, weights).unwrap();
    for (row, point) in points.iter().enumerate() {
        for (plane, &value) in rows.inputs_mut(row / BLOCK).iter_mut().zip(point) {
            *cell_mut(plane, row) = value;
        }
    }
    rows
}

/// Overlapping classes in [0, 1], with weights from 1 to 3.
pub fn blobs(n_rows: usize, n_inputs: usize, n_classes: usize, seed: u64) -> Rows {
    let random = &mut random(seed);
    let centres: Vec<Vec<f32>> =
        (0..n_classes).map(|_| (0..n_inputs).map(|_| random.random()).collect()).collect();
    let labels: Vec<u32> = (0..n_rows).map(|row| (row % n_classes) as u32).collect();
    let mut near = |label: &u32| {
        centres[*label as usize]
            .iter()
            .map(|centre| (centre + random.random::<f32>()) / 2.0)
            .collect()
    };
    let points: Vec<Vec<f32>> = labels.iter().map(&mut near).collect();
    let weights: Vec<f64> = (0..n_rows).map(|row| (1 + row % 5 / 2) as f64).collect();
    rows_of(&points, &labels, &weights, n_classes)
}

/// Any of these kinds, wired at random: with constants, dead ends and outputs that read outputs.
pub fn tangle(rows: &Rows, n_hidden: usize, kinds: &[&str], seed: u64) -> Network {
    let random = &mut random(seed);
    let (n_inputs, n_outputs) = (rows.n_inputs(), rows.n_classes());
    let nodes = (n_inputs..n_inputs + n_hidden + n_outputs)
        .map(|n_sources| {
            let density = *[0.0, 0.3, 0.8].choose(random).unwrap();
            let link = |source| {
                random
                    .random_bool(density)
                    .then(|| Link::new(source, random.random_range(-1.0..1.0)))
            };
            let links = (0..n_sources).filter_map(link).collect();
            let kind = Kind::parse("kind", kinds.choose(random).unwrap()).unwrap();
            let least = if kind == Kind::Radial { 0.7 } else { -1.5 };
            Node { kind, constant: random.random_range(least..1.5), links }
        })
        .collect();
    Network { n_inputs, n_outputs, nodes }
}

/// Each row's outputs, by the core's forward pass.
pub fn outputs(level: Level, network: &Network, rows: &Rows) -> Vec<Vec<f32>> {
    let mut scratch = planes(network.nodes.len());
    let mut all = Vec::new();
    for block in 0..rows.n_blocks() {
        let outputs = network.forward(level, rows.block(block).inputs, &mut scratch);
        all.extend((0..BLOCK).map(|row| outputs.iter().map(|plane| cell(plane, row)).collect()));
    }
    all.truncate(rows.n_rows());
    all
}

/// The weighted share of rows whose first largest output is not their class.
pub fn error(network: &Network, rows: &Rows) -> f64 {
    let outputs = outputs(Level::new(), network, rows);
    crate::plain::weighted_mean(rows, |row| {
        let largest = outputs[row].iter().copied().fold(f32::MIN, f32::max);
        f64::from(
            outputs[row].iter().position(|&output| output == largest) != Some(rows.label(row)),
        )
    })
}

pub fn options(generations: u64) -> Options {
    Options {
        level: Level::new(),
        threads: 1,
        max_generations: Some(generations),
        max_time: None,
        report_every_generation: false,
        save_every: None,
    }
}

pub fn run(method: impl Method + 'static, generations: u64) -> Search {
    let mut search = Search::new(method);
    search.run(&options(generations), &mut ()).unwrap();
    search
}
