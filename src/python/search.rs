//! The searches.

use std::time::Duration;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict};

use super::predict::Encoder;
use super::table::with_table;
use super::{FlatNode, count, flatten, optional_count};
use crate::design::de_net::{self, DeNet};
use crate::design::driver::{self, Host, Options, Record};
use crate::design::emorbfn::{self, Emorbfn};
use crate::design::tiny::{self, Tiny};
use crate::error::{Error, Result};
use crate::evolve::de;
use crate::network::readout::Solver;
use crate::network::rows;
use crate::simd::chosen_level;

const SAVE_SECONDS: f64 = 3.0;

#[pyclass(module = "tinyevo._core")]
pub struct Rows(Option<rows::Rows>);

#[pyclass(frozen, get_all, module = "tinyevo._core")]
pub struct Progress {
    generation: u64,
    n_evaluations: u64,
    best_fitness: f64,
    mean_fitness: f64,
    fraction_done: f64,
    seconds: f64,
}

#[pyclass(module = "tinyevo._core")]
pub struct Search(driver::Search);

struct PythonHost {
    observer: Option<Py<PyAny>>,
    save: Option<Py<PyAny>>,
}

impl Host for PythonHost {
    type Error = PyErr;

    fn poll(&mut self) -> PyResult<()> {
        Python::attach(|py| py.check_signals())
    }

    fn report(&mut self, progress: driver::Progress) -> PyResult<bool> {
        let Some(observer) = &self.observer else { return Ok(false) };
        let driver::Progress { record, fraction_done, seconds } = progress;
        let Record { generation, n_evaluations, best_fitness, mean_fitness } = record;
        let progress = Progress {
            generation,
            n_evaluations,
            best_fitness,
            mean_fitness,
            fraction_done,
            seconds,
        };
        Python::attach(|py| observer.bind(py).call1((progress,))?.is_truthy())
    }

    fn save(&mut self, state: &[u8]) -> PyResult<()> {
        let Some(save) = &self.save else { return Ok(()) };
        Python::attach(|py| save.call1(py, (PyBytes::new(py, state),)).map(drop))
    }
}

/// Anything longer than a century is as good as no limit.
fn duration(setting: &str, seconds: f64) -> Result<Duration> {
    ensure!(seconds >= 0.0, "{setting} must be a number of seconds, not {seconds:?}");
    Ok(Duration::from_secs_f64(seconds.min(3e9)))
}

fn save_every() -> Result<Duration> {
    let text = std::env::var("TINYEVO_SAVE_SECONDS");
    duration(
        "TINYEVO_SAVE_SECONDS",
        text.map_or(SAVE_SECONDS, |text| text.parse().unwrap_or(f64::NAN)),
    )
}

#[pymethods]
impl Rows {
    #[new]
    fn new(
        encoder: &Encoder,
        raw: &Bound<'_, PyAny>,
        labels: PyReadonlyArray1<u32>,
        weights: PyReadonlyArray1<f64>,
        n_classes: usize,
    ) -> PyResult<Self> {
        let level = chosen_level()?.1;
        let (labels, weights) = (labels.as_array().to_vec(), weights.as_array().to_vec());
        with_table(raw, |table| {
            let rows =
                raw.py().detach(|| encoder.0.rows(level, table, &labels, &weights, n_classes));
            Ok(Self(Some(rows?)))
        })
    }
}

impl Rows {
    fn take(&mut self) -> Result<rows::Rows> {
        self.0.take().ok_or_else(|| Error("another search has taken these rows".into()))
    }
}

#[pymethods]
#[expect(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]
impl Search {
    #[staticmethod]
    #[pyo3(signature = (rows, seed, *, population_size, fitness, strategy, mutation, crossover, weight_bound, max_hidden))]
    fn de(
        rows: &mut Rows,
        seed: u64,
        population_size: i64,
        fitness: &str,
        strategy: &str,
        mutation: f32,
        crossover: f64,
        weight_bound: f32,
        max_hidden: Option<i64>,
    ) -> PyResult<Self> {
        let settings = de_net::Settings {
            de: de::Settings {
                population_size: count("population_size", population_size)?,
                strategy: de::Strategy::parse(strategy)?,
                mutation,
                crossover,
            },
            fitness: de_net::Fitness::parse(fitness)?,
            weight_bound,
            max_hidden: optional_count("max_hidden", max_hidden)?,
        };
        Ok(Self(driver::Search::new(DeNet::new(rows.take()?, seed, settings)?)))
    }

    #[staticmethod]
    #[pyo3(signature = (rows, seed, *, population_size, elitism, equivalence, min_units, max_units, solver, crossover, mutation))]
    fn emorbfn(
        rows: &mut Rows,
        seed: u64,
        population_size: Option<i64>,
        elitism: bool,
        equivalence: &str,
        min_units: Option<i64>,
        max_units: Option<i64>,
        solver: &str,
        crossover: f64,
        mutation: f64,
    ) -> PyResult<Self> {
        let settings = emorbfn::Settings {
            population_size: optional_count("population_size", population_size)?,
            elitism,
            equivalence: emorbfn::Equivalence::parse(equivalence)?,
            min_units: optional_count("min_units", min_units)?,
            max_units: optional_count("max_units", max_units)?,
            solver: Solver::parse(solver)?,
            crossover,
            mutation,
        };
        Ok(Self(driver::Search::new(Emorbfn::new(rows.take()?, seed, settings)?)))
    }

    #[staticmethod]
    #[pyo3(signature = (rows, seed, *, population_size, max_parameters, transfer_functions, groups=None, without=None))]
    fn tiny(
        rows: &mut Rows,
        seed: u64,
        population_size: Option<i64>,
        max_parameters: Option<i64>,
        transfer_functions: Option<Vec<String>>,
        groups: Option<Vec<u32>>,
        without: Option<&str>,
    ) -> PyResult<Self> {
        let kinds = |names: Vec<String>| names.iter().map(|name| tiny::parse_kind(name)).collect();
        let settings = tiny::Settings {
            population_size: optional_count("population_size", population_size)?,
            max_parameters: optional_count("max_parameters", max_parameters)?,
            kinds: transfer_functions.map(kinds).transpose()?,
            groups,
            without: without.map(tiny::Part::parse).transpose()?,
        };
        Ok(Self(driver::Search::new(Tiny::new(rows.take()?, seed, settings)?)))
    }

    fn restore(&mut self, state: &[u8]) -> PyResult<()> {
        Ok(self.0.restore(state)?)
    }

    fn state<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.state())
    }

    #[pyo3(signature = (*, max_generations, max_time, threads, observer=None, every_generation=false, save=None))]
    fn run(
        &mut self,
        py: Python<'_>,
        max_generations: Option<i64>,
        max_time: Option<f64>,
        threads: i64,
        observer: Option<Py<PyAny>>,
        every_generation: bool,
        save: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let options = Options {
            level: chosen_level()?.1,
            threads: count("threads", threads)?,
            max_generations: optional_count("max_generations", max_generations)?.map(|n| n as u64),
            max_time: max_time.map(|seconds| duration("max_time", seconds)).transpose()?,
            report_every_generation: every_generation,
            save_every: save.is_some().then(save_every).transpose()?,
        };
        let mut host = PythonHost { observer, save };
        py.detach(|| self.0.run(&options, &mut host))
    }

    fn designs<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Vec<FlatNode>, Bound<'py, PyDict>)>> {
        let designs = self.0.designs().into_iter().map(|design| {
            Ok((
                design.network.nodes.iter().map(flatten).collect(),
                design.scores.into_py_dict(py)?,
            ))
        });
        designs.collect()
    }

    fn history<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        fn column<T>(search: &Search, field: fn(&Record) -> T) -> Vec<T> {
            search.0.history().iter().map(field).collect()
        }
        let columns = PyDict::new(py);
        columns.set_item("generation", column(self, |record| record.generation))?;
        columns.set_item("n_evaluations", column(self, |record| record.n_evaluations))?;
        columns.set_item("best_fitness", column(self, |record| record.best_fitness))?;
        columns.set_item("mean_fitness", column(self, |record| record.mean_fitness))?;
        Ok(columns)
    }

    #[getter]
    fn planned_generations(&self) -> u64 {
        self.0.planned_generations()
    }

    #[getter]
    fn n_evaluations(&self) -> u64 {
        self.0.history().last().map_or(0, |record| record.n_evaluations)
    }
}
