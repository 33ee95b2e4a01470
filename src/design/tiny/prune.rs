//! Shrinks a network by removing what the loss would miss least, judged by its curvature.

use rand::RngExt;

use crate::evolve::random::Random;
use crate::network::gradient::Moments;
use crate::network::{Kind, Network};

/// Costs are raised at random by up to this share, so that siblings differ.
const NOISE: f32 = 0.5;

#[derive(Clone, Copy)]
enum Cut {
    Bias {
        node: usize,
    },
    Link {
        node: usize,
        link: usize,
    },
    /// A hidden node, with every link into and out of it.
    Node {
        node: usize,
    },
}

/// What removing a link would cost, and its mean term, which can be made up for.
#[derive(Clone, Copy)]
struct Loss {
    cost: f32,
    mean: f32,
    cut: bool,
}

struct Surgery<'a> {
    network: &'a mut Network,
    losses: Vec<Vec<Loss>>,
    /// For each node, the links that read it, as (node, link).
    readers: Vec<Vec<(usize, usize)>>,
    removed: Vec<bool>,
    size: usize,
}

/// Cuts until at most `limit` parameters are left. A whole node's cost is multiplied by
/// `node_cost`, so that some children thin their units and others drop them.
pub fn prune(
    network: &mut Network,
    moments: &[Moments],
    limit: usize,
    node_cost: f32,
    random: &mut Random,
) {
    let (n_inputs, n_hidden) = (network.n_inputs, network.n_hidden());
    let mut cuts = Vec::new();
    let mut losses = Vec::new();
    let mut readers = vec![Vec::new(); network.nodes.len()];
    let mut moments = moments.iter();
    for (place, node) in network.nodes.iter().enumerate() {
        let curvature = moments.next().map_or(0.0, |moments| moments[0]).max(1e-20);
        let radial = node.kind == Kind::Radial;
        let has_bias = !radial && node.constant != 0.0;
        if has_bias {
            cuts.push((curvature * node.constant * node.constant, Cut::Bias { node: place }));
        }
        let mut own = Vec::new();
        for (index, (link, [first, second])) in node.links.iter().zip(moments.by_ref()).enumerate()
        {
            let factor = if radial { 1.0 } else { link.value };
            let mean = if radial || has_bias { first / curvature } else { 0.0 };
            let cost = factor * factor * (second - mean * first).max(0.0);
            own.push(Loss { cost, mean: factor * mean, cut: false });
            cuts.push((cost, Cut::Link { node: place, link: index }));
            if let Some(source) = (link.source as usize).checked_sub(n_inputs) {
                readers[source].push((place, index));
            }
        }
        losses.push(own);
    }
    for (place, readers) in readers[..n_hidden].iter().enumerate() {
        let cost: f32 = readers.iter().map(|&(node, link)| losses[node][link].cost).sum();
        let freed = network.nodes[place].n_parameters() + readers.len();
        cuts.push((node_cost * cost / freed as f32, Cut::Node { node: place }));
    }
    cuts.iter_mut().for_each(|(cost, _)| *cost *= 1.0 + NOISE * random.random::<f32>());
    cuts.sort_by(|a, b| a.0.total_cmp(&b.0));

    let (size, removed) = (network.n_parameters(), vec![false; network.nodes.len()]);
    let mut surgery = Surgery { network, losses, readers, removed, size };
    for (_, cut) in cuts {
        if surgery.size <= limit {
            break;
        }
        match cut {
            Cut::Bias { node } => surgery.cut_bias(node),
            Cut::Link { node, link } => surgery.cut_link(node, link),
            Cut::Node { node } => surgery.cut_node(node),
        }
    }
    for (node, losses) in surgery.network.nodes.iter_mut().zip(surgery.losses) {
        let mut losses = losses.iter();
        node.links.retain(|_| losses.next().is_some_and(|loss| !loss.cut));
    }
    network.strip();
}

impl Surgery<'_> {
    fn cut_bias(&mut self, node: usize) {
        if !self.removed[node] && std::mem::take(&mut self.network.nodes[node].constant) != 0.0 {
            self.size -= 1;
        }
    }

    fn cut_link(&mut self, place: usize, link: usize) {
        let Loss { mean, cut, .. } = self.losses[place][link];
        if cut {
            return;
        }
        self.losses[place][link].cut = true;
        self.size -= 1;
        let node = &mut self.network.nodes[place];
        let source = node.links[link].source as usize;
        if node.kind == Kind::Radial {
            // Without this term the unit is larger, so its readers must listen less.
            let shrink = libm::expf(-mean.min(5.0));
            for &(reader, link) in &self.readers[place] {
                self.network.nodes[reader].links[link].value *= shrink;
            }
        } else if node.constant != 0.0 && node.constant + mean != 0.0 {
            node.constant += mean;
        }

        // A hidden node that reads nothing, or that nothing reads, goes too.
        if place < self.network.n_hidden() && self.losses[place].iter().all(|loss| loss.cut) {
            self.cut_node(place);
        }
        if let Some(source) = source.checked_sub(self.network.n_inputs)
            && source < self.network.n_hidden()
            && self.readers[source].iter().all(|&(node, link)| self.losses[node][link].cut)
        {
            self.cut_node(source);
        }
    }

    fn cut_node(&mut self, node: usize) {
        if std::mem::replace(&mut self.removed[node], true) {
            return;
        }
        self.size -= usize::from(self.network.nodes[node].constant != 0.0);
        for (reader, link) in self.readers[node].clone() {
            self.cut_link(reader, link);
        }
        (0..self.losses[node].len()).for_each(|link| self.cut_link(node, link));
    }
}
