//! One seed gives one result, bit for bit. No result is pinned here: `.ci/levels` compares the
//! digests that these tests print on real and on emulated CPUs.

use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rand::RngExt;
use rand::seq::IndexedRandom;
use tinyevo::design::de_net::{self, DeNet, Fitness};
use tinyevo::design::driver::{Options, Search};
use tinyevo::design::emorbfn::{self, Emorbfn};
use tinyevo::design::tiny::{self, Tiny};
use tinyevo::evolve::de::Strategy;
use tinyevo::network::Kind;
use tinyevo::network::encoder::{Encoder, Input, Table};
use tinyevo::network::predictor::{Job, Predictor};
use tinyevo::network::readout::Solver;
use tinyevo::simd::{Level, available_levels, chosen_level};

use crate::samples::*;

/// Two blocks and a part of a third.
const N_ROWS: usize = 150;

struct Columns(Vec<Vec<f64>>);

impl Table for Columns {
    fn shape(&self) -> (usize, usize) {
        (N_ROWS, self.0.len())
    }

    fn read(&self, column: usize, first: usize, values: &mut [f64]) {
        values.copy_from_slice(&self.0[column][first..][..values.len()]);
    }
}

/// A float's debug text holds all of its bits, even the sign of a zero.
fn digest(result: impl Debug) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(format!("{result:?}"))
}

/// Between them they reach every vector loop. Each comes with its name and its generations.
fn searches() -> Vec<(&'static str, u64, Search)> {
    let de = |n_inputs, strategy, fitness| {
        let mut settings = de_net::Settings { fitness, ..Default::default() };
        settings.de.population_size = 12;
        settings.de.strategy = Strategy::parse(strategy).unwrap();
        Search::new(DeNet::new(blobs(N_ROWS, n_inputs, 3, 0), 1, settings).unwrap())
    };
    let emorbfn = |solver, min_units, max_units| {
        let settings = emorbfn::Settings { solver, min_units, max_units, ..Default::default() };
        Search::new(Emorbfn::new(blobs(N_ROWS, 3, 3, 0), 1, settings).unwrap())
    };
    let tiny = |n_rows, max_parameters, kinds: Option<&[&str]>| {
        let kinds = kinds.map(|names| names.iter().map(|name| tiny::parse_kind(name).unwrap()));
        let settings = tiny::Settings {
            max_parameters: Some(max_parameters),
            kinds: kinds.map(Vec::from_iter),
            ..Default::default()
        };
        Search::new(Tiny::new(blobs(n_rows, 3, 3, 0), 1, settings).unwrap())
    };
    vec![
        ("DE", 100, de(4, "rand/1/bin", Fitness::Error)),
        ("DE, wide", 9, de(20, "best/2/exp", Fitness::SquaredError)),
        ("EMORBFN", 9, emorbfn(Solver::Lms, None, None)),
        ("EMORBFN, many units", 1, emorbfn(Solver::Lms, Some(15), Some(19))),
        ("EMORBFN, ridge", 9, emorbfn(Solver::Ridge, None, None)),
        ("TinyNet", 3, tiny(100, 48, None)),
        ("TinyNet, other units", 1, tiny(30, 16, Some(&["logistic", "sine"]))),
    ]
}

/// Random networks of every kind of node, on numbers and codes with gaps, zeros and wild values.
fn predictions(level: Level, threads: usize) -> Vec<impl Debug> {
    let random = &mut random(0);
    let mut cell = |_| match random.random_bool(0.3) {
        true => *[f64::NAN, 0.0, -0.0, 1.0, 1e-320, -1e30, f64::MAX].choose(random).unwrap(),
        false => random.random_range(-2.0..2.0),
    };
    let table = Columns((0..3).map(|_| (0..N_ROWS).map(&mut cell).collect()).collect());
    let inputs = [(0, None, 0.0), (1, None, 0.3), (2, None, -1.0), (2, Some(1.0), 0.0)]
        .map(|(column, code, shift)| Input { column, code, shift, scale: 0.7, fill: 0.5 });
    let encoder = Encoder::new(3, inputs.into()).unwrap();
    let job = Job { table: &table, level, threads };
    let predict = |seed| {
        let network = tangle(&blobs(3, 4, 3, 0), 6, &Kind::NAMES.map(|named| named.0), seed);
        let predictor = Predictor::new(&encoder, network, 0.8).unwrap();
        let mut found = (vec![0; N_ROWS], vec![0.0; 3 * N_ROWS], vec![0.0; 3 * N_ROWS]);
        predictor.classify(job, &mut found.0).unwrap();
        predictor.outputs(job, &mut found.1).unwrap();
        predictor.probabilities(job, &mut found.2).unwrap();
        found
    };
    (0..40).map(predict).collect()
}

fn digests(level: Level, threads: usize) -> Vec<(&'static str, u64)> {
    let finish = |(name, generations, mut search): (_, _, Search)| {
        search.run(&Options { level, threads, ..options(generations) }, &mut ()).unwrap();
        (name, digest((search.designs(), search.history())))
    };
    let predictions = ("predictions", digest(predictions(level, threads)));
    searches().into_iter().map(finish).chain([predictions]).collect()
}

#[test]
fn on_any_level() {
    let expected = digests(Level::new(), 1);
    for (name, level) in available_levels() {
        assert_eq!(digests(level, 1), expected, "{name}");
    }
}

#[test]
fn on_any_threads() {
    let (name, level) = chosen_level().unwrap();
    let expected = digests(level, 1);
    println!("\nlevel: {name}");
    expected.iter().for_each(|(work, digest)| println!("digest: {digest:016x} {work}"));
    assert_eq!(digests(level, 3), expected);
}
