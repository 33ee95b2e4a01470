//! Grows a network: new units where it errs, and links that it lacks.

use std::ops::Range;

use rand::RngExt;

use super::beliefs::Beliefs;
use super::refine::blocks_a_pass;
use crate::evolve::random::Random;
use crate::network::gradient::Lesson;
use crate::network::rows::{BLOCK, Rows};
use crate::network::{Kind, Link, Network, Node, Transfer};
use crate::simd::Level;

/// A parameter that is present, but does nothing yet.
const BARELY: f32 = 1e-6;
/// With more classes than this, a new radial unit speaks only for its own.
const FEW_CLASSES: usize = 4;

/// Units to add.
#[derive(Clone, Copy, Debug)]
pub struct Units {
    pub kind: Kind,
    pub count: usize,
    /// The most inputs that one reads.
    pub fan_in: usize,
}

/// Links to add. Those from units to outputs are always among them.
#[derive(Clone, Copy, Debug)]
pub struct Links {
    /// Of those that are absent.
    pub share: f32,
    pub inputs_to_outputs: bool,
    pub inputs_to_hidden: bool,
    pub hidden_to_hidden: bool,
    /// Lets one class reuse the sum of another for a single parameter.
    pub outputs_to_outputs: bool,
}

impl Links {
    /// Every link of a linear model.
    pub const DIRECT: Self = Self { share: 1.0, inputs_to_outputs: true, ..Self::NONE };
    /// Asks only that the network be refined before it is pruned.
    pub const NONE: Self = Self {
        share: 0.0,
        inputs_to_outputs: false,
        inputs_to_hidden: false,
        hidden_to_hidden: false,
        outputs_to_outputs: false,
    };
}

/// With two classes the first output stays zero, since only their difference matters.
fn first_learned_output(network: &Network) -> usize {
    network.n_hidden() + usize::from(network.n_outputs == 2)
}

/// The network that gives every class the same probability.
pub fn blank(rows: &Rows) -> Network {
    let nodes = vec![Node::linear(0.0, Vec::new()); rows.n_classes()];
    let mut network = Network { n_inputs: rows.n_inputs(), n_outputs: rows.n_classes(), nodes };
    let first = first_learned_output(&network);
    network.nodes[first..].iter_mut().for_each(|output| output.constant = BARELY);
    network
}

/// Two equal layers of ReLU units with random weights, of about this size in all.
pub fn two_layers(blank: &Network, size: usize, random: &mut Random) -> Network {
    let n_inputs = blank.n_inputs;
    let fits = |width: &usize| width * (n_inputs + width + blank.n_outputs + 2) <= size;
    let width = (1..).take_while(fits).last().unwrap_or(1);
    let mut node = |kind, sources: Range<usize>| {
        let reach = (3.0 / sources.len().max(1) as f32).sqrt();
        let links = sources.map(|source| Link::new(source, random.random_range(-reach..reach)));
        Node { kind, links: links.collect(), constant: random.random_range(-0.5..0.5) }
    };
    let [first, second] =
        [0, 1].map(|layer| n_inputs + layer * width..n_inputs + (layer + 1) * width);
    let mut nodes = Vec::new();
    for sources in [0..n_inputs, first] {
        nodes.extend((0..width).map(|_| node(Kind::Neuron(Transfer::Relu), sources.clone())));
    }
    let (fixed, learned) = blank.nodes.split_at(first_learned_output(blank));
    nodes.extend_from_slice(fixed);
    nodes.extend(learned.iter().map(|_| node(Kind::LINEAR, second.clone())));
    Network { nodes, ..*blank }
}

/// Adds absent links and biases, without changing any output.
pub fn add_links(network: &mut Network, links: Links, random: &mut Random) {
    let (n_inputs, n_hidden, first_output) =
        (network.n_inputs, network.n_hidden(), first_learned_output(network));
    let is_unit = |&place: &usize| network.nodes[place].kind != Kind::LINEAR;
    let units: Vec<usize> = (0..n_hidden).filter(is_unit).map(|place| n_inputs + place).collect();
    for (place, node) in network.nodes.iter_mut().enumerate() {
        let (from_inputs, from_units) = match node.kind {
            _ if place >= first_output => (links.inputs_to_outputs, true),
            Kind::LINEAR | Kind::Radial => continue,
            Kind::Neuron(_) => (links.inputs_to_hidden, links.hidden_to_hidden),
        };
        let mut present = vec![false; n_inputs + place];
        node.links.iter().for_each(|link| present[link.source as usize] = true);
        let earlier_units =
            units.iter().copied().filter(|&unit| from_units && unit < n_inputs + place);
        let earlier_outputs =
            (n_inputs + first_output..n_inputs + place).filter(|_| links.outputs_to_outputs);
        let absent = (0..n_inputs)
            .filter(|_| from_inputs)
            .chain(earlier_units)
            .chain(earlier_outputs)
            .filter(|&source| !present[source]);
        let chosen = absent.filter(|_| random.random::<f32>() < links.share);
        node.links.extend(chosen.map(|source| Link::new(source, BARELY)));
        node.links.sort_by_key(|link| link.source);
        if node.constant == 0.0 {
            node.constant = BARELY;
        }
    }
}

/// Adds units at rows that the network gets wrong, each parting its row from one of another class.
pub fn add_units(
    level: Level,
    network: &mut Network,
    lesson: &Lesson,
    units: Units,
    random: &mut Random,
) {
    let rows = &lesson.rows;
    let troubled = troubled_rows(level, network, lesson, units.count, random);
    let axes = if units.kind == Kind::Radial { scaled_axes(network) } else { plain_axes(network) };
    let (n_rivals, weight) = if units.kind == Kind::Radial { (8, 1.0) } else { (3, 0.3) };
    for row in troubled {
        let spans = spans_to_rival(rows, row, &axes, n_rivals, units.fan_in, random);
        let source = network.n_inputs + network.n_hidden();
        network
            .links_mut()
            .filter(|link| link.source as usize >= source)
            .for_each(|link| link.source += 1);
        network.nodes.insert(network.n_hidden(), unit_over(&spans, units.kind, random));

        let (class, first_output) = (rows.label(row), network.n_hidden());
        let outputs = &mut network.nodes[first_output..];
        if let [_, second] = outputs {
            second.links.push(Link::new(source, if class == 1 { weight } else { -weight }));
            continue;
        }
        let to_all = units.kind != Kind::Radial || outputs.len() <= FEW_CLASSES;
        for (other, output) in
            outputs.iter_mut().enumerate().filter(|(other, _)| to_all || *other == class)
        {
            output.links.push(Link::new(source, if other == class { weight } else { BARELY }));
        }
    }
}

/// Rows drawn in proportion to how far the network falls short of their likeliest class.
fn troubled_rows(
    level: Level,
    network: &Network,
    lesson: &Lesson,
    count: usize,
    random: &mut Random,
) -> Vec<usize> {
    let rows = &lesson.rows;
    let beliefs = Beliefs::of_first(level, network, rows, blocks_a_pass(lesson) * BLOCK);
    let mut total = 0.0;
    let running: Vec<f64> = (beliefs.rows().enumerate())
        .map(|(row, beliefs)| {
            let shortfall = lesson.target(row, rows.label(row)) - beliefs[rows.label(row)];
            total += f64::from(rows.weight(row) * shortfall.max(1e-6));
            total
        })
        .collect();
    let draw = |_| {
        let share = random.random::<f64>() * total;
        running.partition_point(|&sum| sum < share).min(running.len() - 1)
    };
    (0..count).map(draw).collect()
}

/// A value that a new unit may read: `factor` times an input.
struct Axis {
    source: usize,
    input: usize,
    factor: f32,
}

/// Along one axis: a row's place, and the way from a rival to it.
struct Span {
    source: usize,
    place: f32,
    gap: f32,
}

fn plain_axes(network: &Network) -> Vec<Axis> {
    (0..network.n_inputs).map(|input| Axis { source: input, input, factor: 1.0 }).collect()
}

/// Radial units read their inputs through learned scales, which a network without units gets here.
fn scaled_axes(network: &mut Network) -> Vec<Axis> {
    let n_inputs = network.n_inputs;
    if network.n_hidden() == 0 {
        network.nodes.splice(
            0..0,
            (0..n_inputs).map(|input| Node::linear(0.0, vec![Link::new(input, 1.0)])),
        );
    }
    let axis = |(source, node): (usize, &Node)| match node.links[..] {
        [link] if node.kind == Kind::LINEAR && (link.source as usize) < n_inputs => {
            Some(Axis { source, input: link.source as usize, factor: link.value })
        }
        _ => None,
    };
    (n_inputs..).zip(&network.nodes[..network.n_hidden()]).filter_map(axis).collect()
}

fn length(spans: &[Span]) -> f32 {
    spans.iter().map(|span| span.gap * span.gap).sum::<f32>().sqrt()
}

/// The spans from the nearest of a few rows of other classes, along the `fan_in` axes that tend
/// to part them most.
fn spans_to_rival(
    rows: &Rows,
    row: usize,
    axes: &[Axis],
    n_rivals: usize,
    fan_in: usize,
    random: &mut Random,
) -> Vec<Span> {
    let spans_from = |rival: usize| -> Vec<Span> {
        let span = |axis: &Axis| {
            let [place, other] = [row, rival].map(|row| axis.factor * rows.input(row, axis.input));
            Span { source: axis.source, place, gap: place - other }
        };
        axes.iter().map(span).collect()
    };
    let anyone = random.random_range(0..rows.n_rows());
    let others = (0..8 * n_rivals).map(|_| random.random_range(0..rows.n_rows()));
    let rivals = others.filter(|&other| rows.label(other) != rows.label(row)).take(n_rivals);
    let nearest = rivals.map(spans_from).min_by(|a, b| length(a).total_cmp(&length(b)));
    let spans = nearest.unwrap_or_else(|| spans_from(anyone));

    let mut ranked: Vec<(f32, Span)> =
        spans.into_iter().map(|span| (span.gap.abs() * random.random::<f32>(), span)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut spans: Vec<Span> = ranked.into_iter().take(fan_in).map(|(_, span)| span).collect();
    spans.sort_by_key(|span| span.source);
    spans
}

fn unit_over(spans: &[Span], kind: Kind, random: &mut Random) -> Node {
    let distance = length(spans).max(0.05);
    let Kind::Neuron(transfer) = kind else {
        let links = spans.iter().map(|span| Link::new(span.source, span.place)).collect();
        return Node { kind, constant: 0.9 * distance, links };
    };
    let steepness = (2.0 / distance).clamp(0.5, 2.0) / distance;
    let weight = |span: &Span| steepness * span.gap + random.random_range(-0.01..0.01);
    let weights: Vec<f32> = spans.iter().map(weight).collect();
    // A bell peaks at the row; the other functions rise halfway from the rival.
    let back = if transfer == Transfer::Gaussian { 0.0 } else { 0.5 };
    let level: f32 = spans
        .iter()
        .zip(&weights)
        .map(|(span, weight)| weight * (span.place - back * span.gap))
        .sum();
    let links =
        spans.iter().zip(weights).map(|(span, weight)| Link::new(span.source, weight)).collect();
    Node { kind, constant: BARELY - level, links }
}
