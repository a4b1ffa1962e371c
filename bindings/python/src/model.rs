//! Models, and what they declare.

use std::path::PathBuf;

use cellmill::{ValueType, Variable};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{Result, object};

#[pyclass(frozen, module = "cellmill._cellmill")]
pub struct Model(pub cellmill::Model);

#[pymethods]
impl Model {
    #[staticmethod]
    fn catalogue() -> Vec<&'static str> {
        cellmill::Model::catalogue().collect()
    }

    #[staticmethod]
    fn from_source(py: Python, source: &str) -> Result<Self> {
        Ok(Self(py.detach(|| cellmill::Model::from_source(source))?))
    }

    #[staticmethod]
    fn from_rule(py: Python, rule: &str, rules: Vec<PathBuf>) -> Result<Self> {
        Ok(Self(py.detach(|| {
            cellmill::Model::from_rule_with(rule, &rules)
        })?))
    }

    #[staticmethod]
    fn builtin(py: Python, name: &str) -> Result<Self> {
        Ok(Self(py.detach(|| cellmill::Model::builtin(name))?))
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf, rules: Vec<PathBuf>) -> Result<Self> {
        Ok(Self(
            py.detach(|| cellmill::Model::open_with(path, &rules))?,
        ))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn doc(&self) -> &str {
        self.0.doc()
    }

    fn source(&self) -> &str {
        self.0.source()
    }

    fn size(&self) -> Vec<usize> {
        self.0.size().sides().into()
    }

    fn boundary(&self) -> String {
        self.0.boundary().to_string()
    }

    fn steps(&self) -> Option<u64> {
        self.0.steps()
    }

    fn is_exact(&self) -> bool {
        self.0.is_exact()
    }

    fn is_hexagonal(&self) -> bool {
        self.0.is_hexagonal()
    }

    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        (self.0.fields().into_iter().map(|it| variable(py, it))).collect()
    }

    fn params<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        (self.0.params().into_iter().map(|it| variable(py, it))).collect()
    }

    fn measures(&self) -> Vec<(String, String)> {
        (self.0.measures().into_iter().map(|it| (it.name, it.doc))).collect()
    }
}

/// The keyword arguments of Python's `Variable`.
fn variable(py: Python, variable: Variable) -> PyResult<Bound<PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("name", variable.name)?;
    dict.set_item("doc", variable.doc)?;
    dict.set_item("default", object(py, variable.default)?)?;
    dict.set_item("unit", variable.unit)?;
    dict.set_item("bounds", variable.range.map(|range| range.into_inner()))?;
    match variable.ty {
        ValueType::Int { low, high, .. } => {
            dict.set_item("type", "int")?;
            dict.set_item("bounds", (low, high))?;
        }
        ValueType::Enum { variants, .. } => {
            dict.set_item("type", "enum")?;
            dict.set_item("variants", pyo3::types::PyTuple::new(py, variants)?)?;
        }
        plain => dict.set_item("type", plain.to_string())?,
    }
    Ok(dict)
}
