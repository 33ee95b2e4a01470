//! The bindings: convert the arguments, release the GIL, call the core. `_core.pyi` documents them.

mod cells;
mod predict;
mod ranks;
mod search;
mod table;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::Error;
use crate::network::{Kind, Link, Node};
use crate::simd::{available_levels, chosen_level};

/// A node as Python holds it: kind, constant, sources and values.
type FlatNode = (String, f64, Vec<i64>, Vec<f64>);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        PyValueError::new_err(error.0)
    }
}

fn flatten(node: &Node) -> FlatNode {
    let (sources, values) =
        node.links.iter().map(|link| (i64::from(link.source), f64::from(link.value))).unzip();
    (node.kind.name().into(), node.constant.into(), sources, values)
}

fn unflatten((kind, constant, sources, values): FlatNode) -> Result<Node, Error> {
    ensure!(
        sources.len() == values.len(),
        "a node has {} sources but {} values",
        sources.len(),
        values.len()
    );
    let link = |(source, value): (i64, f64)| match u32::try_from(source) {
        Ok(source) => Ok(Link { source, value: value as f32 }),
        Err(_) => Err(Error(format!("a node reads value {source}, which no network has"))),
    };
    let links = sources.into_iter().zip(values).map(link).collect::<Result<_, _>>()?;
    Ok(Node { kind: Kind::parse("a transfer function", &kind)?, constant: constant as f32, links })
}

/// Python's integers may be negative, which must be a `ValueError` that names the setting.
fn count(setting: &str, value: i64) -> Result<usize, Error> {
    usize::try_from(value).map_err(|_| Error(format!("{setting} cannot be negative: {value}")))
}

fn optional_count(setting: &str, value: Option<i64>) -> Result<Option<usize>, Error> {
    value.map(|value| count(setting, value)).transpose()
}

#[pyfunction]
fn vector_level() -> PyResult<&'static str> {
    Ok(chosen_level()?.0)
}

#[pyfunction]
fn vector_levels() -> Vec<&'static str> {
    available_levels().into_iter().map(|(name, _)| name).collect()
}

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::cells::{factorize, factorize_packed, floats_of};
    #[pymodule_export]
    use super::predict::{Encoder, Predictor};
    #[pymodule_export]
    use super::ranks::values_at_ranks;
    #[pymodule_export]
    use super::search::{Progress, Rows, Search};
    #[pymodule_export]
    use super::{vector_level, vector_levels};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
