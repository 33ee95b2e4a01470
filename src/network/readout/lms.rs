//! Least mean squares, on vectors.
//!
//! LMS looks serial: each row's step needs the one before. But a stretch of rows acts on the
//! weights as an affine map, W → W − D·W + B, and running LMS from zero gives that map: B against
//! the classes, D against the units' own values. So each vector lane runs one sixteenth of the
//! rows, once; the sixteen maps are composed; and the passes apply the result. The weights are
//! those of plain LMS over the rows taken lane by lane.

use super::{GiveUp, LMS_PASSES, targets};
use crate::network::forward;
use crate::network::rows::{Block, DEPTH, Plane};
use crate::simd::*;

/// A block's LMS steps for every column. The steps' errors are all found from the weights as
/// they were, then corrected through the rows' overlaps, so each weight is stored only once.
#[inline(always)]
pub fn steps<S: Simd>(simd: S, block: Block, values: &[Plane], rate: f32, columns: &mut [Line]) {
    let mut overlaps = [[splat(simd, 0.0); DEPTH]; DEPTH];
    for plane in values {
        for later in 1..DEPTH {
            for earlier in 0..later {
                let overlap = &mut overlaps[later][earlier];
                *overlap = plane[later].load(simd).fma(plane[earlier].load(simd), *overlap);
            }
        }
    }
    let mut rates = [splat(simd, rate); DEPTH];
    for (rate, weights) in rates.iter_mut().zip(block.weights) {
        *rate *= weights.load(simd);
    }
    let n_classes = columns.len() / values.len() - values.len();
    for (column, weights) in columns.chunks_exact_mut(values.len()).enumerate() {
        let mut steps = targets(simd, block, values, n_classes, column);
        for (weight, plane) in weights.iter().zip(values) {
            for (error, line) in steps.iter_mut().zip(plane) {
                *error = (-weight.load(simd)).fma(line.load(simd), *error);
            }
        }
        for later in 0..DEPTH {
            for earlier in 0..later {
                steps[later] = (-steps[earlier]).fma(overlaps[later][earlier], steps[later]);
            }
            steps[later] *= rates[later];
        }
        for (weight, plane) in weights.iter_mut().zip(values) {
            weight.store(forward::dot(&steps, plane, weight.load(simd)));
        }
    }
}

/// The weights after all the passes, class after class, from each lane's map of its own stretch.
#[inline(always)]
pub fn weights<S: Simd>(
    simd: S,
    n_units: usize,
    maps: &mut [Line],
    spare: &mut Vec<Line>,
    give_up: GiveUp,
) -> Vec<f32> {
    // Neighbouring stretches are joined, until a column has one lane, which holds a whole pass.
    let n_classes = maps.len() / n_units - n_units;
    let maps = join_lanes::<_, 8>(simd, n_units, n_classes, maps, spare, give_up);
    let maps = join_lanes::<_, 4>(simd, n_units, n_classes, maps, spare, give_up);
    let maps = join_lanes::<_, 2>(simd, n_units, n_classes, maps, spare, give_up);
    let maps = join_lanes::<_, 1>(simd, n_units, n_classes, maps, spare, give_up);
    repeat_pass(simd, n_units, n_classes, maps, spare)
}

/// Follows each even lane's map by the next lane's: [B D] becomes [B D] + [B′ D′] − D′·[B D].
/// A column then needs only `WIDTH` lanes, so twice as many columns share a line.
#[inline(always)]
fn join_lanes<'a, S: Simd, const WIDTH: usize>(
    simd: S,
    n_units: usize,
    n_classes: usize,
    maps: &'a mut [Line],
    spare: &mut Vec<Line>,
    give_up: GiveUp,
) -> &'a mut [Line] {
    let n_lines = (maps.len() / n_units).div_ceil(2) * n_units;
    spare.resize(spare.len().max(n_lines + (n_units + 1) * n_units), Line::default());
    let (later, rest) = spare.split_at_mut(n_lines);
    let (before, decay) = rest.split_at_mut(n_units);
    for first in (0..n_lines).step_by(n_units) {
        for line in first..first + n_units {
            let left = maps[line + first].load(simd);
            let right = maps.get(line + first + n_units).unwrap_or(&maps[line + first]).load(simd);
            maps[line].store(left.unzip_low(right));
            later[line].store(left.unzip_high(right));
        }
    }
    for (column, decay) in (n_classes..n_classes + n_units).zip(decay.chunks_exact_mut(n_units)) {
        let (first, place) = (column * WIDTH / LANES * n_units, column % (LANES / WIDTH));
        for (decay, later) in decay.iter_mut().zip(&later[first..]) {
            let own: [f32; WIDTH] = later.0.as_chunks().0[place];
            decay.store(Floats::from_fn(simd, |lane| own[lane % WIDTH]));
        }
    }
    let maps = &mut maps[..n_lines];
    for (column, added) in maps.chunks_exact_mut(n_units).zip(later.chunks_exact(n_units)) {
        if give_up() {
            break;
        }
        for ((entry, before), added) in column.iter_mut().zip(before.iter_mut()).zip(added) {
            *before = *entry;
            entry.increase(added.load(simd));
        }
        let (fours, rest) = column.as_chunks_mut::<4>();
        let (twos, ones) = rest.as_chunks_mut::<2>();
        let done = subtract_products(simd, fours, decay, before, 0);
        let done = subtract_products(simd, twos, decay, before, done);
        subtract_products(simd, ones.as_chunks_mut::<1>().0, decay, before, done);
    }
    maps
}

/// Takes matrix · vector from the entries from `first` on, and returns where they end. They come
/// `N` at a time, since one sum alone would wait on its own latency.
#[inline(always)]
fn subtract_products<S: Simd, const N: usize>(
    simd: S,
    entries: &mut [[Line; N]],
    matrix: &[Line],
    vector: &[Line],
    mut first: usize,
) -> usize {
    for entries in entries {
        let mut sums = [splat(simd, 0.0); N];
        for (sum, entry) in sums.iter_mut().zip(&*entries) {
            *sum = entry.load(simd);
        }
        for (column, factor) in vector.iter().enumerate() {
            let lines = &matrix[column * vector.len() + first..][..N];
            for (sum, line) in sums.iter_mut().zip(lines) {
                *sum = (-factor.load(simd)).fma(line.load(simd), *sum);
            }
        }
        store_all(sums, entries);
        first += N;
    }
    first
}

/// The weights after every pass, from the map of one pass, a column a lane. Here the units share the lanes.
#[inline(always)]
fn repeat_pass<S: Simd>(
    simd: S,
    n_units: usize,
    n_classes: usize,
    maps: &[Line],
    lines: &mut Vec<Line>,
) -> Vec<f32> {
    let width = n_units.div_ceil(LANES);
    lines.clear();
    lines.resize((3 * n_classes + n_units) * width, Line::default());
    for (column, lines) in (0..n_classes + n_units).zip(lines.chunks_exact_mut(width)) {
        for (unit, entry) in maps[column / LANES * n_units..][..n_units].iter().enumerate() {
            lines[unit / LANES].0[unit % LANES] = entry.0[column % LANES];
        }
    }
    let (gain, rest) = lines.split_at_mut(n_classes * width);
    let (decay, rest) = rest.split_at_mut(n_units * width);
    let (mut weights, mut next) = rest.split_at_mut(gain.len());
    weights.copy_from_slice(gain);
    for _ in 1..LMS_PASSES {
        for class in 0..n_classes {
            let before = &weights[class * width..][..width];
            for at in 0..width {
                let mut sum = before[at].load(simd) + gain[class * width + at].load(simd);
                for unit in 0..n_units {
                    sum -=
                        decay[unit * width + at].load(simd) * before[unit / LANES].0[unit % LANES];
                }
                next[class * width + at].store(sum);
            }
        }
        std::mem::swap(&mut weights, &mut next);
    }
    let mut flat = Vec::with_capacity(n_classes * n_units);
    for column in weights.chunks_exact(width) {
        flat.extend((0..n_units).map(|unit| column[unit / LANES].0[unit % LANES]));
    }
    flat
}
