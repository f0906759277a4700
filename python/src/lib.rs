//! The native part of the Python package. `rbmscope/_native.pyi` gives its types.
//!
//! Data comes in as files that the Python side has written, so it is read by the same code as on the command line.

mod model;
mod results;
mod work;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rbmscope_core::settings::Setting;

/// Runs the `rbmscope` command, and returns its exit code.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| u8::from(rbmscope::main(words) != ExitCode::SUCCESS))
}

#[pyfunction]
fn check_display() -> PyResult<()> {
    rbmscope::check_display().map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

/// The words that a setting can take.
#[pyfunction]
fn choices(key: &str) -> PyResult<Vec<String>> {
    let setting = Setting::find(key).map_err(work::value_error)?;
    Ok(setting
        .choices()
        .iter()
        .map(|(word, _)| (*word).to_owned())
        .collect())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<model::Model>()?;
    module.add_class::<results::Results>()?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(check_display, module)?)?;
    module.add_function(wrap_pyfunction!(choices, module)?)
}
