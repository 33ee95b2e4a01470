//! Rows drawn from the table: a sample, folds, and new rows near the real ones.

use std::collections::HashMap;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

use crate::evolve::random::Random;
use crate::network::rows::Rows;

const WILD_MEAN_SQUARE: f64 = 500.0;
const TAME_LIMIT: f32 = 6.0;

const PARTS: usize = 5;
/// A sample keeps at least this many rows of a class, if it has them.
const LEAST_OF_A_CLASS: usize = 100;

/// A new row moves towards the nearest of this many real ones.
const CANDIDATES: usize = 8;
/// At most: the share of the way that it moves, the noise in standard deviations, and the chance
/// that an input is taken from that neighbour outright.
const MOST_BLEND: f32 = 0.4;
const MOST_NOISE: f32 = 0.4;
const MOST_SWAPS: f32 = 0.35;
/// Beyond this many rows the gaps between them shrink, and so do the moves.
const SPARSE_ROWS: f32 = 700.0;

/// A value has full room to move if the rows within this share of it, either way, span this many
/// deviations. Inputs of few values, such as categories, always have it.
const CROWD_SHARE: f32 = 0.15;
const FULL_ROOM: f32 = 0.5;
const FEW_VALUES: usize = 16;

/// Rows, and the group of related rows that each belongs to.
pub struct Sample {
    pub rows: Rows,
    groups: Vec<u32>,
}

/// Holds wild values within reach of the others, so that no fit bends to a few rows. The encoding
/// leaves an input far from standardised only where it has passed over such values.
pub fn tame(rows: &mut Rows) {
    let mut squares = vec![0.0; rows.n_inputs()];
    for row in 0..rows.n_rows() {
        for (input, square) in squares.iter_mut().enumerate() {
            *square += f64::from(rows.input(row, input)).powi(2);
        }
    }
    let most = WILD_MEAN_SQUARE * rows.n_rows() as f64;
    for input in (0..squares.len()).filter(|&input| squares[input] > most) {
        for row in 0..rows.n_rows() {
            rows.set_input(row, input, rows.input(row, input).clamp(-TAME_LIMIT, TAME_LIMIT));
        }
    }
}

impl Sample {
    /// About `count` rows, with each class's share of the weight kept, and a mean weight near 1.
    pub fn stratified(table: &Rows, groups: &[u32], count: usize, random: &mut Random) -> Self {
        let share = (count as f64 / table.n_rows() as f64).min(1.0);
        let (mut kept, mut factors) = (Vec::new(), Vec::new());
        for mut class in table.by_class() {
            let due = share * class.len() as f64;
            let taken = (due.ceil() as usize).max(LEAST_OF_A_CLASS).min(class.len());
            factors.push((due / taken as f64) as f32);
            kept.extend_from_slice(class.partial_shuffle(random, taken).0);
        }
        let mut rows = table.subset(&kept);
        for row in 0..rows.n_rows() {
            rows.scale_weight(row, factors[rows.label(row)]);
        }
        Self { rows, groups: kept.iter().map(|&row| groups[row as usize]).collect() }
    }

    /// Stratified (training, held-out) pairs, each holding out a different fifth of the groups: as
    /// many as it takes to hold out `wanted` groups.
    ///
    /// A model that has seen no row of a class says nothing of use about it. So a class that falls
    /// in one fifth is dealt row by row, and a class's only row is trained on even when held out.
    pub fn folds(&self, wanted: usize, random: &mut Random) -> Vec<(Rows, Rows)> {
        let mut classes = self.rows.by_class();
        classes.iter_mut().for_each(|class| class.shuffle(random));
        // The groups are dealt out in the order of their first rows, so class after class.
        let mut turns = HashMap::new();
        for &row in classes.iter().flatten() {
            let next = turns.len();
            turns.entry(self.groups[row as usize]).or_insert(next);
        }
        let (n_groups, n_parts) = (turns.len(), turns.len().clamp(2, PARTS));
        let part_of = |&row: &u32| turns[&self.groups[row as usize]] % n_parts;
        let mut dealt = Vec::new();
        for class in &classes {
            let is_together = class.iter().all(|row| part_of(row) == part_of(&class[0]));
            for (place, row) in class.iter().enumerate() {
                let part = (part_of(row) + if is_together { place } else { 0 }) % n_parts;
                dealt.push((*row, part, class.len() == 1));
            }
        }
        let fold = |held: usize| {
            let (mut training, mut held_out) = (Vec::new(), Vec::new());
            for &(row, part, is_alone) in &dealt {
                training.extend((part != held || is_alone).then_some(row));
                held_out.extend((part == held).then_some(row));
            }
            (self.rows.subset(&training), self.rows.subset(&held_out))
        };
        let n_folds = (wanted * n_parts).div_ceil(n_groups).min(n_parts);
        (0..n_folds).map(fold).filter(|(_, held_out)| held_out.n_rows() > 0).collect()
    }
}

/// `count` new rows, each moved from a real one towards a neighbour, some barely and some far.
/// A `reach` below 1 keeps them closer, and so does a crowd, if they are to `mind_crowds`.
pub fn jittered(
    rows: &Rows,
    count: usize,
    reach: f32,
    mind_crowds: bool,
    random: &mut Random,
) -> Rows {
    let n_rows = rows.n_rows();
    let mut origins: Vec<u32> = (0..n_rows as u32).collect();
    origins.shuffle(random);
    let origins: Vec<u32> = origins.into_iter().cycle().take(count).collect();
    let points: Vec<Vec<f32>> = (0..n_rows).map(|row| rows.point(row)).collect();
    let reach = reach * libm::cbrtf(SPARSE_ROWS / n_rows as f32).min(1.0);
    let room = |input| if mind_crowds { room(rows, input) } else { vec![1.0; n_rows] };
    let room: Vec<Vec<f32>> = (0..rows.n_inputs()).map(room).collect();
    let mut jittered = rows.subset(&origins);
    for (row, origin) in origins.iter().map(|&origin| origin as usize).enumerate() {
        let here = &points[origin];
        let distance =
            |there: &[f32]| here.iter().zip(there).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
        let candidates = (0..CANDIDATES).map(|_| &points[random.random_range(0..n_rows)]);
        let nearest =
            candidates.map(|there| (distance(there), there)).min_by(|a, b| a.0.total_cmp(&b.0));
        let there = nearest.map_or(here, |(_, there)| there);
        let strength = reach * random.random::<f32>();
        for (input, (from, to)) in here.iter().zip(there).enumerate() {
            let swapped = random.random::<f32>() < strength * MOST_SWAPS;
            let strength = strength * room[input][origin];
            let moved = if swapped { *to } else { from + strength * MOST_BLEND * (to - from) };
            let noise = strength * MOST_NOISE * random.sample::<f32, _>(StandardNormal);
            jittered.set_input(row, input, moved + noise);
        }
    }
    jittered
}

/// For each row, the share of the usual move that its value of an input may make. In a column of
/// mostly zeros, or a very skewed one, a small step passes many rows and changes what the row means.
fn room(rows: &Rows, input: usize) -> Vec<f32> {
    let values: Vec<f32> = (0..rows.n_rows()).map(|row| rows.input(row, input)).collect();
    let mut sorted = values.clone();
    sorted.sort_unstable_by(f32::total_cmp);
    if sorted.chunk_by(|a, b| a == b).count() <= FEW_VALUES {
        return vec![1.0; values.len()];
    }
    let crowd = (CROWD_SHARE * sorted.len() as f32) as usize;
    let of_value = |&value: &f32| {
        let first = sorted.partition_point(|&other| other < value);
        let rank = first.midpoint(sorted.partition_point(|&other| other <= value));
        let [low, high] = [rank.saturating_sub(crowd), (rank + crowd).min(sorted.len() - 1)];
        ((sorted[high] - sorted[low]) / FULL_ROOM).min(1.0)
    };
    values.iter().map(of_value).collect()
}
