//! NumPy arrays as tables, read where they lie: one array in any memory order, or one a column.
//!
//! The CPU does not foresee reads that skip from column to column, so each read asks for the cells
//! that the next block will need.

use numpy::ndarray::{ArrayView1, ArrayView2, Dimension};
use numpy::prelude::*;
use numpy::{Element, PyArray, PyArray1, PyArray2, PyReadonlyArray1};
use prefetch_index::prefetch_index;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::network::encoder::Table;

/// At least one, and all equally long.
struct Columns<'a>(Vec<ArrayView1<'a, f64>>);

impl Table for Columns<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.0[0].len(), self.0.len())
    }

    fn read(&self, column: usize, first: usize, values: &mut [f64]) {
        read_column(self.0[column], first, values);
    }
}

impl<T: Copy + Into<f64> + Sync> Table for ArrayView2<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.dim()
    }

    fn read(&self, column: usize, first: usize, values: &mut [f64]) {
        let Some(cells) = self.as_slice() else {
            return read_column(self.column(column), first, values);
        };
        let rows = cells[first * self.ncols()..].chunks_exact(self.ncols());
        let ahead = values.len() * self.ncols() + column;
        for (value, row) in values.iter_mut().zip(rows) {
            prefetch_index(row, ahead);
            *value = row[column].into();
        }
    }
}

fn read_column<T: Copy + Into<f64>>(column: ArrayView1<T>, first: usize, values: &mut [f64]) {
    match column.as_slice() {
        Some(cells) => {
            let next = first + values.len();
            (next..next + values.len()).step_by(8).for_each(|row| prefetch_index(cells, row));
            values.iter_mut().zip(&cells[first..]).for_each(|(value, &cell)| *value = cell.into());
        }
        None => (first..).zip(values).for_each(|(row, value)| *value = column[row].into()),
    }
}

/// Calls `read` with the table that a float array holds, or a list of columns.
pub fn with_table<R>(
    raw: &Bound<'_, PyAny>,
    read: impl FnOnce(&dyn Table) -> PyResult<R>,
) -> PyResult<R> {
    if let Ok(array) = raw.cast::<PyArray2<f64>>() {
        read(&aligned(array)?.try_readonly()?.as_array())
    } else if let Ok(array) = raw.cast::<PyArray2<f32>>() {
        read(&aligned(array)?.try_readonly()?.as_array())
    } else if let Ok(list) = raw.cast::<PyList>() {
        let borrowed = list.iter().map(borrow_column).collect::<PyResult<Vec<_>>>()?;
        if borrowed.is_empty() || borrowed.iter().any(|column| column.len() != borrowed[0].len()) {
            return Err(not_raw());
        }
        read(&Columns(borrowed.iter().map(|column| column.as_array()).collect()))
    } else {
        Err(not_raw())
    }
}

fn borrow_column(column: Bound<'_, PyAny>) -> PyResult<PyReadonlyArray1<'_, f64>> {
    let array = column.cast::<PyArray1<f64>>().map_err(|_| not_raw())?;
    Ok(aligned(array)?.try_readonly()?)
}

fn not_raw() -> PyErr {
    PyValueError::new_err(
        "raw values must be a 2-D array of float64 or float32, or a list of equally long columns \
         of float64",
    )
}

/// A field of a packed record array has strides that a view cannot express, so it is copied.
pub fn aligned<'py, T: Element, D: Dimension>(
    array: &Bound<'py, PyArray<T, D>>,
) -> PyResult<Bound<'py, PyArray<T, D>>> {
    if array.is_aligned() { Ok(array.clone()) } else { array.cast_array(false) }
}
