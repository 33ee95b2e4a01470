use proptest::prelude::*;
use tinyevo::evolve::lbfgs::{Limits, minimise};
use tinyevo::network::gradient::{Backward, Lesson};
use tinyevo::network::loss::Loss;
use tinyevo::network::{Kind, Network};
use tinyevo::simd::Level;

use crate::plain;
use crate::samples::*;

/// The network with one parameter moved by `step`, or a radius's logarithm.
fn nudged(network: &Network, node: usize, place: usize, step: f32) -> Network {
    let mut network = network.clone();
    let node = &mut network.nodes[node];
    match (place, node.kind) {
        (0, Kind::Radial) => node.constant *= step.exp(),
        (0, _) => node.constant += step,
        _ => node.links[place - 1].value += step,
    }
    network
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn gradient_matches_finite_differences(seed: u64, n_hidden in 0..6_usize, n_classes in 2..5_usize, brier in 0.0..1.0_f32) {
        let measure = Loss { cross_entropy: 1.0 - brier, brier };
        let rows = blobs(70, 3, n_classes, seed);
        let kinds = ["logistic", "tanh", "sine", "gaussian", "linear", "radial"];
        let network = tangle(&rows, n_hidden, &kinds, seed);
        let places = |(index, node): (usize, &tinyevo::network::Node)| (0..=node.links.len()).map(move |place| (index, place));
        let places: Vec<_> = network.nodes.iter().enumerate().flat_map(places).collect();
        let mut gradient = vec![0.0; places.len()];
        let lesson = Lesson { loss: measure, ..Lesson::from_labels(rows.clone()) };
        let loss = Backward::default().gradient(Level::new(), &network, &lesson, 0..2, &mut gradient);
        prop_assert!((loss / 70.0 - plain::loss(measure, &network, &rows)).abs() < 1e-5);
        for ((node, place), slope) in places.into_iter().zip(gradient) {
            let [up, down] = [1e-3, -1e-3].map(|step| plain::loss(measure, &nudged(&network, node, place, step), &rows));
            prop_assert!((f64::from(slope) / 70.0 - (up - down) / 2e-3).abs() < 5e-4);
        }
    }
}

#[test]
fn lbfgs_follows_rosenbrocks_valley_to_its_end() {
    let mut point = vec![-1.2, 1.0];
    let limits = Limits { evaluations: 200, tolerance: 1e-10 };
    let value = minimise(Level::new(), &mut point, &[1.0, 1.0], limits, |at, gradient| {
        let (x, bend) = (at[0], at[1] - at[0] * at[0]);
        gradient.copy_from_slice(&[2.0 * (x - 1.0) - 400.0 * x * bend, 200.0 * bend]);
        Some(f64::from((1.0 - x).powi(2) + 100.0 * bend * bend))
    });
    assert!(value < 1e-6 && point.iter().all(|x| (x - 1.0).abs() < 1e-2), "{point:?}");
}

#[test]
fn lbfgs_never_ends_where_the_objective_is_nan() {
    let mut point = vec![0.0];
    let limits = Limits { evaluations: 50, tolerance: 1e-9 };
    let value = minimise(Level::new(), &mut point, &[1.0], limits, |at, gradient| {
        gradient[0] = -1.0;
        Some(if at[0] < 1.0 { f64::from(-at[0]) } else { f64::NAN })
    });
    assert!((0.9..1.0).contains(&point[0]) && value == f64::from(-point[0]));
}
