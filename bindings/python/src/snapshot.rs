//! What Python may ask of a snapshot.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::convert::Result;
use crate::fork;

#[pyclass(frozen, module = "cellmill._cellmill")]
pub struct Snapshot(pub cellmill::Snapshot);

#[pymethods]
impl Snapshot {
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| cellmill::Snapshot::open(path))?))
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> Result<Self> {
        Ok(Self(py.detach(|| cellmill::Snapshot::from_bytes(bytes))?))
    }

    fn save(&self, py: Python, path: PathBuf) -> Result {
        fork::ensure_own_threads()?;
        Ok(py.detach(|| self.0.save(path))?)
    }

    fn to_bytes(&self, py: Python) -> Result<Vec<u8>> {
        fork::ensure_own_threads()?;
        Ok(py.detach(|| self.0.to_bytes()))
    }

    fn generation(&self) -> u64 {
        self.0.generation()
    }

    fn model_name(&self) -> &str {
        self.0.model_name()
    }
}
