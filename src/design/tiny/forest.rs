//! Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), as one voice in the committee.
//!
//! No tree is stored: the rows to be judged fall through it while it grows.

use rand::RngExt;

use super::beliefs::Beliefs;
use crate::design::team::Team;
use crate::evolve::random::Random;
use crate::network::rows::Rows;

const DEEPEST: usize = 48;

struct Grower<'a> {
    known: &'a Rows,
    asked: &'a Rows,
    random: &'a mut Random,
    votes: Vec<f32>,
    inputs: Vec<usize>,
    values: Vec<f32>,
    high: Vec<u32>,
}

/// The mean vote of `n_trees` trees, grown on `known`, for each row of `asked`. A team that is
/// stopped grows fewer, but at least one.
pub fn beliefs(
    known: &Rows,
    asked: &Rows,
    n_trees: usize,
    team: &Team,
    random: &mut Random,
) -> Beliefs {
    let n_classes = known.n_classes();
    let votes = vec![0.0; asked.n_rows() * n_classes];
    let inputs = (0..known.n_inputs()).collect();
    let mut grower =
        Grower { known, asked, random, votes, inputs, values: Vec::new(), high: Vec::new() };
    let in_order = |rows: &Rows| (0..rows.n_rows() as u32).collect::<Vec<_>>();
    let mut n_grown = 0;
    while n_grown == 0 || (n_grown < n_trees && !team.is_stopped()) {
        grower.grow(&mut in_order(known), &mut in_order(asked), 0);
        n_grown += 1;
    }
    grower.votes.iter_mut().for_each(|vote| *vote /= n_grown as f32);
    Beliefs { n_classes, values: grower.votes }
}

impl Grower<'_> {
    fn grow(&mut self, known: &mut [u32], asked: &mut [u32], depth: usize) {
        if asked.is_empty() {
            return;
        }
        let cases: Vec<(usize, f32)> = known
            .iter()
            .map(|&row| (self.known.label(row as usize), self.known.weight(row as usize)))
            .collect();
        let mut totals = vec![0.0; self.known.n_classes()];
        cases.iter().for_each(|&(class, weight)| totals[class] += weight);
        let is_mixed = cases.iter().any(|case| case.0 != cases[0].0);
        if is_mixed
            && depth < DEEPEST
            && let Some((input, threshold)) = self.best_of_random_splits(known, &cases, &totals)
        {
            let (known_low, known_high) =
                divide(self.known, known, input, threshold, &mut self.high);
            let (asked_low, asked_high) =
                divide(self.asked, asked, input, threshold, &mut self.high);
            self.grow(known_low, asked_low, depth + 1);
            self.grow(known_high, asked_high, depth + 1);
        } else {
            let total: f32 = totals.iter().sum();
            for (class, weight) in totals.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
                asked.iter().for_each(|&row| {
                    self.votes[row as usize * totals.len() + class] += weight / total
                });
            }
        }
    }

    /// Of one random threshold on each of a few inputs that vary here, the purest by Gini.
    fn best_of_random_splits(
        &mut self,
        rows: &[u32],
        cases: &[(usize, f32)],
        totals: &[f32],
    ) -> Option<(usize, f32)> {
        let n_inputs = self.inputs.len();
        let mut tries = (n_inputs as f32).sqrt().ceil() as usize;
        let (mut best, mut best_purity) = (None, 0.0);
        let mut low = vec![0.0; totals.len()];
        for place in 0..n_inputs {
            self.inputs.swap(place, self.random.random_range(place..n_inputs));
            let input = self.inputs[place];
            self.values.clear();
            self.values.extend(rows.iter().map(|&row| self.known.input(row as usize, input)));
            let (least, most) = (self.values.iter())
                .fold((f32::MAX, f32::MIN), |(least, most), &value| {
                    (least.min(value), most.max(value))
                });
            let threshold = least + self.random.random::<f32>() * (most - least);
            if threshold >= most {
                continue;
            }
            low.fill(0.0);
            for (&value, &(class, weight)) in self.values.iter().zip(cases) {
                low[class] += weight * f32::from(value <= threshold);
            }
            let purity = purity(low.iter().copied())
                + purity(totals.iter().zip(&low).map(|(all, low)| all - low));
            if purity > best_purity {
                (best, best_purity) = (Some((input, threshold)), purity);
            }
            tries -= 1;
            if tries == 0 {
                break;
            }
        }
        best
    }
}

/// The weight of a side less its Gini impurity.
fn purity(weights: impl Iterator<Item = f32>) -> f32 {
    let (sum, squares) =
        weights.fold((1e-20, 0.0), |(sum, squares), w| (sum + w.abs(), squares + w * w));
    squares / sum
}

/// The rows at or below the threshold, and the others. Both keep their order, which spares the cache.
fn divide<'a>(
    table: &Rows,
    rows: &'a mut [u32],
    input: usize,
    threshold: f32,
    high: &mut Vec<u32>,
) -> (&'a mut [u32], &'a mut [u32]) {
    high.resize(high.len().max(rows.len()), 0);
    let mut n_low = 0;
    for place in 0..rows.len() {
        // Writing to both sides takes no branch.
        let row = rows[place];
        (rows[n_low], high[place - n_low]) = (row, row);
        n_low += usize::from(table.input(row as usize, input) <= threshold);
    }
    let (low, rest) = rows.split_at_mut(n_low);
    rest.copy_from_slice(&high[..rest.len()]);
    (low, rest)
}
