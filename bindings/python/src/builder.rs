//! The choices for a world, from Python's keywords.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::cells::Cells;
use crate::convert::{Result, size, value};
use crate::model::Model;
use crate::snapshot::Snapshot;

#[pyclass(frozen, module = "cellmill._cellmill")]
pub struct Builder(pub cellmill::Builder);

#[pymethods]
impl Builder {
    #[new]
    #[allow(clippy::too_many_arguments)] // They are Python's keywords.
    fn new(
        model: &Model,
        size: Option<Vec<usize>>,
        seed: Option<u64>,
        boundary: Option<&str>,
        engine: &str,
        adapter: Option<&str>,
        threads: Option<usize>,
        tuning: bool,
        params: Vec<(String, Bound<PyAny>)>,
        starts: Vec<(String, Bound<PyAny>)>,
        codes: Vec<(PathBuf, PathBuf)>,
        burn: Vec<(String, PathBuf, Bound<PyAny>)>,
        resample: Option<&str>,
        extent: Option<[f64; 4]>,
        resume: Option<&Snapshot>,
    ) -> Result<Self> {
        let mut builder = cellmill::Simulation::builder(&model.0)
            .engine(engine.parse()?)
            .tuning(tuning);
        builder = seed.into_iter().fold(builder, cellmill::Builder::seed);
        builder = resume
            .iter()
            .fold(builder, |it, snapshot| it.resume(&snapshot.0));
        if let Some(sides) = size {
            builder = builder.size(self::size(&sides)?);
        }
        if let Some(boundary) = boundary {
            builder = builder.boundary(boundary.parse()?);
        }
        if let Some(adapter) = adapter {
            builder = builder.adapter(adapter);
        }
        if let Some(threads) = threads {
            builder = builder.threads(threads);
        }
        for (param, given) in params {
            builder = builder.set(param, value(&given)?);
        }
        for (field, start) in starts {
            builder = match start.extract::<PathBuf>() {
                Ok(path) => builder.start_file(Some(&field), path),
                Err(_) => Cells::from_array(&start)?.start(builder, field),
            };
        }
        for (map, table) in codes {
            builder = builder.start_codes(map, table);
        }
        for (field, path, given) in burn {
            let text = given.extract::<String>().unwrap_or_default();
            builder = match text.strip_prefix('@') {
                Some(property) => builder.burn_property(field, path, property),
                None => builder.burn(field, path, value(&given)?),
            };
        }
        if let Some(method) = resample {
            builder = builder.resample(method.parse()?);
        }
        builder = extent.into_iter().fold(builder, cellmill::Builder::extent);
        Ok(Self(builder))
    }
}
