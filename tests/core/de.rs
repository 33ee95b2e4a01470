//! Differential evolution alone, told invented scores.

use tinyevo::evolve::de::{Base, Genes, Population, Settings, Strategy};
use tinyevo::evolve::random::Streams;
use tinyevo::simd::Level;
use tinyevo::vectorized;

use crate::samples::random;

const N_GENES: usize = 37;

fn strategies() -> impl Iterator<Item = Strategy> {
    let names = ["rand/1", "rand/2", "best/1", "best/2"]
        .map(|name| [name.to_owned() + "/bin", name.to_owned() + "/exp"]);
    names.into_iter().flatten().map(|name| Strategy::parse(&name).unwrap())
}

fn population(strategy: Strategy, population_size: usize, crossover: f64) -> Population {
    let settings = Settings { population_size, strategy, mutation: 0.5, crossover };
    settings.check().unwrap();
    Population::new(settings, &[-1.0; N_GENES], &[1.0; N_GENES], |slot| {
        Streams::new(0, 0).slot(slot)
    })
}

fn ask(population: &Population, slot: usize, seed: u64) -> Genes {
    let mut trial = Genes::default();
    vectorized!(Level::new(), simd => population.ask(simd, slot, &mut random(seed), &mut vec![], &mut trial));
    trial
}

fn changed(population: &Population, seed: u64) -> Vec<usize> {
    let trial = ask(population, 0, seed);
    (0..N_GENES)
        .filter(|&gene| trial.values()[gene] != population.members()[0].values()[gene])
        .collect()
}

#[test]
fn a_trial_is_the_papers_mutant_with_strays_brought_halfway_back() {
    for (strategy, seed) in strategies().zip(0..) {
        let mut population = population(strategy, 10, 1.0);
        population.tell(7, population.members()[7].clone(), 1.0);
        let donors = population.donors(2, &mut random(seed));
        assert!(strategy.base == Base::Random || donors[0] == 7);
        for (gene, &found) in ask(&population, 2, seed).values().iter().enumerate() {
            let of = |slot: usize| population.members()[slot].values()[gene];
            let pairs = donors[1..].chunks(2).take(strategy.differences);
            let mutant =
                of(donors[0]) + 0.5 * pairs.map(|pair| of(pair[0]) - of(pair[1])).sum::<f32>();
            let expected =
                if mutant.abs() > 1.0 { (of(2) + mutant.signum()) / 2.0 } else { mutant };
            assert!((found - expected).abs() < 1e-6, "{strategy:?}");
        }
    }
}

#[test]
fn a_rate_of_zero_still_takes_one_gene() {
    for strategy in strategies() {
        let population = population(strategy, 10, 0.0);
        assert!((0..200).all(|seed| changed(&population, seed).len() == 1), "{strategy:?}");
    }
}

#[test]
fn binomial_crossover_keeps_its_rate() {
    let population = population(Strategy::parse("rand/1/bin").unwrap(), 10, 0.9);
    let taken: usize = (0..40_000).map(|seed| changed(&population, seed).len()).sum();
    let rate = (taken as f64 / 40_000.0 - 1.0) / (N_GENES - 1) as f64;
    assert!((rate - 0.9).abs() < 8e-4, "{rate}");
}

#[test]
fn exponential_crossover_takes_one_run_of_neighbours() {
    let population = population(Strategy::parse("DE/rand/1/exp").unwrap(), 10, 0.5);
    let runs: Vec<_> = (0..4000).map(|seed| changed(&population, seed)).collect();
    for run in &runs {
        assert_eq!(run.iter().filter(|&gene| !run.contains(&((gene + 1) % N_GENES))).count(), 1);
    }
    assert!((runs.concat().len() as f64 / 4000.0 - 2.0).abs() < 0.1);
}

#[test]
fn the_smallest_population_has_distinct_donors_and_one_fewer_is_refused() {
    for strategy in strategies() {
        let first = usize::from(strategy.base == Base::Best);
        let size = 2 * strategy.differences + 2 - first;
        let population = population(strategy, size, 0.9);
        for seed in 0..50 {
            let mut drawn =
                population.donors(1, &mut random(seed))[first..first + size - 1].to_vec();
            drawn.push(1);
            drawn.sort_unstable();
            assert_eq!(drawn, (0..size).collect::<Vec<_>>());
        }
        let fewer = Settings { population_size: size - 1, strategy, mutation: 0.5, crossover: 0.9 };
        assert!(fewer.check().unwrap_err().0.ends_with(&format!("not {}", size - 1)));
    }
}

#[test]
fn a_tie_replaces_the_target_and_scores_that_are_not_finite_lose() {
    let mut population = population(Strategy::parse("rand/1/bin").unwrap(), 4, 0.9);
    for (gene, score) in
        [(0.1, 2.0), (0.2, 2.0), (0.3, f64::NAN), (0.4, f64::NEG_INFINITY), (0.5, 2.5)]
    {
        population.tell(3, Genes::new(&[gene; N_GENES]), score);
    }
    population.tell(0, Genes::new(&[0.0; N_GENES]), f64::NAN);
    assert_eq!((population.best(), population.members()[3].values()[0]), (3, 0.2));
}

#[test]
fn every_strategy_descends_a_bowl() {
    for strategy in strategies() {
        let mut population = population(strategy, 60, 0.7);
        for generation in 0..300 {
            let trials: Vec<_> =
                (0..60).map(|slot| ask(&population, slot, generation * 60 + slot as u64)).collect();
            for (slot, trial) in trials.into_iter().enumerate() {
                let score = trial.values().iter().map(|&gene| f64::from(gene - 0.3).powi(2)).sum();
                population.tell(slot, trial, score);
            }
        }
        assert!(population.scores()[population.best()] < 1.5, "{strategy:?}");
    }
}
