//! TinyNet: evolution chooses the structure, gradients refine the weights, a committee teaches.
//!
//! Generation 0 trains the [`committee`], which labels the rows of a [`school`]. From then on
//! networks [`grow`], are refined and are pruned by a [`recipe`], and the best of each family on
//! each rung of the [`ladder`] of sizes lives on. DE varies the [`habits`] that shape a recipe.

mod beliefs;
mod breed;
mod clouds;
mod committee;
mod forest;
mod grow;
mod habits;
mod ladder;
mod penalty;
mod prune;
mod recipe;
mod refine;
mod sample;
mod school;
mod seat;
mod settings;
mod stopgap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::Deserialize;

use super::team::Team;
use super::*;
use crate::evolve::nsga2::{self, Objectives};
use crate::evolve::random::{Random, Streams};
use crate::network::gradient::{Backward, Lesson};
use crate::network::rows::Rows;
use crate::network::{Kind, Transfer};
use crate::simd::Level;
use breed::{Breeder, Family, Plan};
use committee::Verdict;
use habits::{Habits, PENALTY};
use ladder::Ladder;
use recipe::PASSES;
use refine::{Trainer, blocks_a_pass};
use sample::Sample;
use school::{School, Teaching};
pub use settings::{Part, Settings, parse_kind};

const GENERATIONS: u64 = 12;
const POPULATION_SIZE: usize = 24;
/// A generation's work for each place in the population, in parameters times blocks a pass.
const WORK_A_PLACE: usize = 16_000;
/// The search looks at no more rows than this. The last fit sees them all.
const SAMPLE_ROWS: usize = 50_000;
/// What a network must save to earn e times the size, as a share of the loss of guessing; less when
/// the user set a budget.
const SIZE_PRICES: [f64; 2] = [0.015, 0.001];
/// Guessing among many classes counts as no worse than tossing a coin.
const COIN_LOSS: f64 = 0.5;
/// Adam's first step in the last fit: short enough not to undo what the search has found.
const LAST_RATE: f32 = 0.025;
const TOURNAMENT: usize = 5;
const DEFAULT_KINDS: [Kind; 4] = [
    Kind::Radial,
    Kind::Neuron(Transfer::Relu),
    Kind::Neuron(Transfer::Gaussian),
    Kind::Neuron(Transfer::Tanh),
];

pub struct Tiny {
    seed: u64,
    /// The whole table, shuffled, with its own labels.
    table: Lesson,
    groups: Vec<u32>,
    ladder: Ladder,
    kinds: Vec<Kind>,
    without: Option<Part>,
    size_price: f64,
    population_size: usize,
    school: Option<School>,
    was_hurried: bool,
    population: Vec<Member>,
    /// The front after its last fit.
    polished: Vec<Member>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Member {
    network: Network,
    validation_loss: f64,
    #[serde(default)]
    habits: Habits,
}

impl Tiny {
    pub fn new(mut rows: Rows, seed: u64, settings: Settings) -> Result<Self> {
        let Settings { population_size, max_parameters, kinds, groups, without } = settings;
        let population_size = population_size.unwrap_or(POPULATION_SIZE);
        check_population_size(population_size, 2)?;
        ensure!(max_parameters != Some(0), "max_parameters must be at least 1, not 0");
        let ladder = Ladder::new(&rows, max_parameters);
        // A sine does much with few parameters, but is otherwise not worth its strange habits.
        let sine = ladder.is_tight.then_some(Kind::Neuron(Transfer::Sine));
        let mut kinds = kinds.unwrap_or_else(|| DEFAULT_KINDS.into_iter().chain(sine).collect());
        kinds.retain(|&kind| kind != Kind::LINEAR);

        let groups = groups.unwrap_or_else(|| (0..rows.n_rows() as u32).collect());
        ensure!(
            groups.len() == rows.n_rows(),
            "{} rows have {} groups",
            rows.n_rows(),
            groups.len()
        );
        let order = rows.shuffle(&mut Streams::for_setup(seed).slot(2));
        sample::tame(&mut rows);
        let guessing_loss: f64 =
            rows.class_shares().iter().map(|share| share * (1.0 - share)).sum();
        Ok(Self {
            seed,
            ladder,
            table: Lesson { loss: school::LESSON_LOSS, ..Lesson::from_labels(rows) },
            groups: order.iter().map(|&row| groups[row as usize]).collect(),
            kinds,
            without,
            size_price: SIZE_PRICES[usize::from(max_parameters.is_some())]
                * guessing_loss.min(COIN_LOSS),
            population_size,
            school: None,
            was_hurried: false,
            population: Vec::new(),
            polished: Vec::new(),
        })
    }

    fn sample(&self, count: usize, random: &mut Random) -> Sample {
        Sample::stratified(&self.table.rows, &self.groups, count, random)
    }

    /// The real rows that the search uses.
    fn real_rows(&self) -> Sample {
        self.sample(SAMPLE_ROWS, &mut Streams::for_setup(self.seed).slot(3))
    }

    /// Returns the committee's networks, unless the team was stopped.
    fn open_school(&mut self, team: &Team) -> Option<Vec<Network>> {
        let (real, setup) = (self.real_rows(), Streams::for_setup(self.seed));
        let count = school::n_made_rows(&real.rows, &self.ladder);
        let made = school::made_rows(&real.rows, count, &self.ladder, true, setup);
        let streams = Streams::new(self.seed, u64::MAX - 1);
        let Verdict { teaching, networks, was_hurried } =
            committee::consult(&real, &made, self.without, streams, team)?;
        self.school = Some(School::new(&real.rows, made, teaching, setup));
        self.was_hurried = was_hurried;
        Some(if self.without == Some(Part::Heirs) { Vec::new() } else { networks })
    }

    /// It sits the exam if there is one, so that its loss compares with the others'.
    fn stopgap(&self, level: Level) -> Member {
        let random = &mut Streams::for_setup(self.seed).slot(4);
        let few = self.sample(stopgap::ROWS, random);
        let (network, loss) = stopgap::fit(level, &few, &self.ladder, random);
        let examined = self.school.as_ref().map(|school| school.validation_loss(level, &network));
        Member { network, validation_loss: examined.unwrap_or(loss), habits: Habits::default() }
    }

    /// A generation's plans: as many as its work allows, within bounds, the heaviest first.
    fn plans(
        &self,
        generation: u64,
        school: &School,
        teachers: Option<Vec<Network>>,
        level: Level,
        random: &mut Random,
    ) -> Vec<Plan> {
        let breeder = Breeder {
            ladder: &self.ladder,
            kinds: &self.kinds,
            blank: &grow::blank(&self.table.rows),
        };
        let evolves = self.without != Some(Part::Evolution);
        if let Some(teachers) = teachers.filter(|_| evolves) {
            return breeder.founders(teachers);
        }
        let front = self.front();
        let (most, strangers) = if self.ladder.is_tight {
            (2 * self.population_size, 0.2)
        } else {
            (self.population_size.div_ceil(3), 0.0)
        };
        let least = self.population_size.div_ceil(6);
        let (mut plans, mut work, n_blocks) = (Vec::new(), 0, blocks_a_pass(&school.lesson));
        while plans.len() < least
            || (plans.len() < most && work < WORK_A_PLACE * self.population_size)
        {
            let plan = if evolves && !random.random_bool(strangers) {
                let parent = self.parent(&front, random);
                breeder.child(&parent.network, self.habits_from(parent, level, random), random)
            } else {
                breeder.stranger(random)
            };
            work += plan.recipe.work(&plan.parent) * n_blocks;
            plans.push(plan);
        }
        if generation == 1 && self.without != Some(Part::Depth) {
            let favourite = self.cheapest(self.population.iter());
            plans
                .extend(favourite.and_then(|member| breeder.deep_founder(&member.network, random)));
        }
        plans.sort_by_key(|plan| std::cmp::Reverse(plan.recipe.work(&plan.parent)));
        plans
    }

    /// Some from anywhere on the front, most from near the network that would be chosen.
    fn parent<'a>(&'a self, front: &[&'a Member], random: &mut Random) -> &'a Member {
        let parent = if random.random_bool(0.25) {
            front.choose(random).copied()
        } else {
            self.cheapest((0..TOURNAMENT).filter_map(|_| self.population.choose(random)))
        };
        parent.expect("generation 0 leaves a member")
    }

    fn habits_from(&self, parent: &Member, level: Level, random: &mut Random) -> Habits {
        if self.without == Some(Part::Habits) {
            return Habits::default();
        }
        parent.habits.varied(self.population.iter().map(|member| member.habits), level, random)
    }

    /// The loss with a price on size. Hidden units cost extra, so a linear model wins when enough.
    fn priced_loss(&self, Member { network, validation_loss, .. }: &Member) -> f64 {
        let size = libm::log(network.n_parameters().max(1) as f64);
        validation_loss + self.size_price * (size + f64::from(network.n_hidden() > 0))
    }

    fn cheapest<'a>(&self, members: impl Iterator<Item = &'a Member>) -> Option<&'a Member> {
        members.min_by(|a, b| self.priced_loss(a).total_cmp(&self.priced_loss(b)))
    }

    fn objectives(&self, members: &[Member]) -> Vec<Objectives> {
        let rung = |member: &Member| self.ladder.rung(member.network.n_parameters()) as f64;
        members.iter().map(|member| [member.validation_loss, rung(member)]).collect()
    }

    /// The best network on each rung that beats those below it, and the cheapest of all.
    fn front(&self) -> Vec<&Member> {
        let first = nsga2::fronts(&self.objectives(&self.population)).into_iter().take(1).flatten();
        let cheapest = self.cheapest(self.population.iter());
        let mut front: Vec<&Member> =
            cheapest.into_iter().chain(first.map(|place| &self.population[place])).collect();
        front.sort_by_key(|member| member.network.n_parameters());
        front.dedup_by_key(|member| member.network.n_parameters());
        front
    }

    fn survivors(&self, pool: Vec<Member>) -> Vec<Member> {
        let points = self.objectives(&pool);
        let elites = nsga2::elites(&points, |place| {
            (Family::of(&pool[place].network), points[place][1] as usize)
        });
        let places = nsga2::survivors(&points, elites, self.population_size, |_, _| false);
        nsga2::gather(pool, &places)
    }
}

impl Method for Tiny {
    fn advance(&mut self, generation: u64, team: &Team) -> Option<Outcome> {
        self.polished.clear();
        let mut teachers = None;
        if generation == 0 {
            self.population.clear();
            teachers = self.open_school(team);
        }
        let mut children = Vec::new();
        if let Some(school) = self.school.as_ref().filter(|_| !team.is_stopped()) {
            let streams = Streams::new(self.seed, generation);
            let plans = self.plans(generation, school, teachers, team.level, &mut streams.slot(0));
            children = team.map(plans.len(), |backward: &mut Backward, slot| {
                let (Plan { parent, recipe, habits }, random) =
                    (&plans[slot], &mut streams.slot(1 + slot));
                let trainer = &mut Trainer { team, lesson: &school.lesson, backward };
                let grown = recipe.grow(parent.clone(), trainer, random);
                let path = recipe.descend(grown, &self.ladder, trainer, random).into_iter();
                let member = |network| Member {
                    validation_loss: school.validation_loss(team.level, &network),
                    network,
                    habits: habits.unwrap_or_else(|| Habits::drawn(random)),
                };
                path.map(member)
                    .filter(|member| member.validation_loss.is_finite())
                    .collect::<Vec<_>>()
            });
        }
        let (mut pool, stopped) = (children.concat(), team.is_stopped());
        let n_evaluations = pool.len();
        if generation == 0 && (stopped || pool.is_empty()) {
            pool.push(self.stopgap(team.level));
        } else if stopped {
            return None;
        }
        pool.splice(0..0, std::mem::take(&mut self.population));
        self.population = self.survivors(pool);
        (!stopped).then(|| {
            Outcome::new(n_evaluations, self.population.iter().map(|member| member.validation_loss))
        })
    }

    fn planned_generations(&self) -> u64 {
        if self.ladder.is_tight { 2 * GENERATIONS } else { GENERATIONS }
    }

    /// Fits every network of the front on all the rows.
    fn finish(&mut self, team: &Team) {
        let Some(school) = &self.school else { return };
        let is_sampled = self.table.rows.n_rows() > SAMPLE_ROWS;
        let lesson = if is_sampled { &self.table } else { &school.everything };
        // Even the longest table is seen twice.
        let passes = (2 * PASSES).max(4 * lesson.rows.n_blocks() / blocks_a_pass(lesson));
        let front = self.front();
        let mut polished = team.map(front.len(), |backward: &mut Backward, task| {
            let mut member = front[front.len() - 1 - task].clone();
            let mut trainer = Trainer { team, lesson, backward };
            trainer.refine(&mut member.network, PENALTY, LAST_RATE, passes);
            member.network.strip();
            // A fit that is cut short may be worse than none.
            if team.is_stopped() { front[front.len() - 1 - task].clone() } else { member }
        });
        polished.extend(front.iter().rev().skip(polished.len()).copied().cloned());
        polished.reverse();
        self.polished = polished;
    }

    fn finishing_share(&self) -> f64 {
        0.15
    }

    fn designs(&self) -> Vec<Design> {
        let noise = self.school.as_ref().map_or(0.0, |school| school.teaching.loss.1);
        let design = |member: &Member| Design {
            network: member.network.clone(),
            scores: vec![
                ("validation_loss", member.validation_loss),
                ("loss_noise", noise),
                ("priced_loss", self.priced_loss(member)),
            ],
        };
        let front =
            if self.polished.is_empty() { self.front() } else { self.polished.iter().collect() };
        front.into_iter().map(design).collect()
    }

    fn is_resumable(&self) -> bool {
        !self.was_hurried
    }

    fn save(&self) -> Vec<u8> {
        pack(&(self.school.as_ref().map(|school| &school.teaching), &self.population))
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        let (teaching, mut population): (Teaching, Vec<Member>) = unpack(state)?;
        ensure!(!population.is_empty(), "the state holds no network");
        for Member { network, validation_loss, habits } in &population {
            network.check(self.table.rows.n_inputs(), self.table.rows.n_classes())?;
            ensure!(
                validation_loss.is_finite()
                    && habits.is_valid()
                    && network.n_parameters() <= self.ladder.top()
                    && network.nodes[network.n_hidden()..]
                        .iter()
                        .all(|node| node.kind == Kind::LINEAR),
                "the state's population does not fit these rows and settings"
            );
        }
        let (real, setup) = (self.real_rows().rows, Streams::for_setup(self.seed));
        let count = teaching.checked_count(real.n_classes())?;
        let made = school::made_rows(&real, count, &self.ladder, teaching.minded_crowds, setup);
        let school = School::new(&real, made, teaching, setup);
        // A checkpoint of format 1 holds other losses.
        for member in &mut population {
            member.validation_loss = school.validation_loss(Level::new(), &member.network);
        }
        (self.school, self.population) = (Some(school), population);
        Ok(())
    }
}
