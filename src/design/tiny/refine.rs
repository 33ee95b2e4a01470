//! Refines a network's weights on a lesson: its loss plus a penalty.

use super::penalty::{Penalty, Pulls};
use crate::design::team::Team;
use crate::evolve::{adam, lbfgs};
use crate::network::gradient::{Backward, Lesson, Moments};
use crate::network::rows::BLOCK;
use crate::network::{Kind, Network};

/// Parameters, and the logarithms of radii, are held within ± these.
const LARGEST: f32 = 1e4;
const LARGEST_LOG_RADIUS: f32 = 9.0;
/// L-BFGS stops once a step gains less than this for each row.
const TOLERANCE: f64 = 1e-5;
/// Added to every curvature, as a share of their mean, since each is only a rough estimate.
const DAMPING: f32 = 0.3;

/// Steps on batches beat steps on all rows from about this many blocks, or this many parameters.
const BLOCKS_FOR_BATCHES: usize = 40;
const PARAMETERS_FOR_BATCHES: usize = 40;
const BLOCKS_A_BATCH: usize = 4;
/// A pass is twice the real rows, within these numbers of blocks, however long the lesson.
const BLOCKS_A_PASS: [usize; 2] = [128, 320];

/// What a thread needs to train networks on one lesson.
pub struct Trainer<'a> {
    pub team: &'a Team,
    /// Its rows are in random order, so that any run of blocks is a fair sample.
    pub lesson: &'a Lesson,
    pub backward: &'a mut Backward,
}

/// How many blocks of a lesson one pass is charged for.
pub fn blocks_a_pass(lesson: &Lesson) -> usize {
    // A lesson's weights add up to its real rows.
    let twice_real = 2 * lesson.rows.total_weight() as usize / BLOCK;
    lesson.rows.n_blocks().min(twice_real.clamp(BLOCKS_A_PASS[0], BLOCKS_A_PASS[1]))
}

impl Trainer<'_> {
    /// Spends about `passes` passes over the rows, by the optimiser that suits their number.
    pub fn refine(&mut self, network: &mut Network, penalty: Penalty, rate: f32, passes: usize) {
        let n_blocks = self.lesson.rows.n_blocks();
        let is_large = network.n_hidden() > 0 && network.n_parameters() > PARAMETERS_FOR_BATCHES;
        let (pulls, mut point) = (penalty.on(network), parameters(network));
        if n_blocks > blocks_a_pass(self.lesson) || (is_large && n_blocks >= BLOCKS_FOR_BATCHES) {
            self.on_batches(network, &pulls, &mut point, rate, passes);
        } else {
            self.on_all_rows(network, &pulls, &mut point, passes);
        }
        if point.iter().all(|value| value.is_finite()) {
            set_parameters(network, &point);
        }
    }

    pub fn moments(&mut self, network: &Network) -> Vec<Moments> {
        self.backward.moments(self.team.level, network, self.lesson, 0..blocks_a_pass(self.lesson))
    }

    fn on_batches(
        &mut self,
        network: &Network,
        pulls: &Pulls,
        point: &mut [f32],
        rate: f32,
        passes: usize,
    ) {
        let Self { team, lesson, .. } = *self;
        let n_blocks = lesson.rows.n_blocks();
        let n_batches = n_blocks / BLOCKS_A_BATCH;
        // With its updates, a pass in batches takes longer than a plain one, and gets further.
        let n_steps = passes * blocks_a_pass(lesson) / BLOCKS_A_BATCH / 2;
        // Starting where the parameters say, successive refinements see all of a long table.
        let first =
            point.iter().fold(0, |sum: usize, value| sum.wrapping_add(value.to_bits() as usize));
        let mut network = network.clone();
        adam::descend(team.level, point, n_steps, rate, |step, point, gradient| {
            let batch = (first % n_batches + step) % n_batches;
            let blocks = batch * n_blocks / n_batches..(batch + 1) * n_blocks / n_batches;
            set_parameters(&mut network, point);
            self.backward.gradient(team.level, &network, lesson, blocks, gradient);
            pulls.add_slopes(team.level, point, 1.0 / n_batches as f32, gradient);
            !team.is_stopped()
        });
    }

    fn on_all_rows(
        &mut self,
        network: &Network,
        pulls: &Pulls,
        point: &mut Vec<f32>,
        passes: usize,
    ) {
        let Self { team, lesson, .. } = *self;
        let mut curvatures = self.curvatures(network);
        let damping = DAMPING * curvatures.iter().sum::<f32>() / curvatures.len() as f32 + 1e-3;
        pulls.add_curvatures(point, &mut curvatures);
        let scales: Vec<f32> =
            curvatures.iter().map(|curvature| (curvature + damping).recip()).collect();
        let limits = lbfgs::Limits {
            evaluations: passes,
            tolerance: TOLERANCE * lesson.rows.total_weight(),
        };
        let mut network = network.clone();
        lbfgs::minimise(team.level, point, &scales, limits, |point, gradient| {
            set_parameters(&mut network, point);
            let loss = self.backward.gradient(
                team.level,
                &network,
                lesson,
                0..lesson.rows.n_blocks(),
                gradient,
            );
            pulls.add_slopes(team.level, point, 1.0, gradient);
            (!team.is_stopped()).then(|| loss + pulls.value(point))
        });
    }

    /// The diagonal of the loss's Gauss–Newton matrix.
    fn curvatures(&mut self, network: &Network) -> Vec<f32> {
        let mut moments = self.moments(network).into_iter();
        let mut curvatures = Vec::new();
        for node in &network.nodes {
            for (place, [first, second]) in moments.by_ref().take(1 + node.links.len()).enumerate()
            {
                curvatures.push(match (node.kind, place) {
                    (Kind::Neuron(_), _) => second,
                    (Kind::Radial, 0) => 4.0 * second,
                    (Kind::Radial, _) => 4.0 * first / (node.constant * node.constant),
                });
            }
        }
        curvatures
    }
}

/// In the order of the gradient, and with logarithms for radii, which keeps those positive.
fn parameters(network: &Network) -> Vec<f32> {
    let mut parameters = Vec::new();
    for node in &network.nodes {
        parameters.push(if node.kind == Kind::Radial {
            libm::logf(node.constant)
        } else {
            node.constant
        });
        parameters.extend(node.links.iter().map(|link| link.value));
    }
    parameters
}

fn set_parameters(network: &mut Network, mut parameters: &[f32]) {
    for node in &mut network.nodes {
        let (own, rest) = parameters.split_at(1 + node.links.len());
        parameters = rest;
        node.constant = match node.kind {
            Kind::Radial => libm::expf(own[0].clamp(-LARGEST_LOG_RADIUS, LARGEST_LOG_RADIUS)),
            Kind::Neuron(_) => own[0].clamp(-LARGEST, LARGEST),
        };
        for (link, value) in node.links.iter_mut().zip(&own[1..]) {
            link.value = value.clamp(-LARGEST, LARGEST);
        }
    }
}
