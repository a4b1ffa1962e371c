//! Sweeps, and what Python may ask of their results.

use std::path::PathBuf;

use cellmill::scenario::{Estimate, Goal, Sweep};
use pyo3::prelude::*;

use crate::builder::Builder;
use crate::cells::Cells;
use crate::convert::{Result, object, value};
use crate::fork;

#[pyclass(frozen, module = "cellmill._cellmill")]
pub struct Results(cellmill::scenario::Results);

/// The number of runs, the mean, the deviation and the ends of the interval.
type Figures = (usize, f64, f64, f64, f64);

type Settings<'a> = Vec<(&'a str, Py<PyAny>)>;

fn figures(it: Estimate) -> Figures {
    (
        it.samples,
        it.mean,
        it.deviation,
        it.interval[0],
        it.interval[1],
    )
}

fn goal(maximize: bool) -> Goal {
    if maximize { Goal::Most } else { Goal::Least }
}

#[pymethods]
impl Results {
    #[new]
    #[allow(clippy::too_many_arguments)] // They are Python's keywords.
    fn new(
        py: Python,
        builder: &Builder,
        vary: Vec<(String, Vec<Bound<PyAny>>)>,
        seeds: Vec<u64>,
        steps: Option<u64>,
        until_stable: bool,
        every: Option<u64>,
        conditions: Vec<String>,
        journal: Option<PathBuf>,
    ) -> Result<Self> {
        fork::ensure_own_threads()?;
        let mut sweep = Sweep::new(builder.0.clone()).seeds(seeds);
        for (param, values) in vary {
            sweep = sweep.vary(
                param,
                values.iter().map(value).collect::<PyResult<Vec<_>>>()?,
            );
        }
        for condition in conditions {
            sweep = sweep.probability(condition.parse()?);
        }
        sweep = steps.into_iter().fold(sweep, Sweep::steps);
        sweep = every.into_iter().fold(sweep, Sweep::every);
        sweep = journal.into_iter().fold(sweep, Sweep::journal);
        if until_stable {
            sweep = sweep.until_stable();
        }
        let mut signal = Ok(());
        let results = py.detach(|| {
            sweep.run_while(|_| {
                if signal.is_ok() {
                    signal = Python::attach(|py| py.check_signals());
                }
                signal.is_ok()
            })
        });
        signal?;
        Ok(Self(results?.expect("no signal stopped it")))
    }

    fn measures(&self) -> &[String] {
        self.0.measures()
    }

    fn notes(&self) -> &[String] {
        self.0.notes()
    }

    fn rows(&self) -> Vec<(usize, u64, u64, &[f64])> {
        let rows = self.0.rows().iter();
        rows.map(|it| (it.alternative, it.seed, it.step, &it.values[..]))
            .collect()
    }

    fn alternatives(&self, py: Python) -> PyResult<Vec<Settings<'_>>> {
        let settings = |alternative| {
            let settings = self.0.settings(alternative).into_iter();
            settings
                .map(|(name, value)| Ok((name, object(py, value)?)))
                .collect()
        };
        (0..self.0.alternatives()).map(settings).collect()
    }

    fn estimates(&self, measure: &str) -> Result<Vec<Figures>> {
        Ok(self
            .0
            .estimates(measure)?
            .into_iter()
            .map(figures)
            .collect())
    }

    fn ranking(&self, measure: &str, maximize: bool) -> Result<Vec<usize>> {
        let ranking = self.0.ranking(measure, goal(maximize))?;
        Ok(ranking.iter().map(|it| it.alternative).collect())
    }

    fn probability<'py>(
        &self,
        py: Python<'py>,
        condition: usize,
        alternative: usize,
    ) -> Result<Bound<'py, PyAny>> {
        Ok(Cells::F32(self.0.probability(condition, alternative)?).into_array(py)?)
    }

    fn save_probability(
        &self,
        py: Python,
        condition: usize,
        alternative: usize,
        path: PathBuf,
    ) -> Result {
        Ok(py.detach(|| self.0.save_probability(condition, alternative, path))?)
    }

    fn save(&self, py: Python, folder: PathBuf, measure: Option<&str>, maximize: bool) -> Result {
        Ok(py.detach(|| self.0.save(folder, measure.map(|it| (it, goal(maximize)))))?)
    }
}
