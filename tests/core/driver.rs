//! What the driver promises, for every method.

use std::time::Duration;

use rand::RngExt;
use tinyevo::design::de_net::{self, DeNet, Fitness};
use tinyevo::design::driver::{Host, Options, Progress, Search};
use tinyevo::design::emorbfn::{self, Emorbfn};
use tinyevo::design::tiny::{self, Tiny};
use tinyevo::error::Error;

use crate::samples::*;

fn searches() -> [Search; 4] {
    let rows = || blobs(100, 3, 3, 0);
    let mut de = de_net::Settings::default();
    de.de.population_size = 12;
    let tiny = tiny::Settings { max_parameters: Some(16), ..Default::default() };
    [
        Search::new(DeNet::new(rows(), 1, de).unwrap()),
        Search::new(
            DeNet::new(rows(), 1, de_net::Settings { fitness: Fitness::SquaredError, ..de })
                .unwrap(),
        ),
        Search::new(Emorbfn::new(rows(), 1, emorbfn::Settings::default()).unwrap()),
        Search::new(Tiny::new(rows(), 1, tiny).unwrap()),
    ]
}

fn finished(options: Options) -> [Search; 4] {
    searches().map(|mut search| {
        search.run(&options, &mut ()).unwrap();
        search
    })
}

fn assert_same(a: &Search, b: &Search) {
    assert_eq!((a.designs(), a.history()), (b.designs(), b.history()));
}

/// Fails like Ctrl-C once it has seen a generation, and keeps the last state that was saved.
#[derive(Default)]
struct Impatient {
    seen: bool,
    state: Vec<u8>,
}

impl Host for Impatient {
    type Error = Error;

    fn poll(&mut self) -> Result<(), Error> {
        if self.seen { Err(Error("interrupted".into())) } else { Ok(()) }
    }

    fn report(&mut self, _: Progress) -> Result<bool, Error> {
        self.seen = true;
        Ok(false)
    }

    fn save(&mut self, state: &[u8]) -> Result<(), Error> {
        self.state = state.to_vec();
        Ok(())
    }
}

#[test]
fn one_seed_gives_one_result_on_any_threads_and_vectors() {
    let expected = finished(options(9));
    let on_threads = [2, 8].map(|threads| Options { threads, ..options(9) });
    for options in levels().map(|level| Options { level, ..options(9) }).chain(on_threads) {
        finished(options).iter().zip(&expected).for_each(|(a, b)| assert_same(a, b));
    }
}

#[test]
fn an_interrupted_run_resumes_to_the_same_end() {
    let watched =
        Options { report_every_generation: true, save_every: Some(Duration::MAX), ..options(12) };
    for ((mut broken, mut resumed), unbroken) in
        searches().into_iter().zip(searches()).zip(finished(options(12)))
    {
        let mut host = Impatient::default();
        assert_eq!(broken.run(&watched, &mut host), Err(Error("interrupted".into())));
        assert!(broken.history().len() < 13 && !broken.designs().is_empty());
        resumed.restore(&host.state).unwrap();
        assert_eq!(resumed.history(), broken.history());
        resumed.run(&options(12), &mut ()).unwrap();
        assert_same(&resumed, &unbroken);
    }
}

#[test]
fn no_time_at_all_still_leaves_a_network() {
    for search in finished(Options { max_time: Some(Duration::ZERO), ..options(1 << 40) }) {
        assert_eq!(search.designs()[0].network.check(3, 3), Ok(()));
    }
}

#[test]
fn the_best_fitness_never_rises() {
    for search in finished(options(12)) {
        assert_eq!(search.history().len(), 13);
        assert!(search.history().is_sorted_by(|a, b| b.best_fitness <= a.best_fitness));
    }
}

#[test]
fn a_damaged_state_is_refused_or_runs_on() {
    let states = finished(options(1)).map(|search| search.state());
    let mut refusals = 0;
    for seed in 0..150 {
        for (mut search, state) in searches().into_iter().zip(&states) {
            let (mut state, random) = (state.clone(), &mut random(seed));
            let place = random.random_range(0..state.len());
            state[place] = random.random();
            match search.restore(&state) {
                Ok(()) => search.run(&options(2), &mut ()).unwrap(),
                Err(_) => refusals += 1,
            }
        }
    }
    assert!((50..550).contains(&refusals), "{refusals}");
}
