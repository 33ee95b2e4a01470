//! The kernels and one generation of each search, on a table the size of pima: 768 rows, 8 inputs.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use rand::RngExt;
use tinyevo::design::Method;
use tinyevo::design::de_net::genome::{Decoded, Layout};
use tinyevo::design::de_net::{self, DeNet};
use tinyevo::design::emorbfn::units::unit;
use tinyevo::design::emorbfn::{self, Emorbfn};
use tinyevo::design::team::Team;
use tinyevo::design::tiny::{self, Tiny};
use tinyevo::evolve::de::Population;
use tinyevo::evolve::nsga2;
use tinyevo::evolve::random::Streams;
use tinyevo::network::gradient::{Backward, Lesson};
use tinyevo::network::readout::{Readout, Solver};
use tinyevo::network::rows::{BLOCK, DEPTH, Rows, cell_mut, planes};
use tinyevo::network::{Kind, Link, Network, Node, forward};
use tinyevo::simd::{Level, chosen_level};
use tinyevo::vectorized;

const N_ROWS: usize = 768;
const N_INPUTS: usize = 8;

fn level() -> Level {
    chosen_level().unwrap().1
}

/// Two classes that overlap.
fn rows() -> Rows {
    let random = &mut Streams::for_setup(0).slot(0);
    let labels: Vec<u32> = (0..N_ROWS).map(|_| random.random_range(0..2)).collect();
    let mut rows = Rows::new(N_INPUTS, 2, &labels, &[1.0; N_ROWS]).unwrap();
    for (row, &label) in labels.iter().enumerate() {
        for plane in rows.inputs_mut(row / BLOCK) {
            *cell_mut(plane, row) = 0.85 * random.random::<f32>() + 0.15 * label as f32;
        }
    }
    rows
}

fn layer(kind: &str, n_nodes: usize, sources: std::ops::Range<usize>) -> Vec<Node> {
    let links = sources.map(|source| Link::new(source, 0.3)).collect();
    vec![Node { kind: Kind::parse("kind", kind).unwrap(), constant: 0.9, links }; n_nodes]
}

fn genome(criterion: &mut Criterion) {
    let (rows, layout, level) = (rows(), Layout::new(N_INPUTS, 5, 2), level());
    let (low, high) = layout.bounds(4.0);
    let settings = de_net::Settings::default().de;
    let population = Population::new(settings, &low, &high, |slot| Streams::new(0, 0).slot(slot));
    let mut genomes = population.members().iter().cycle().map(|genes| genes.values());
    let (mut decoded, mut scratch) = (Decoded::default(), planes(layout.n_neurons()));
    criterion.bench_function("de/decode", |bencher| {
        bencher.iter(|| layout.decode(genomes.next().unwrap(), black_box(&mut decoded)));
    });
    criterion.bench_function("de/decode and forward, all rows", |bencher| {
        bencher.iter(|| {
            let genes = genomes.next().unwrap();
            layout.decode(genes, &mut decoded);
            vectorized!(level, simd => for block in 0..rows.n_blocks() {
                scratch[..N_INPUTS].copy_from_slice(rows.block(block).inputs);
                black_box(layout.forward::<_, DEPTH>(simd, genes, &decoded, &mut scratch));
            });
        });
    });
}

/// Sixteen nodes of one kind on one block: with one link each, or with 32.
fn nodes(criterion: &mut Criterion) {
    let (inputs, mut scratch, level) = (planes(32), planes(16), level());
    for (kind, n_links) in
        [("linear", 32), ("radial", 32), ("tanh", 1), ("sine", 1), ("gaussian", 1)]
    {
        let nodes = layer(kind, 16, 0..n_links);
        criterion.bench_function(
            &format!("forward/16 {kind} nodes of {n_links} links"),
            |bencher| {
                bencher.iter(|| forward::run(level, &nodes, 0, &inputs, black_box(&mut scratch)));
            },
        );
    }
}

fn training(criterion: &mut Criterion) {
    let (rows, level) = (rows(), level());
    let units: Vec<Node> = (0..8).map(|row| unit(rows.point(row), 0.6)).collect();
    for (name, solver) in [("lms", Solver::Lms), ("ridge", Solver::Ridge)] {
        let (readout, mut scratch) = (Readout::new(rows.clone(), solver), Default::default());
        criterion.bench_function(&format!("emorbfn/{name}, 8 units"), |bencher| {
            bencher.iter(|| readout.fit(level, units.clone(), &mut scratch, &|| false));
        });
    }

    let nodes =
        [layer("tanh", 16, 0..N_INPUTS), layer("linear", 2, N_INPUTS..N_INPUTS + 16)].concat();
    let network = Network { n_inputs: N_INPUTS, n_outputs: 2, nodes };
    let lesson = Lesson::from_labels(rows);
    let (mut backward, mut gradient) = (Backward::default(), vec![0.0; network.n_parameters()]);
    criterion.bench_function("tiny/gradient, 16 tanh units", |bencher| {
        bencher
            .iter(|| backward.gradient(level, &network, &lesson, 0..N_ROWS / BLOCK, &mut gradient));
    });
}

fn sorting(criterion: &mut Criterion) {
    let random = &mut Streams::for_setup(0).slot(0);
    let points: Vec<_> =
        (0..68).map(|_| [random.random(), random.random_range(2..9).into()]).collect();
    criterion
        .bench_function("nsga2/rank 68 points", |bencher| bencher.iter(|| nsga2::ranking(&points)));
}

/// Times the generation after `warm_up`, always from the same state.
fn generation<M: Method>(criterion: &mut Criterion, name: &str, warm_up: u64, new: impl Fn() -> M) {
    let (team, mut method) = (Team::new(level(), 1), new());
    for generation in 0..=warm_up {
        method.advance(generation, &team);
    }
    let state = method.save();
    let restored = || {
        let mut method = new();
        method.restore(&state).unwrap();
        method.advance(warm_up + 1, &team);
        method
    };
    criterion.bench_function(&format!("{name}/generation"), |bencher| {
        bencher.iter_batched_ref(
            restored,
            |method| method.advance(warm_up + 2, &team),
            BatchSize::PerIteration,
        );
    });
}

fn generations(criterion: &mut Criterion) {
    // DE sorts its rows in generation 1024, just before the one that is timed.
    generation(criterion, "de", 1023, || {
        DeNet::new(rows(), 0, de_net::Settings::default()).unwrap()
    });
    generation(criterion, "emorbfn", 50, || {
        Emorbfn::new(rows(), 0, emorbfn::Settings::default()).unwrap()
    });
    generation(criterion, "tiny", 4, || Tiny::new(rows(), 0, tiny::Settings::default()).unwrap());
}

criterion_group! {
    name = kernels;
    config = Criterion::default()
        .sample_size(20)
        .warm_up_time(std::time::Duration::from_millis(300))
        .measurement_time(std::time::Duration::from_secs(1));
    targets = genome, nodes, training, sorting, generations
}
criterion_main!(kernels);
