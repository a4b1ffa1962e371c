//! Errors and single values, between Rust and Python.

use std::time::Duration;

use cellmill::{Error, Size, Value};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOSError, PyTypeError};
use pyo3::prelude::*;

pub mod exceptions {
    pyo3::import_exception!(cellmill._errors, Error);
    pyo3::import_exception!(cellmill._errors, ArgumentError);
    pyo3::import_exception!(cellmill._errors, FileError);
    pyo3::import_exception!(cellmill._errors, GpuError);
    pyo3::import_exception!(cellmill._errors, ModelError);
    pyo3::import_exception!(cellmill._errors, TooLargeError);
}

/// An exception, which `?` makes of either kind of error. The GIL is not needed until it is raised.
pub struct Failure(PyErr);

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self(match error {
            Error::Model { .. } => exceptions::ModelError::new_err(message),
            Error::Argument(_) => exceptions::ArgumentError::new_err(message),
            Error::TooLarge(_) => exceptions::TooLargeError::new_err(message),
            Error::Gpu(_) => exceptions::GpuError::new_err(message),
            Error::File { .. } => exceptions::FileError::new_err(message),
            // Given a number, Python picks the subclass, as `open` does.
            Error::Io { path, cause, .. } => match cause.raw_os_error() {
                Some(code) if cfg!(unix) => {
                    let why = cause.to_string();
                    let why = why.trim_end_matches(&format!(" (os error {code})"));
                    PyOSError::new_err((code, why.to_owned(), path.into_os_string()))
                }
                _ => std::io::Error::new(cause.kind(), message).into(),
            },
            _ => exceptions::Error::new_err(message),
        })
    }
}

/// Takes NumPy's scalars too.
pub fn value(object: &Bound<PyAny>) -> PyResult<Value> {
    let value = (object.extract().map(Value::Bool))
        .or_else(|_| object.extract().map(Value::Int))
        .or_else(|_| object.extract().map(Value::Variant))
        .or_else(|_| object.extract().map(Value::Real));
    value.or_else(|_| {
        Err(PyTypeError::new_err(format!(
            "a value is a bool, a real number or a variant's name, not {}",
            object.get_type().name()?
        )))
    })
}

pub fn object(py: Python, value: Value) -> PyResult<Py<PyAny>> {
    match value {
        Value::Bool(bool) => bool.into_py_any(py),
        Value::Int(int) => int.into_py_any(py),
        Value::Real(real) => real.into_py_any(py),
        variant => variant.to_string().into_py_any(py),
    }
}

pub fn size(sides: &[usize]) -> Result<Size> {
    Ok(sides.try_into()?)
}

pub fn duration(seconds: f64) -> Result<Duration> {
    let problem = || Error::Argument(format!("{seconds:?} seconds is not a time to step for"));
    Ok(Duration::try_from_secs_f64(seconds).map_err(|_| problem())?)
}
