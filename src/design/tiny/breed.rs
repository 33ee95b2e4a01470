//! Chooses what to try next: a parent, and a recipe for its children.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::grow::{self, Links, Units};
use super::habits::{Habits, PENALTY};
use super::ladder::Ladder;
use super::recipe::{PASSES, Recipe};
use crate::evolve::random::Random;
use crate::network::{Kind, Network, Transfer};

/// How many of the committee's networks become founders.
const INHERITED: usize = 3;
/// A second layer pays from about the first size. The second bounds the work.
const DEEP_SIZES: [usize; 2] = [2048, 8192];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Linear,
    Graph,
    Radial,
}

pub struct Plan {
    pub parent: Network,
    pub recipe: Recipe,
    /// What the children inherit. If there are none, each draws its own.
    pub habits: Option<Habits>,
}

pub struct Breeder<'a> {
    pub ladder: &'a Ladder,
    /// The kinds of unit allowed.
    pub kinds: &'a [Kind],
    pub blank: &'a Network,
}

impl Family {
    pub fn of(network: &Network) -> Self {
        match network.nodes[..network.n_hidden()]
            .iter()
            .map(|node| node.kind)
            .find(|&kind| kind != Kind::LINEAR)
        {
            None => Self::Linear,
            Some(Kind::Radial) => Self::Radial,
            Some(Kind::Neuron(_)) => Self::Graph,
        }
    }
}

fn unit_kinds(network: &Network) -> Vec<Kind> {
    network.nodes.iter().map(|node| node.kind).filter(|&kind| kind != Kind::LINEAR).collect()
}

impl Breeder<'_> {
    /// A linear model, the committee's best networks and a small one of each kind, each to be
    /// pruned all the way down, which fills every rung at once.
    pub fn founders(&self, teachers: Vec<Network>) -> Vec<Plan> {
        let base = Recipe { limit: self.ladder.limit(0), ..Recipe::new(PENALTY) };
        let linear = (self.blank.clone(), Recipe { links: Some(Links::DIRECT), ..base });
        let is_allowed = |teacher: &Network| {
            teacher.n_hidden() > 0
                && unit_kinds(teacher).iter().all(|kind| self.kinds.contains(kind))
        };
        let relearn = Recipe { links: Some(Links::NONE), ..base };
        let inherited = teachers
            .into_iter()
            .filter(is_allowed)
            .take(INHERITED)
            .map(|teacher| (teacher, relearn));
        let small = self.kinds.iter().map(|&kind| {
            let units = Units {
                kind,
                count: (self.blank.n_outputs + 1).min(self.ladder.top()),
                fan_in: usize::MAX,
            };
            (self.blank.clone(), Recipe { units: Some(units), ..base })
        });
        let founders = [linear].into_iter().chain(inherited).chain(small);
        founders.map(|(parent, recipe)| Plan { parent, recipe, habits: None }).collect()
    }

    /// A network of two layers. It is costly, so it comes only if the ladder is tall and the
    /// `favourite` among the founders stands near its top.
    pub fn deep_founder(&self, favourite: &Network, random: &mut Random) -> Option<Plan> {
        let size = self.ladder.top().min(DEEP_SIZES[1]);
        let is_wanted = size >= DEEP_SIZES[0] && favourite.n_parameters() > size / 8;
        (is_wanted && self.kinds.contains(&Kind::Neuron(Transfer::Relu))).then(|| {
            let recipe = Recipe {
                links: Some(Links::NONE),
                passes: 4 * PASSES,
                limit: size / 4,
                ..Habits::CAREFUL.recipe()
            };
            let parent = grow::two_layers(self.blank, size * 13 / 10, random);
            Plan { parent, recipe, habits: Some(Habits::CAREFUL) }
        })
    }

    /// Prunes the parent a rung or two, or grows it and prunes it back to its rung or the next.
    pub fn child(&self, parent: &Network, habits: Habits, random: &mut Random) -> Plan {
        let rung = self.ladder.rung(parent.n_parameters());
        let at_top = self.ladder.limit(rung) == self.ladder.top();
        let mut recipe = habits.recipe();
        let plan = |recipe| Plan { parent: parent.clone(), recipe, habits: Some(habits) };
        if rung > 0 && random.random_bool(if at_top { 0.15 } else { 0.3 }) {
            recipe.limit = self.ladder.limit(rung.saturating_sub(random.random_range(1..=2)));
            return plan(recipe);
        }
        let climbs = !at_top && random.random_bool(0.4);
        recipe.limit = self.ladder.limit(rung + usize::from(climbs));
        if random.random_bool(0.7) {
            recipe.units = self.new_units(parent, if climbs { 0.45 } else { 0.2 }, random);
        }
        if recipe.units.is_none() || random.random_bool(0.4) {
            recipe.links = Some(new_links(parent, self.ladder.is_tight, random));
        }
        plan(recipe)
    }

    /// A random structure that inherits nothing.
    pub fn stranger(&self, random: &mut Random) -> Plan {
        let limit = self.ladder.limit(random.random_range(0..=self.ladder.rung(self.ladder.top())));
        let kind = self.kinds.choose(random).filter(|_| random.random_bool(0.85));
        let units = kind.map(|&kind| {
            let fan_in = fan_in(random).min(self.blank.n_inputs);
            Units { kind, count: limit.div_ceil(fan_in + self.blank.n_outputs), fan_in }
        });
        let direct = kind.is_none_or(|&kind| kind != Kind::Radial && random.random_bool(0.3));
        let links = direct.then_some(Links::DIRECT);
        let recipe = Recipe { units, links, limit, ..Recipe::new(PENALTY) };
        Plan { parent: self.blank.clone(), recipe, habits: None }
    }

    /// About `growth` times the parent's units: of a kind that it has or, in a graph, of any.
    fn new_units(&self, parent: &Network, growth: f32, random: &mut Random) -> Option<Units> {
        let present = unit_kinds(parent);
        let neurons: Vec<Kind> =
            self.kinds.iter().copied().filter(|&kind| kind != Kind::Radial).collect();
        let familiar =
            present.choose(random).filter(|&&kind| kind == Kind::Radial || random.random_bool(0.6));
        let kind = *familiar.or_else(|| neurons.choose(random))?;
        let count = ((present.len() as f32 * growth * random.random_range(0.5..1.5)).round()
            as usize)
            .max(1);
        let fan_in = fan_in(random);
        Some(Units { kind, count: count + usize::from(fan_in < parent.n_inputs), fan_in })
    }
}

/// A unit that reads one to three inputs is cheap, and can mimic a tree's thresholds.
fn fan_in(random: &mut Random) -> usize {
    if random.random_bool(0.4) { random.random_range(1..=3) } else { usize::MAX }
}

/// Enough links to make the parent some two thirds larger.
fn new_links(parent: &Network, is_tight: bool, random: &mut Random) -> Links {
    let (size, family) = (parent.n_parameters(), Family::of(parent));
    let n_absent =
        ((parent.n_hidden() + 1) * (parent.n_inputs + parent.n_outputs)).saturating_sub(size);
    Links {
        share: 0.7 * (size + 8) as f32 / n_absent.max(1) as f32,
        // An RBF network stays one, so that it can be read as rules.
        inputs_to_outputs: family == Family::Linear
            || (family == Family::Graph && random.random_bool(0.5)),
        inputs_to_hidden: true,
        hidden_to_hidden: random.random_bool(0.6),
        outputs_to_outputs: is_tight && family != Family::Radial && random.random_bool(0.4),
    }
}
