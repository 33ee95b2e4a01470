//! Loops over a column's cells, which in Python would take far longer than the network.

use foldhash::{HashMap, HashMapExt};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyString};

use super::table::aligned;

type Objects<'py> = Bound<'py, PyArray1<Py<PyAny>>>;
type Positions<'py> = Bound<'py, PyArray1<isize>>;

/// The position of each text seen so far.
struct Texts<'a> {
    all: HashMap<&'a [u8], isize>,
    /// Hashing branches on the length, which the CPU cannot guess. So a text is first looked for
    /// here, by its length and three of its bytes.
    recent: [Option<(&'a [u8], isize)>; 256],
}

impl<'a> Texts<'a> {
    fn new() -> Self {
        Self { all: HashMap::new(), recent: [None; 256] }
    }

    /// A new text gets the position `next`.
    #[inline(always)]
    fn position(&mut self, text: &'a [u8], next: isize) -> isize {
        let byte = |at: usize| text.get(at).copied().unwrap_or(0);
        let len = text.len();
        let sign =
            u32::from_le_bytes([len as u8, byte(0), byte(len / 2), byte(len.wrapping_sub(1))]);
        match &mut self.recent[(sign.wrapping_mul(0x9E37_79B1) >> 24) as usize] {
            Some((known, position)) if *known == text => *position,
            slot => slot.insert((text, *self.all.entry(text).or_insert(next))).1,
        }
    }
}

#[pyfunction]
pub fn floats_of<'py>(cells: &Objects<'py>) -> PyResult<Option<Bound<'py, PyArray1<f64>>>> {
    let py = cells.py();
    let float = |cell: &Py<PyAny>| match cell.bind(py).cast_exact::<PyFloat>() {
        Ok(number) => Some(number.value()),
        Err(_) => cell.is_none(py).then_some(f64::NAN),
    };
    let floats: Option<Vec<f64>> =
        aligned(cells)?.try_readonly()?.as_array().iter().map(float).collect();
    Ok(floats.map(|floats| PyArray1::from_vec(py, floats)))
}

#[pyfunction]
pub fn factorize<'py>(cells: &Objects<'py>) -> PyResult<(Positions<'py>, Vec<Bound<'py, PyAny>>)> {
    let py = cells.py();
    let cells = aligned(cells)?.try_readonly()?;
    let (mut texts, others) = (Texts::new(), PyDict::new(py));
    let (mut positions, mut distinct) = (Vec::with_capacity(cells.len()), Vec::new());
    for cell in cells.as_array() {
        let (cell, next) = (cell.bind(py), distinct.len() as isize);
        let position = if let Ok(text) = cell.cast_exact::<PyString>()
            && let Ok(text) = text.to_str()
        {
            texts.position(text.as_bytes(), next)
        } else {
            others.call_method1(intern!(py, "setdefault"), (cell, next))?.extract()?
        };
        if position == next {
            distinct.push(cell.clone());
        }
        positions.push(position);
    }
    Ok((PyArray1::from_vec(py, positions), distinct))
}

#[pyfunction]
pub fn factorize_packed<'py>(
    bytes: PyReadonlyArray1<'py, u8>,
    offsets: PyReadonlyArray1<'py, i64>,
) -> PyResult<(Positions<'py>, Positions<'py>)> {
    let py = bytes.py();
    let (bytes, offsets) = (bytes.as_slice()?, offsets.as_slice()?);
    let (mut texts, mut first_rows) = (Texts::new(), Vec::new());
    let position = |(row, span): (isize, &[i64])| {
        let text = bytes.get(span[0] as usize..span[1] as usize)?;
        let next = first_rows.len() as isize;
        let position = texts.position(text, next);
        if position == next {
            first_rows.push(row);
        }
        Some(position)
    };
    let positions: Option<Vec<_>> =
        py.detach(|| (0..).zip(offsets.windows(2)).map(position).collect());
    let positions =
        positions.ok_or_else(|| PyValueError::new_err("an offset lies outside the text"))?;
    Ok((PyArray1::from_vec(py, positions), PyArray1::from_vec(py, first_rows)))
}
