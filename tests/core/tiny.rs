use std::time::{Duration, Instant};

use rand::RngExt;
use tinyevo::design::Design;
use tinyevo::design::driver::Search;
use tinyevo::design::team::Team;
use tinyevo::design::tiny::{Part, Settings, Tiny};
use tinyevo::network::rows::Rows;
use tinyevo::network::{Kind, Transfer};
use tinyevo::simd::Level;

use crate::samples::*;

/// Four inputs within ±1.7, of which `class` may read the first two.
fn table(n_rows: usize, seed: u64, class: impl Fn(f32, f32, f32) -> bool) -> Rows {
    let random = &mut random(seed);
    let points: Vec<Vec<f32>> =
        (0..n_rows).map(|_| (0..4).map(|_| random.random_range(-1.7..1.7)).collect()).collect();
    let labels: Vec<u32> =
        points.iter().map(|x| class(x[0], x[1], random.random()).into()).collect();
    rows_of(&points, &labels, &vec![1.0; n_rows], 2)
}

fn ring(n_rows: usize, seed: u64) -> Rows {
    table(n_rows, seed, |x, y, _| x * x + y * y < 1.8)
}

fn front(rows: Rows, settings: Settings) -> Vec<Design> {
    run(Tiny::new(rows, 0, settings).unwrap(), 4).designs()
}

fn score(design: &Design, name: &str) -> f64 {
    design.scores.iter().find(|score| score.0 == name).unwrap().1
}

fn chosen(front: Vec<Design>) -> Design {
    front
        .into_iter()
        .min_by(|a, b| score(a, "priced_loss").total_cmp(&score(b, "priced_loss")))
        .unwrap()
}

#[test]
fn a_ring_takes_a_few_numbers_and_no_idle_input() {
    let search = run(Tiny::new(ring(400, 0), 0, Settings::default()).unwrap(), 12);
    let mut network = chosen(search.designs()).network;
    assert!(error(&network, &ring(2000, 1)) < 0.04);
    assert!(network.n_parameters() <= 11);
    assert_eq!(network.drop_unused_inputs(), [0, 1]);
}

#[test]
fn a_linear_truth_gets_a_linear_model() {
    let rows = table(600, 0, |x, y, luck| luck < 1.0 / (1.0 + (y - 2.0 * x).exp()));
    assert_eq!(chosen(front(rows, Settings::default())).network.n_hidden(), 0);
}

#[test]
fn labels_that_are_noise_give_no_network_a_good_validation_loss() {
    for design in front(table(150, 0, |_, _, luck| luck < 0.5), Settings::default()) {
        assert!(score(&design, "validation_loss") > 0.47, "a guess scores 0.5");
    }
}

#[test]
fn the_front_rises_in_size_and_keeps_to_the_budget_and_the_kinds() {
    let relu = Kind::Neuron(Transfer::Relu);
    let ablations = Part::NAMES.map(|(_, part)| (21, Some(part)));
    for (budget, without) in [(1, None), (5, None)].into_iter().chain(ablations) {
        let settings = Settings {
            max_parameters: Some(budget),
            kinds: Some(vec![relu]),
            without,
            ..Settings::default()
        };
        let front = front(ring(200, 0), settings);
        let sizes: Vec<usize> = front.iter().map(|design| design.network.n_parameters()).collect();
        assert!(sizes.is_sorted_by(|a, b| a < b) && sizes[sizes.len() - 1] <= budget, "{sizes:?}");
        let mut nodes = front.iter().flat_map(|design| &design.network.nodes);
        assert!(nodes.all(|node| [relu, Kind::LINEAR].contains(&node.kind)));
    }
}

/// The lowest validation loss among the founders.
fn first_loss(rows: &Rows, without: Option<Part>) -> f64 {
    let settings = Settings { without, ..Settings::default() };
    let designs = run(Tiny::new(rows.clone(), 0, settings).unwrap(), 0).designs();
    designs.iter().map(|design| score(design, "validation_loss")).fold(f64::MAX, f64::min)
}

#[test]
fn discriminant_analysis_finds_classes_that_differ_only_in_their_correlations() {
    let random = &mut random(0);
    let mut draw = || [(); 10].map(|()| random.random_range(-1.0..1.0_f32));
    let mixtures = [(); 2].map(|()| [(); 10].map(|()| draw()));
    let labels: Vec<u32> = (0..200).map(|row| row % 2).collect();
    let point = |&label: &u32| {
        let causes = draw();
        let mix = |amounts: [f32; 10]| amounts.iter().zip(causes).map(|(a, cause)| a * cause).sum();
        mixtures[label as usize].map(mix).to_vec()
    };
    let rows = rows_of(&labels.iter().map(point).collect::<Vec<_>>(), &labels, &[1.0; 200], 2);
    assert!(first_loss(&rows, None) < 0.9 * first_loss(&rows, Some(Part::Clouds)));
}

#[test]
fn leaving_out_any_part_changes_the_front() {
    // Enough rows and classes for a founder of two layers.
    let rows = blobs(400, 16, 20, 0);
    let losses = |without| {
        let settings = Settings { without, population_size: Some(4), ..Settings::default() };
        let designs = run(Tiny::new(rows.clone(), 0, settings).unwrap(), 1).designs();
        designs.iter().map(|design| score(design, "validation_loss")).collect::<Vec<_>>()
    };
    let whole = losses(None);
    for (name, part) in Part::NAMES {
        assert_ne!(losses(Some(part)), whole, "{name}");
    }
}

#[test]
fn a_committee_that_was_hurried_is_not_inherited_by_a_resumed_run() {
    let new = || Search::new(Tiny::new(ring(100, 0), 0, Settings::default()).unwrap());
    // Its time is long gone, but nobody stops it.
    let late = Team::new(Level::new(), 1).with_time(Instant::now(), Some(Duration::from_nanos(1)));
    let (mut hurried, mut resumed) = (new(), new());
    assert_eq!(hurried.step(&late), Some(0));
    resumed.restore(&hurried.state()).unwrap();
    assert!(resumed.history().is_empty());
}

#[test]
fn a_committee_out_of_time_still_teaches() {
    let rows = table(100, 0, |x, y, _| x + y > 0.0);
    let mut search = Search::new(Tiny::new(rows, 0, Settings::default()).unwrap());
    let late = Team::new(Level::new(), 1).with_time(Instant::now(), Some(Duration::from_nanos(1)));
    search.step(&late);
    assert!(search.designs().len() > 1, "a search with no teacher has only its stopgap");
}

#[test]
fn a_shift_ends_with_its_share_of_the_time_or_with_its_team() {
    let team = Team::new(Level::new(), 1);
    assert!(!team.shift(0.0).is_stopped(), "without a limit no result may depend on the clock");
    let team = team.with_time(Instant::now(), Some(Duration::from_secs(1_000_000)));
    let (over, running) = (team.shift(0.0), team.shift(0.5));
    assert!(over.is_stopped() && !running.is_stopped() && !team.is_stopped());
    team.stop();
    assert!(running.is_stopped());
}

#[test]
fn degenerate_tables_give_networks_that_run() {
    let tables = [
        rows_of(&[vec![1.0]], &[0], &[1.0], 2),
        rows_of(&[vec![1.0], vec![-1.0]], &[0, 2], &[1.0, 1e-30], 3),
        rows_of(&vec![vec![]; 6], &[0, 1, 1, 0, 1, 1], &[1.0; 6], 2),
        rows_of(&vec![vec![0.0, 1e6]; 6], &[0, 1, 1, 0, 1, 1], &[1.0; 6], 2),
    ];
    for rows in tables {
        let (n_inputs, n_classes) = (rows.n_inputs(), rows.n_classes());
        let front = front(rows, Settings::default());
        assert!(!front.is_empty());
        for design in front {
            assert_eq!(design.network.check(n_inputs, n_classes), Ok(()));
            assert!(design.scores.iter().all(|score| score.1.is_finite()));
        }
    }
}
