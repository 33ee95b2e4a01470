use proptest::prelude::*;
use tinyevo::design::emorbfn::operators::{Breeder, MUTATIONS, Mutation, units_of};
use tinyevo::design::emorbfn::units::{nearest, unit};
use tinyevo::design::emorbfn::{Emorbfn, Equivalence, Settings};
use tinyevo::network::readout::{LMS_PASSES, LMS_RATE, RIDGE, Readout, Solver};
use tinyevo::network::rows::Rows;
use tinyevo::network::{Network, Node};
use tinyevo::simd::{LANES, Level};

use crate::plain;
use crate::samples::*;

fn fit(rows: &Rows, units: Vec<Node>, solver: Solver) -> (Network, f64) {
    Readout::new(rows.clone(), solver)
        .fit(Level::new(), units, &mut Default::default(), &|| false)
        .unwrap()
}

fn units_on_rows(rows: &Rows, count: usize, radius: f32) -> Vec<Node> {
    (0..count).map(|row| unit(rows.point(row), radius)).collect()
}

/// The units' values on a row, and the error of these weights for one class there.
fn residual(
    units: &[Node],
    weights: &[f64],
    rows: &Rows,
    row: usize,
    class: usize,
) -> (Vec<f64>, f64) {
    let values: Vec<f64> =
        units.iter().map(|unit| plain::node(unit, &plain::point(rows, row))).collect();
    let output: f64 = values.iter().zip(weights).map(|(value, weight)| value * weight).sum();
    (values, f64::from(rows.label(row) == class) - output)
}

fn weights(network: &Network, class: usize) -> Vec<f64> {
    network.nodes[network.n_hidden() + class].links.iter().map(|link| link.value.into()).collect()
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn lms_equals_the_serial_rule(seed: u64, n_rows in 12..200_usize, size in 1..12_usize) {
        let rows = blobs(n_rows, 3, 3, seed);
        let units = units_on_rows(&rows, size, 0.4);
        let (network, found_error) = fit(&rows, units.clone(), Solver::Lms);
        prop_assert!((found_error - error(&network, &rows)).abs() < 1e-6);
        for class in 0..3 {
            let mut expected = vec![0.0; size];
            let pass = (0..LANES).flat_map(|lane| (lane..n_rows).step_by(LANES));
            for row in pass.cycle().take(LMS_PASSES * n_rows) {
                let (values, error) = residual(&units, &expected, &rows, row, class);
                let step = f64::from(LMS_RATE * rows.weight(row) / rows.heaviest()) * error;
                expected.iter_mut().zip(values).for_each(|(weight, value)| *weight += step * value);
            }
            for (found, expected) in weights(&network, class).into_iter().zip(expected) {
                prop_assert!((found - expected).abs() < 1e-4);
            }
        }
    }

    #[test]
    fn ridge_weights_leave_no_slope(seed: u64, size in 1..8_usize) {
        let rows = blobs(150, 3, 2, seed);
        let units = units_on_rows(&rows, size, 0.3);
        let weights = weights(&fit(&rows, units.clone(), Solver::Ridge).0, 1);
        for (unit, weight) in weights.iter().enumerate() {
            let pull = plain::weighted_mean(&rows, |row| {
                let (values, error) = residual(&units, &weights, &rows, row, 1);
                values[unit] * error
            });
            prop_assert!((pull - RIDGE * weight).abs() < 2e-6);
        }
    }

    #[test]
    fn operators_keep_sizes_in_range_and_radii_positive(seed: u64, least in 1..5_usize, extra in 0..6_usize) {
        let (rows, sizes, random) = (blobs(30, 2, 3, seed), least..=least + extra, &mut random(seed));
        let breeder = Breeder { level: Level::new(), rows: &rows, sizes: &sizes };
        let mut parents = [least, least + extra].map(|size| breeder.start(size, &rows.by_class(), random));
        for mutation in MUTATIONS.into_iter().cycle().take(40) {
            let crossed = breeder.cross([&parents[0], &parents[1]], random);
            let mutated = breeder.mutate(&fit(&rows, crossed.clone(), Solver::Lms).0, mutation, random);
            parents = [crossed, mutated];
            for units in &parents {
                prop_assert!(sizes.contains(&units.len()) && units.iter().all(|unit| unit.constant > 0.0));
            }
        }
    }
}

#[test]
fn guided_mutations_drop_the_lightest_and_fill_the_gaps() {
    let rows = blobs(200, 2, 2, 0);
    let breeder = Breeder { level: Level::new(), rows: &rows, sizes: &(1..=8) };
    let mut units = units_on_rows(&rows, 2, 0.1);
    units.splice(0..0, [unit([9.0, 9.0], 0.1), unit([-9.0, 9.0], 0.1)]);
    let parent = fit(&rows, units, Solver::Lms).0;
    let kept = breeder.mutate(&parent, Mutation::RemoveLightest, &mut random(0));
    assert!(kept.len() == 2 && kept.iter().all(|unit| units_of(&parent)[2..].contains(unit)));
    for seed in 0..20 {
        let grown = breeder.mutate(&parent, Mutation::InsertWhereUncovered, &mut random(seed));
        assert_eq!(grown.len(), 6);
        assert!((4..6).all(|new| nearest(&grown[new], &grown[..new]).1.sqrt() > 0.1));
    }
}

#[test]
fn the_two_readings_of_equivalence_differ_when_one_pair_is_near() {
    let network = |second| [unit([0.0], 1.0), unit([second], 0.5)];
    let holds = |a: &[Node], b: &[Node]| {
        [Equivalence::Closest, Equivalence::All].map(|rule| rule.holds(a, b))
    };
    assert_eq!(holds(&network(5.0), &network(5.4)), [true, true]);
    assert_eq!(holds(&network(5.0), &network(5.6)), [true, false]);
    assert_eq!(holds(&network(5.0), &network(5.0)[..1]), [false, false]);
}

#[test]
fn coinciding_centres_give_usable_weights_even_where_lms_would_diverge() {
    let rows = rows_of(&vec![vec![0.5, 0.5]; 90], &[[0, 1, 1]; 30].concat(), &[1.0; 90], 2);
    for solver in [Solver::Lms, Solver::Ridge] {
        let (network, found) = fit(&rows, units_on_rows(&rows, 60, 1.0), solver);
        assert_eq!(network.check(2, 2), Ok(()));
        assert!((plain::outputs(&network, &rows, 0).iter().sum::<f64>() - 1.0).abs() < 1e-2);
        assert!((found - error(&network, &rows)).abs() < 1e-6);
    }
}

#[test]
fn rows_too_many_to_keep_are_scored_all_the_same() {
    let rows = blobs(70_000, 2, 2, 0);
    let (network, found) = fit(&rows, units_on_rows(&rows, 30, 0.1), Solver::Lms);
    assert!((found - error(&network, &rows)).abs() < 1e-6);
}

#[test]
fn a_fit_that_is_given_up_gives_no_network() {
    let rows = blobs(100, 2, 2, 0);
    let (readout, units) = (Readout::new(rows.clone(), Solver::Lms), units_on_rows(&rows, 4, 0.3));
    assert_eq!(readout.fit(Level::new(), units, &mut Default::default(), &|| true), None);
}

#[test]
fn elitism_ends_with_every_size() {
    for n_classes in [3, 26] {
        let method = Emorbfn::new(blobs(130, 4, n_classes, 0), 0, Settings::default()).unwrap();
        let sizes = run(method, 3).designs().into_iter().map(|design| design.network.n_hidden());
        assert!(sizes.eq(n_classes..=4 * n_classes));
    }
}
