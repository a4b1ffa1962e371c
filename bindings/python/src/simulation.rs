//! What Python may ask of a simulation.

use std::path::PathBuf;

use cellmill::{Edit, Measurement, Output, Value};
use pyo3::prelude::*;

use crate::builder::Builder;
use crate::cells::Cells;
use crate::convert::{Result, duration, object, size, value};
use crate::model::Model;
use crate::pace::Pace;
use crate::picture::{Picture, ViewOptions};
use crate::snapshot::Snapshot;
use crate::world::World;

#[pyclass(frozen, module = "cellmill._cellmill")]
pub struct Simulation(World);

impl Simulation {
    fn paint(&self, shape: Edit, field: &str, given: &Bound<PyAny>) -> Result {
        let edit = shape.clipped().set(field, value(given)?);
        self.0
            .change(given.py(), |sim| Ok(sim.edit(&edit).map(drop)?))
    }
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(py: Python, builder: &Builder) -> Result<Self> {
        World::build(py, &builder.0).map(Self)
    }

    fn snapshot(&self, py: Python) -> Result<Snapshot> {
        self.0.with(py, |sim| Ok(Snapshot(sim.snapshot()?)))
    }

    fn restore(&self, py: Python, snapshot: &Snapshot) -> Result {
        self.0.change(py, |sim| Ok(sim.restore(&snapshot.0)?))
    }

    fn close(&self, py: Python) -> Result {
        self.0.close(py)
    }

    fn run(&self, py: Python, limit: u64, until_stable: bool) -> Result<(u64, bool)> {
        self.0
            .paced(py, |sim, pace| Ok(pace.run(sim, limit, until_stable)?))
    }

    fn step_for(&self, py: Python, seconds: f64) -> Result<u64> {
        self.0
            .change(py, |sim| Ok(sim.step_for(duration(seconds)?)?))
    }

    fn finish(&self, py: Python) -> Result {
        self.0.with(py, |sim| Ok(sim.finish()?))
    }

    fn generation(&self, py: Python) -> Result<u64> {
        self.0.with(py, |sim| Ok(sim.generation()))
    }

    fn size(&self, py: Python) -> Result<Vec<usize>> {
        self.0.with(py, |sim| Ok(sim.size().sides().into()))
    }

    fn origin(&self, py: Python) -> Result<Vec<i64>> {
        self.0.with(py, |sim| Ok(sim.region().origin().into()))
    }

    fn boundary(&self, py: Python) -> Result<String> {
        self.0.with(py, |sim| Ok(sim.boundary().to_string()))
    }

    fn engine(&self, py: Python) -> Result<String> {
        self.0.with(py, |sim| Ok(sim.engine().to_string()))
    }

    fn adapter(&self, py: Python) -> Result<Option<String>> {
        self.0
            .with(py, |sim| Ok(sim.adapter().map(ToString::to_string)))
    }

    fn notes(&self, py: Python) -> Result<Vec<String>> {
        self.0.with(py, |sim| Ok(sim.notes()))
    }

    fn param(&self, py: Python, name: &str) -> Result<Py<PyAny>> {
        Ok(object(py, self.0.with(py, |sim| Ok(sim.param(name)?))?)?)
    }

    fn set(&self, py: Python, name: &str, value: &Bound<PyAny>) -> Result {
        let value = self::value(value)?;
        self.0.change(py, |sim| Ok(sim.set(name, value)?))
    }

    fn measure(&self, py: Python, name: &str) -> Result<Py<PyAny>> {
        let value = match self.0.with(py, |sim| Ok(sim.measure(name)?))? {
            Measurement::Int(int) => Value::Int(int),
            real => Value::Real(real.as_f64()),
        };
        Ok(object(py, value)?)
    }

    fn state_hash(&self, py: Python) -> Result<u64> {
        self.0.with(py, |sim| Ok(sim.state_hash()?))
    }

    fn swap(&self, py: Python, model: &Model) -> Result {
        self.0.paced(py, |sim, pace| {
            sim.swap(&model.0)?;
            *pace = Pace::new(sim);
            Ok(())
        })
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        field: &str,
        origin: Vec<i64>,
        sides: Vec<usize>,
    ) -> Result<Bound<'py, PyAny>> {
        let cells = self
            .0
            .with(py, |sim| Cells::read(sim, field, &origin, size(&sides)?))?;
        Ok(cells.into_array(py)?)
    }

    fn write(&self, py: Python, field: &str, origin: Vec<i64>, array: &Bound<PyAny>) -> Result {
        let cells = Cells::from_array(array)?;
        self.0.change(py, |sim| cells.write(sim, field, &origin))
    }

    fn paint_rect(
        &self,
        field: &str,
        value: &Bound<PyAny>,
        origin: Vec<i64>,
        sides: Vec<usize>,
    ) -> Result {
        self.paint(Edit::rect(origin, size(&sides)?), field, value)
    }

    fn paint_disc(
        &self,
        field: &str,
        value: &Bound<PyAny>,
        center: Vec<i64>,
        radius: f64,
    ) -> Result {
        self.paint(Edit::disc(center, radius), field, value)
    }

    fn paint_line(
        &self,
        field: &str,
        value: &Bound<PyAny>,
        start: Vec<i64>,
        end: Vec<i64>,
    ) -> Result {
        self.paint(Edit::line(start, end), field, value)
    }

    fn picture(&self, py: Python, view: ViewOptions) -> Result<Picture> {
        self.0
            .with(py, |sim| Ok(Picture(sim.picture_with(view.view()?)?)))
    }

    fn save(
        &self,
        py: Python,
        path: PathBuf,
        field: Option<String>,
        view: ViewOptions,
        colormap: Option<String>,
        range: Option<[f64; 2]>,
    ) -> Result {
        let output = Output::new(path).view(view.view()?);
        let output = field.into_iter().fold(output, Output::field);
        let output = colormap.into_iter().fold(output, Output::colormap);
        let output = (range.into_iter()).fold(output, |it, [low, high]| it.range(low, high));
        self.0.with(py, |sim| Ok(sim.save(output)?))
    }
}
