use std::collections::HashSet;

use proptest::prelude::*;
use tinyevo::design::de_net::genome::{Decoded, Layout};
use tinyevo::design::de_net::{DeNet, Fitness, Settings};
use tinyevo::evolve::de::{Genes, Population};
use tinyevo::evolve::random::Streams;
use tinyevo::network::rows::{DEPTH, Rows, cell, planes};
use tinyevo::network::{Kind, Transfer};
use tinyevo::simd::Level;
use tinyevo::vectorized;

use crate::plain;
use crate::samples::*;

fn start(layout: &Layout, population_size: usize, seed: u64) -> Population {
    let settings = tinyevo::evolve::de::Settings { population_size, ..Settings::default().de };
    let (low, high) = layout.bounds(4.0);
    Population::new(settings, &low, &high, |slot| Streams::new(seed, 0).slot(slot))
}

fn trial(population: &Population, slot: usize, streams: Streams) -> Genes {
    let (mut trial, random) = (Genes::default(), &mut streams.slot(slot));
    vectorized!(Level::new(), simd => population.ask(simd, slot, random, &mut vec![], &mut trial));
    trial
}

#[test]
fn topology_is_read_from_the_left() {
    // Of seven neurons, 57 = 0111001 opens the second, third, fourth and seventh.
    let layout = Layout::new(6, 0, 1);
    let network = layout.network(&[57.4, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, -1.0, 3.6]);
    let node = &network.nodes[0];
    let links: Vec<_> = node.links.iter().map(|link| (link.source, link.value)).collect();
    assert_eq!(links, [(1, 0.2), (2, 0.3), (3, 0.4)]);
    assert_eq!((node.kind, node.constant), (Kind::Neuron(Transfer::Gaussian), -1.0));
}

#[test]
fn trials_open_and_close_every_gate_at_every_width() {
    for n_neurons in [24, 25, 26, 48, 49, 53, 54, 88] {
        // With every neuron an output, none is dead, and sources keep their numbers.
        let layout = Layout::new(2, 0, n_neurons - 2);
        let population = start(&layout, 60, 0);
        let mut seen = HashSet::new();
        for slot in 0..60 {
            let network = layout.network(trial(&population, slot, Streams::new(0, 1)).values());
            for (neuron, node) in (2..).zip(&network.nodes) {
                let is_open = |source| node.links.iter().any(|link| link.source == source);
                seen.extend((0..neuron).map(|source| (neuron, source, is_open(source))));
            }
        }
        assert_eq!(seen.len(), 2 * (2..n_neurons).sum::<usize>(), "{n_neurons} neurons");
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn genes_give_the_outputs_of_their_network(seed: u64, n_inputs in 1..60_usize, n_hidden in 0..30_usize) {
        let rows = blobs(64, n_inputs, 3, seed);
        let layout = Layout::new(n_inputs, n_hidden, 3);
        let genes = start(&layout, 4, seed).members()[0].values().to_vec();
        let (mut decoded, mut scratch) = (Decoded::default(), planes(layout.n_neurons()));
        layout.decode(&genes, &mut decoded);
        scratch[..n_inputs].copy_from_slice(rows.block(0).inputs);
        let found = vectorized!(Level::new(), simd => layout.forward::<_, DEPTH>(simd, &genes, &decoded, &mut scratch).to_vec());
        for (row, expected) in outputs(Level::new(), &layout.network(&genes), &rows).into_iter().enumerate() {
            prop_assert_eq!(found.iter().map(|plane| cell(plane, row)).collect::<Vec<_>>(), expected);
        }
    }
}

/// The search drops losers early and reorders the rows; this twin does neither.
#[test]
fn the_search_equals_one_that_scores_every_trial_on_every_row() {
    // On few rows the scores soon fall within a line; on many they span several blocks.
    for n_rows in [30, 300, 900] {
        equals_the_plain_search(blobs(n_rows, 3, 3, 1));
    }
}

fn equals_the_plain_search(rows: Rows) {
    // With weights of 1 and 2, rounding breaks no tie.
    let places = 0..rows.n_rows();
    let points: Vec<_> = places.clone().map(|row| rows.point(row)).collect();
    let labels: Vec<_> = places.clone().map(|row| rows.label(row) as u32).collect();
    let weights: Vec<_> = places.map(|row| (1 + row % 2) as f64).collect();
    let (rows, total) = (rows_of(&points, &labels, &weights, 3), weights.iter().sum::<f64>());
    let layout = Layout::new(3, 3, 3);
    let mut population = start(&layout, 20, 5);
    for generation in 0..=70 {
        let genes = |slot: usize| match generation {
            0 => population.members()[slot].clone(),
            _ => trial(&population, slot, Streams::new(5, generation)),
        };
        for (slot, genes) in (0..20).map(genes).collect::<Vec<_>>().into_iter().enumerate() {
            let score = (error(&layout.network(genes.values()), &rows) * total).round();
            population.tell(slot, genes, score);
        }
    }
    let mut settings = Settings::default();
    settings.de.population_size = 20;
    let design = run(DeNet::new(rows, 5, settings).unwrap(), 70).designs().remove(0);
    assert_eq!(design.network, layout.network(population.members()[population.best()].values()));
    assert!((design.scores[0].1 - population.scores()[population.best()] / total).abs() < 1e-7);
}

#[test]
fn squared_error_is_the_returned_networks() {
    let rows = blobs(150, 4, 3, 2);
    let settings = Settings { fitness: Fitness::SquaredError, ..Settings::default() };
    let design = run(DeNet::new(rows.clone(), 0, settings).unwrap(), 40).designs().remove(0);
    let expected = plain::weighted_mean(&rows, |row| {
        let outputs = plain::outputs(&design.network, &rows, row).into_iter().enumerate();
        outputs
            .map(|(class, output)| (output - f64::from(class == rows.label(row))).powi(2) / 3.0)
            .sum()
    });
    assert!((design.scores[0].1 - expected).abs() < 1e-5);
}

#[test]
fn a_genome_too_large_is_refused_before_it_is_allocated() {
    let refusal = DeNet::new(blobs(2, 5000, 2, 0), 0, Settings::default()).err().unwrap();
    assert!(refusal.0.contains("square of the columns: 5000 inputs"));
}
