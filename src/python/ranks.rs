//! A column's values at a few ranks. Unlike a sort, this takes time in step with the rows.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::error::Result;

#[pyfunction]
pub fn values_at_ranks(values: PyReadonlyArray1<'_, f64>, ranks: Vec<usize>) -> Result<Vec<f64>> {
    let mut values = values.as_array().to_vec();
    ensure!(
        ranks.is_sorted() && ranks.iter().all(|&rank| rank < values.len()),
        "ranks must be in order, and below {}",
        values.len()
    );
    let mut distinct = ranks.clone();
    distinct.dedup();
    settle(&mut values, &distinct, 0);
    Ok(ranks.iter().map(|&rank| values[rank]).collect())
}

/// Puts the right value at each rank, where `values` begin at rank `first`.
fn settle(values: &mut [f64], ranks: &[usize], first: usize) {
    if let (below, [middle, above @ ..]) = ranks.split_at(ranks.len() / 2) {
        let (lower, _, higher) = values.select_nth_unstable_by(middle - first, f64::total_cmp);
        settle(lower, below, first);
        settle(higher, above, middle + 1);
    }
}
