//! The threads of a running search, and the flag that stops them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::simd::Level;

pub struct Team {
    pub level: Level,
    pub threads: usize,
    stop: Arc<AtomicBool>,
    /// When the search began, and when it must end.
    time: Option<Range<Instant>>,
    /// When a [`shift`](Self::shift) stops by itself.
    shift_end: Option<Instant>,
}

impl Team {
    pub fn new(level: Level, threads: usize) -> Self {
        Self { level, threads, stop: Arc::default(), time: None, shift_end: None }
    }

    /// A team that must be stopped `time` after `start`.
    pub fn with_time(self, start: Instant, time: Option<Duration>) -> Self {
        Self { time: time.and_then(|time| Some(start..start.checked_add(time)?)), ..self }
    }

    /// The same team for a part of the work, which also stops once this share of the time is gone.
    pub fn shift(&self, share: f64) -> Self {
        let time = self.time.clone();
        let end = time.as_ref().map(|time| time.start + (time.end - time.start).mul_f64(share));
        Self { stop: Arc::clone(&self.stop), time, shift_end: end, ..*self }
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.time.as_ref().map(|time| time.end.saturating_duration_since(Instant::now()))
    }

    /// The share of the time that is gone. Without a limit it is zero, so no result depends on it.
    pub fn time_used(&self) -> f64 {
        self.time
            .as_ref()
            .map_or(0.0, |time| time.start.elapsed().div_duration_f64(time.end - time.start))
    }

    pub fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    #[inline(always)]
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed) || self.shift_end.is_some_and(|end| Instant::now() >= end)
    }

    /// Deals out `0..count` in ranges to `workers`, one a thread, until all is done or the team is
    /// stopped. The first range is always dealt. Who gets what varies, so results must not
    /// depend on it.
    pub fn share<W: Send>(
        &self,
        count: usize,
        range_len: usize,
        workers: &mut [W],
        work: impl Fn(&mut W, Range<usize>) + Sync,
    ) {
        let next = AtomicUsize::new(0);
        fork(workers, &|worker| {
            // A range once claimed is done, so only the last ones can be missing.
            while !self.is_stopped() || next.load(Relaxed) == 0 {
                let start = next.fetch_add(range_len, Relaxed);
                if start >= count {
                    break;
                }
                work(worker, start..count.min(start + range_len));
            }
        });
    }

    /// `task` of each of `0..count`, in order, each thread with its own scratch. If the team is
    /// stopped the last may be missing, but never the first.
    pub fn map<W: Default + Send, T: Send>(
        &self,
        count: usize,
        task: impl Fn(&mut W, usize) -> T + Sync,
    ) -> Vec<T> {
        let mut workers: Vec<(W, Vec<(usize, T)>)> = Vec::new();
        workers.resize_with(self.threads.min(count), Default::default);
        self.share(count, 1, &mut workers, |(scratch, done), range| {
            done.push((range.start, task(scratch, range.start)));
        });
        let mut done: Vec<_> = workers.into_iter().flat_map(|(_, done)| done).collect();
        done.sort_unstable_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}

fn fork<W: Send>(workers: &mut [W], run: &(impl Fn(&mut W) + Sync)) {
    match workers {
        [] => {}
        [worker] => run(worker),
        _ => {
            let (left, right) = workers.split_at_mut(workers.len() / 2);
            rayon::join(|| fork(left, run), || fork(right, run));
        }
    }
}
