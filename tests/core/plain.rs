//! The forward pass as a textbook writes it: one row at a time, in f64.

use tinyevo::network::loss::Loss;
use tinyevo::network::rows::Rows;
use tinyevo::network::{Kind, Network, Node, Transfer};

pub fn transfer(transfer: Transfer, h: f64) -> f64 {
    match transfer {
        Transfer::Logistic => 1.0 / (1.0 + (-h).exp()),
        Transfer::Tanh => h.tanh(),
        Transfer::Sine => h.sin(),
        Transfer::Gaussian => (-h * h).exp(),
        Transfer::Linear => h,
        Transfer::Step => f64::from(h >= 0.0),
        Transfer::Relu => h.max(0.0),
    }
}

pub fn node(node: &Node, values: &[f64]) -> f64 {
    let terms = node.links.iter().map(|link| (values[link.source as usize], f64::from(link.value)));
    let constant = f64::from(node.constant);
    match node.kind {
        Kind::Neuron(function) => {
            transfer(function, constant + terms.map(|(x, w)| x * w).sum::<f64>())
        }
        Kind::Radial => {
            (-terms.map(|(x, c)| (x - c).powi(2)).sum::<f64>() / constant.powi(2)).exp()
        }
    }
}

pub fn point(rows: &Rows, row: usize) -> Vec<f64> {
    rows.point(row).into_iter().map(f64::from).collect()
}

pub fn outputs(network: &Network, rows: &Rows, row: usize) -> Vec<f64> {
    let mut values = point(rows, row);
    for each in &network.nodes {
        values.push(node(each, &values));
    }
    values.split_off(values.len() - network.n_outputs)
}

pub fn weighted_mean(rows: &Rows, value: impl Fn(usize) -> f64) -> f64 {
    let weighted = (0..rows.n_rows()).map(|row| f64::from(rows.weight(row)) * value(row));
    weighted.sum::<f64>() / rows.total_weight()
}

pub fn loss(loss: Loss, network: &Network, rows: &Rows) -> f64 {
    weighted_mean(rows, |row| {
        let logits = outputs(network, rows, row);
        let total: f64 = logits.iter().map(|logit| logit.exp()).sum();
        let belief = |class: usize| logits[class].exp() / total;
        let miss = |class: usize| belief(class) - f64::from(class == rows.label(row));
        let brier: f64 = (0..logits.len()).map(|class| miss(class).powi(2)).sum();
        f64::from(loss.brier) * brier - f64::from(loss.cross_entropy) * belief(rows.label(row)).ln()
    })
}
