//! The sizes at which the search keeps a best network: rungs a factor of √2 apart.

use crate::network::rows::Rows;

const TIGHTNESS: usize = 12;
const LOWEST_TOP: usize = 64;
const HIGHEST_TOP: usize = 16_384;

pub struct Ladder {
    /// Each rung's most parameters, smallest first.
    limits: Vec<usize>,
    /// Whether the budget is far below what the table could use. Such networks cannot overfit but
    /// are cheap to try, so the search changes its ways.
    pub is_tight: bool,
}

impl Ladder {
    /// It reaches as high as the table can support and a linear model needs, or to the budget.
    pub fn new(rows: &Rows, budget: Option<usize>) -> Self {
        let supported = 12 * (rows.n_rows() * rows.n_classes()).isqrt();
        let linear = (rows.n_inputs() + 1) * rows.n_classes();
        let natural = supported.max(2 * linear).next_power_of_two().clamp(LOWEST_TOP, HIGHEST_TOP);
        let top = natural.min(budget.unwrap_or(usize::MAX));
        let sizes = std::iter::successors(Some(top as f64), |size| {
            Some(size * std::f64::consts::FRAC_1_SQRT_2)
        });
        let mut limits: Vec<usize> = sizes
            .map(|size| size.round() as usize)
            .take_while(|&size| size >= top.min(2))
            .collect();
        limits.dedup();
        limits.reverse();
        Self { limits, is_tight: top * TIGHTNESS <= natural }
    }

    pub fn top(&self) -> usize {
        self.limit(usize::MAX)
    }

    /// The most parameters on a rung, or on the top one if there is no such rung.
    pub fn limit(&self, rung: usize) -> usize {
        self.limits[rung.min(self.limits.len() - 1)]
    }

    pub fn rung(&self, size: usize) -> usize {
        self.limits.partition_point(|&limit| limit < size)
    }

    /// The size to prune to next: a rung well below, or on the way to the top one.
    pub fn step_below(&self, size: usize) -> usize {
        let least = size * 3 / 5;
        self.limits.iter().copied().find(|limit| (least..size).contains(limit)).unwrap_or(least)
    }
}
