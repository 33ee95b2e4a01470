//! NumPy arrays as tables, read where they lie, in any memory order.

use numpy::ndarray::ArrayView2;
use numpy::prelude::*;
use numpy::{Element, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::network::encoder::Table;

impl<T: Copy + Into<f64> + Sync> Table for ArrayView2<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.dim()
    }

    fn read(&self, column: usize, first: usize, values: &mut [f64]) {
        if let Some(cells) = self.as_slice() {
            let rows = cells[first * self.ncols()..].chunks_exact(self.ncols());
            values.iter_mut().zip(rows).for_each(|(value, row)| *value = row[column].into());
            return;
        }
        let column = self.column(column);
        match column.as_slice() {
            Some(cells) => {
                values
                    .iter_mut()
                    .zip(&cells[first..])
                    .for_each(|(value, &cell)| *value = cell.into());
            }
            None => (first..).zip(values).for_each(|(row, value)| *value = column[row].into()),
        }
    }
}

/// Calls `read` with the table that a float array holds.
pub fn with_table<R>(
    raw: &Bound<'_, PyAny>,
    read: impl FnOnce(&dyn Table) -> PyResult<R>,
) -> PyResult<R> {
    if let Ok(array) = raw.cast::<PyArray2<f64>>() {
        read(&aligned(array)?.try_readonly()?.as_array())
    } else if let Ok(array) = raw.cast::<PyArray2<f32>>() {
        read(&aligned(array)?.try_readonly()?.as_array())
    } else {
        Err(PyValueError::new_err("raw values must be a 2-D array of float64 or float32"))
    }
}

/// A field of a packed record array has strides that a view cannot express, so it is copied.
fn aligned<'py, T: Element>(array: &Bound<'py, PyArray2<T>>) -> PyResult<Bound<'py, PyArray2<T>>> {
    if array.is_aligned() { Ok(array.clone()) } else { array.cast_array(false) }
}
