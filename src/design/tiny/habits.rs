//! How a line of networks is refined and pruned. Children inherit it, varied by DE.
//!
//! The best penalties and step differ from table to table, and from small networks to large ones.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::penalty::Penalty;
use super::recipe::Recipe;
use crate::evolve::de::{Base, Crossover, Genes, Population, Settings, Strategy};
use crate::evolve::random::Random;
use crate::simd::Level;

/// The committee has done the regularising, so this mainly readies weights for pruning.
pub const PENALTY: Penalty = Penalty { output: 0.006, hidden: 0.005, sparsity: 1.0 };
const N_GENES: usize = 5;
/// The logarithm of the most that each gene may scale its setting by, either way.
const REACHES: [f32; N_GENES] = [2.0, 2.0, 1.5, 2.0, 1.2];
const STRATEGY: Strategy =
    Strategy { base: Base::Best, differences: 1, crossover: Crossover::Binomial };

/// Genes within ±1. At zero they give the usual recipe.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Habits([f32; N_GENES]);

impl Habits {
    /// Short steps and a firm penalty, which a network of two layers needs.
    pub const CAREFUL: Self = Self([0.5, 0.5, 0.0, 0.0, -0.8]);

    pub fn drawn(random: &mut Random) -> Self {
        Self([(); N_GENES].map(|()| random.random_range(-0.6..0.6)))
    }

    pub fn is_valid(self) -> bool {
        self.0.iter().all(|gene| gene.abs() <= 1.0)
    }

    /// A DE trial with these habits as both base and target, and a difference between two others.
    pub fn varied(
        self,
        others: impl Iterator<Item = Self>,
        level: Level,
        random: &mut Random,
    ) -> Self {
        let members: Vec<Genes> =
            [self].into_iter().chain(others).map(|habits| Genes::new(&habits.0)).collect();
        let settings = Settings {
            population_size: members.len(),
            strategy: STRATEGY,
            mutation: 0.7,
            crossover: 0.8,
        };
        if settings.check().is_err() {
            return self;
        }
        let population = Population::of(settings, &[-1.0; N_GENES], &[1.0; N_GENES], members);
        let mut trial = Genes::default();
        vectorized!(level, simd => population.ask(simd, 0, random, &mut Vec::new(), &mut trial));
        Self(std::array::from_fn(|gene| trial.values()[gene]))
    }

    /// The recipe that only refines, in these habits.
    pub fn recipe(self) -> Recipe {
        let [output, hidden, sparsity, node_cost, rate] =
            std::array::from_fn(|gene| libm::expf(REACHES[gene] * self.0[gene]));
        let usual = Recipe::new(Penalty {
            output: output * PENALTY.output,
            hidden: hidden * PENALTY.hidden,
            sparsity: sparsity * PENALTY.sparsity,
        });
        Recipe { node_cost: node_cost * usual.node_cost, rate: rate * usual.rate, ..usual }
    }
}
