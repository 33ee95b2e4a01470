//! One way to make networks from another: grow it, refine it, and prune it step by step.

use super::grow::{self, Links, Units};
use super::ladder::Ladder;
use super::penalty::Penalty;
use super::prune::prune;
use super::refine::Trainer;
use crate::evolve::random::Random;
use crate::network::Network;

/// Passes over the lesson for one refinement. One between two prunings gets a third of them.
pub const PASSES: usize = 40;

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub units: Option<Units>,
    pub links: Option<Links>,
    pub penalty: Penalty,
    pub passes: usize,
    /// Adam's first step, where it is used.
    pub rate: f32,
    /// The size to end at, or below.
    pub limit: usize,
    /// Below 1, pruning prefers to drop whole units; above, to thin them.
    pub node_cost: f32,
}

impl Recipe {
    /// Only refines.
    pub fn new(penalty: Penalty) -> Self {
        Self {
            units: None,
            links: None,
            penalty,
            passes: PASSES,
            rate: 0.06,
            limit: usize::MAX,
            node_cost: 0.6,
        }
    }

    /// The network with its new parts, refined, whatever its size.
    pub fn grow(
        &self,
        mut network: Network,
        trainer: &mut Trainer,
        random: &mut Random,
    ) -> Network {
        if let Some(units) = self.units {
            grow::add_units(trainer.team.level, &mut network, trainer.lesson, units, random);
        }
        if let Some(links) = self.links {
            grow::add_links(&mut network, links, random);
        }
        if self.units.is_some() || self.links.is_some() || network.n_parameters() <= self.limit {
            trainer.refine(&mut network, self.penalty, self.rate, self.passes);
        }
        network.strip();
        network
    }

    /// Every network on the way down to the limit that is small enough for the ladder.
    pub fn descend(
        &self,
        mut network: Network,
        ladder: &Ladder,
        trainer: &mut Trainer,
        random: &mut Random,
    ) -> Vec<Network> {
        let mut path = Vec::new();
        loop {
            let size = network.n_parameters();
            path.extend((size <= ladder.top()).then(|| network.clone()));
            if size <= self.limit || trainer.team.is_stopped() {
                return path;
            }
            let next = ladder.step_below(size).max(self.limit);
            let moments = trainer.moments(&network);
            prune(&mut network, &moments, next, self.node_cost, random);
            let passes =
                if network.n_parameters() > self.limit { self.passes / 3 } else { self.passes };
            trainer.refine(&mut network, self.penalty, self.rate, passes);
            network.strip();
        }
    }

    /// About how many parameters its passes run over, grown and then pruned.
    pub fn work(&self, parent: &Network) -> usize {
        let size = parent.n_parameters();
        let unit_size =
            |units: Units| units.count * (units.fan_in.min(parent.n_inputs) + 1 + parent.n_outputs);
        let added = self.units.map_or(0, unit_size) + self.links.map_or(0, |_| size / 2);
        let peak = if added > 0 { size + added } else { 0 };
        // The softmax costs about as much as twenty parameters a class.
        peak + self.limit.min(size + added) + 20 * parent.n_outputs
    }
}
