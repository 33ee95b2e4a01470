//! Runs any method: budget, history, checkpoints, interruption and threads.
//!
//! Generations run inside a thread pool, many at a time. The calling thread only keeps watch,
//! since it alone can see Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

use super::team::Team;
use super::{Design, Method, pack, unpack};
use crate::error::{Error, Result};
use crate::simd::Level;

const WATCH_EVERY: Duration = Duration::from_millis(20);
const REPORT_EVERY: Duration = Duration::from_millis(100);
pub const MAX_THREADS: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub level: Level,
    pub threads: usize,
    /// `None` leaves it to the method.
    pub max_generations: Option<u64>,
    pub max_time: Option<Duration>,
    pub report_every_generation: bool,
    pub save_every: Option<Duration>,
}

/// One row of the history.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub generation: u64,
    /// Since the start.
    pub n_evaluations: u64,
    pub best_fitness: f64,
    pub mean_fitness: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub record: Record,
    pub fraction_done: f64,
    pub seconds: f64,
}

/// The caller's side of a run. Every method is called on the calling thread.
pub trait Host {
    type Error: From<Error>;

    /// An error, such as Ctrl-C, stops the search at once.
    fn poll(&mut self) -> std::result::Result<(), Self::Error> {
        Ok(())
    }

    /// Returns whether to end the search here.
    fn report(&mut self, _progress: Progress) -> std::result::Result<bool, Self::Error> {
        Ok(false)
    }

    fn save(&mut self, _state: &[u8]) -> std::result::Result<(), Self::Error> {
        Ok(())
    }
}

/// The host that lets a search run undisturbed.
impl Host for () {
    type Error = Error;
}

pub struct Search {
    method: Box<dyn Method>,
    history: Vec<Record>,
}

impl Search {
    pub fn new(method: impl Method + 'static) -> Self {
        Self { method: Box::new(method), history: Vec::new() }
    }

    pub fn history(&self) -> &[Record] {
        &self.history
    }

    pub fn planned_generations(&self) -> u64 {
        self.method.planned_generations()
    }

    pub fn designs(&self) -> Vec<Design> {
        self.method.designs()
    }

    /// The history, and after it the method's own state.
    pub fn state(&self) -> Vec<u8> {
        let history = if self.method.is_resumable() { &self.history[..] } else { &[] };
        let mut state = pack(&history);
        if !history.is_empty() {
            state.extend(self.method.save());
        }
        state
    }

    pub fn restore(&mut self, state: &[u8]) -> Result<()> {
        let history: Vec<Record> = unpack(state)?;
        ensure!(
            history.iter().zip(0..).all(|(record, generation)| record.generation == generation),
            "the state is damaged: its history skips a generation"
        );
        if !history.is_empty() {
            self.method.restore(state.get(pack(&history).len()..).unwrap_or_default())?;
        }
        self.history = history;
        Ok(())
    }

    /// However this ends, [`designs`](Self::designs) then holds the best so far.
    pub fn run<H: Host>(
        &mut self,
        options: &Options,
        host: &mut H,
    ) -> std::result::Result<(), H::Error> {
        let start = Instant::now();
        let threads = options.threads;
        ensure!(
            (1..=MAX_THREADS).contains(&threads),
            "the number of threads must be within 1 and {MAX_THREADS}, not {threads}"
        );
        // The global pool would hang in a forked child.
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool =
            pool.map_err(|cause| Error(format!("cannot start {threads} threads: {cause}")))?;

        let evolved = self.evolve(options, &pool, start, host);
        let saved = options.save_every.map_or(Ok(()), |_| host.save(&self.state()));
        evolved.and(saved)?;

        let team = Team::new(options.level, threads).with_time(start, options.max_time);
        supervise(&pool, &team, host, || self.method.finish(&team))
    }

    fn evolve<H: Host>(
        &mut self,
        options: &Options,
        pool: &ThreadPool,
        start: Instant,
        host: &mut H,
    ) -> std::result::Result<(), H::Error> {
        let last = options.max_generations.unwrap_or_else(|| self.method.planned_generations());
        let time = options.max_time.map(|time| time.mul_f64(1.0 - self.method.finishing_share()));
        let team = Team::new(options.level, options.threads).with_time(start, time);
        let mut last_saved = start;
        let mut saving_took = Duration::ZERO;
        while self.history.len() as u64 <= last && !team.is_stopped() {
            let (pause, before) = (Instant::now() + REPORT_EVERY, self.history.len());
            supervise(pool, &team, host, || {
                while let Some(generation) = self.step(&team) {
                    let report = options.report_every_generation && generation > 0;
                    if generation >= last || report || Instant::now() >= pause {
                        break;
                    }
                }
            })?;
            let Some(&record) = self.history[before..].last() else { break };

            let seconds = start.elapsed().as_secs_f64();
            let by_work = (record.generation as f64 + 1.0) / (last as f64 + 1.0);
            let progress =
                Progress { record, fraction_done: by_work.max(team.time_used()).min(1.0), seconds };
            if (record.generation > 0 || !options.report_every_generation)
                && host.report(progress)?
            {
                break;
            }
            // A huge population is saved less often, so that saving never dominates the run.
            if options
                .save_every
                .is_some_and(|every| last_saved.elapsed() > every.max(saving_took * 5))
            {
                let began = Instant::now();
                host.save(&self.state())?;
                (last_saved, saving_took) = (Instant::now(), began.elapsed());
            }
        }
        Ok(())
    }

    /// Runs the next generation and returns its number, unless it was stopped.
    pub fn step(&mut self, team: &Team) -> Option<u64> {
        let generation = self.history.len() as u64;
        let outcome = self.method.advance(generation, team)?;
        let before = self.history.last().map_or(0, |record| record.n_evaluations);
        self.history.push(Record {
            generation,
            n_evaluations: before.saturating_add(outcome.n_evaluations),
            best_fitness: outcome.best_fitness,
            mean_fitness: outcome.mean_fitness,
        });
        Some(generation)
    }
}

/// Runs `work` in the pool, and stops the team when its time is up or on the host's first error.
fn supervise<H: Host>(
    pool: &ThreadPool,
    team: &Team,
    host: &mut H,
    work: impl FnOnce() + Send,
) -> std::result::Result<(), H::Error> {
    let (working, ended) = channel::<()>();
    pool.in_place_scope(|scope| {
        scope.spawn(move |_| {
            let _hangs_up_when_done = working;
            work();
        });
        loop {
            let left = team.time_left().unwrap_or(WATCH_EVERY);
            if left.is_zero() {
                team.stop();
                return Ok(());
            }
            let waited = ended.recv_timeout(left.min(WATCH_EVERY));
            host.poll().inspect_err(|_| team.stop())?;
            if waited != Err(RecvTimeoutError::Timeout) {
                return Ok(());
            }
        }
    })
}
