//! Encoding and prediction.

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2};
use pyo3::prelude::*;

use super::table::with_table;
use super::{FlatNode, count, unflatten};
use crate::error::Result;
use crate::network::encoder::{self, Input};
use crate::network::predictor::Job;
use crate::network::rows::{BLOCK, planes, write_rows};
use crate::network::{Network, predictor};
use crate::simd::chosen_level;

#[pyclass(frozen, module = "tinyevo._core")]
pub struct Encoder(pub encoder::Encoder);

#[pyclass(frozen, module = "tinyevo._core")]
pub struct Predictor(predictor::Predictor);

/// A new flat array of `width` values a row, filled without the GIL unless the table is tiny.
fn fill<'py, T: Element>(
    raw: &Bound<'py, PyAny>,
    width: usize,
    threads: usize,
    write: impl FnOnce(Job, &mut [T]) -> Result<()> + Send,
) -> PyResult<(Bound<'py, PyArray1<T>>, [usize; 2])> {
    let level = chosen_level()?.1;
    with_table(raw, |table| {
        let (n_rows, job) = (table.shape().0, Job { table, level, threads });
        let array = PyArray1::zeros(raw.py(), n_rows * width, false);
        let mut borrowed = array.readwrite();
        let out = borrowed.as_slice_mut()?;
        if n_rows <= BLOCK {
            write(job, out)?;
        } else {
            raw.py().detach(|| write(job, out))?;
        }
        Ok((array, [n_rows, width]))
    })
}

#[pymethods]
impl Encoder {
    #[new]
    fn new(n_columns: usize, inputs: Vec<(i64, Option<f64>, f64, f64, f64)>) -> PyResult<Self> {
        let input = |(column, code, shift, scale, fill)| {
            Ok(Input { column: count("a column", column)?, code, shift, scale, fill })
        };
        let inputs = inputs.into_iter().map(input).collect::<Result<_>>()?;
        Ok(Self(encoder::Encoder::new(n_columns, inputs)?))
    }

    fn encode<'py>(&self, raw: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let width = self.0.n_inputs();
        let (array, shape) = fill(raw, width, 1, |job, out| {
            let mut inputs = planes(width);
            for (block, out) in out.chunks_mut(BLOCK * width.max(1)).enumerate() {
                self.0.encode_block(job.level, job.table, block * BLOCK, &mut inputs)?;
                write_rows(&inputs, out);
            }
            Ok(())
        })?;
        array.reshape(shape)
    }
}

#[pymethods]
impl Predictor {
    #[new]
    fn new(
        encoder: &Encoder,
        nodes: Vec<FlatNode>,
        n_classes: usize,
        temperature: f32,
    ) -> PyResult<Self> {
        let nodes = nodes.into_iter().map(unflatten).collect::<Result<_>>()?;
        let network = Network { n_inputs: encoder.0.n_inputs(), n_outputs: n_classes, nodes };
        Ok(Self(predictor::Predictor::new(&encoder.0, network, temperature)?))
    }

    fn outputs<'py>(&self, raw: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (array, shape) = fill(raw, self.0.n_classes(), 1, |job, out| self.0.outputs(job, out))?;
        array.reshape(shape)
    }

    #[pyo3(signature = (raw, threads=1))]
    fn classify<'py>(
        &self,
        raw: &Bound<'py, PyAny>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        Ok(fill(raw, 1, threads, |job, out| self.0.classify(job, out))?.0)
    }

    #[pyo3(signature = (raw, threads=1))]
    fn probabilities<'py>(
        &self,
        raw: &Bound<'py, PyAny>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (array, shape) =
            fill(raw, self.0.n_classes(), threads, |job, out| self.0.probabilities(job, out))?;
        array.reshape(shape)
    }
}
