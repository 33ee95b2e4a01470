use proptest::prelude::*;
use tinyevo::network::{Kind, Link, Network, Node};
use tinyevo::simd::Level;

use crate::plain;
use crate::samples::*;

const KINDS: [&str; 8] =
    ["logistic", "tanh", "sine", "gaussian", "linear", "step", "relu", "radial"];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn forward_pass_matches_the_plain_one(seed: u64, n_hidden in 0..8_usize, n_rows in 3..150_usize) {
        let rows = blobs(n_rows, 4, 3, seed);
        let network = tangle(&rows, n_hidden, &KINDS, seed);
        for (row, found) in outputs(Level::new(), &network, &rows).into_iter().enumerate() {
            for (found, expected) in found.into_iter().zip(plain::outputs(&network, &rows, row)) {
                prop_assert!((f64::from(found) - expected).abs() < 2e-5);
            }
        }
    }

    #[test]
    fn stripping_changes_no_output_and_leaves_nothing_dead(seed: u64, n_hidden in 0..8_usize) {
        let rows = blobs(20, 4, 3, seed);
        let network = tangle(&rows, n_hidden, &KINDS, seed);
        let mut stripped = network.clone();
        stripped.strip();
        prop_assert_eq!(outputs(Level::new(), &stripped, &rows), outputs(Level::new(), &network, &rows));
        let read: Vec<u32> = stripped.links_mut().map(|link| link.source).collect();
        prop_assert!((0..stripped.n_hidden()).all(|hidden| read.contains(&(4 + hidden as u32))));
    }
}

#[test]
fn a_long_chain_of_large_weights_stays_finite() {
    let rows = blobs(4, 1, 2, 0);
    let nodes = (0..60).map(|source| Node::linear(1.0, vec![Link::new(source, -1e12)])).collect();
    let network = Network { n_inputs: 1, n_outputs: 2, nodes };
    assert_eq!(network.check(1, 2), Ok(()));
    assert!(
        outputs(Level::new(), &network, &rows).concat().iter().all(|output| output.is_finite())
    );
}

#[test]
fn a_network_that_cannot_run_is_refused() {
    let refusal = |node: Node| {
        let network =
            Network { n_inputs: 1, n_outputs: 2, nodes: vec![Node::linear(0.0, vec![]), node] };
        network.check(1, 2).unwrap_err().0
    };
    assert!(refusal(Node::linear(0.0, vec![Link::new(2, 1.0)])).contains("reads value 2"));
    assert!(refusal(Node::linear(f32::NAN, vec![])).contains("NaN"));
    assert!(
        refusal(Node { kind: Kind::Radial, constant: 0.0, links: vec![] }).contains("radius 0")
    );
}
