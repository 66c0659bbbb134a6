//! The engine as a Python module. It takes and gives the same messages as the server, so the
//! `ladders` package treats it as one more way to make calls.

#[pyo3::pymodule]
mod ladders_local {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use ladders::embedded::{self, Response};
    use numpy::PyReadonlyArray1;
    use pyo3::exceptions::{PyInterruptedError, PyValueError};
    use pyo3::prelude::*;

    /// Calls that can be stopped together. Each releases the GIL, so threads may share a job.
    #[pyclass(frozen)]
    #[derive(Default)]
    struct Job(AtomicBool);

    #[pymethods]
    impl Job {
        #[new]
        fn new() -> Self {
            Self::default()
        }

        fn solve_array(
            &self,
            py: Python<'_>,
            request: &[u8],
            values: PyReadonlyArray1<'_, u8>,
        ) -> PyResult<Vec<u8>> {
            let values = values.as_slice()?;
            raise(py.detach(|| embedded::solve_array(request, values, &self.0)))
        }

        fn solve_batch(&self, py: Python<'_>, request: &[u8]) -> PyResult<Vec<u8>> {
            raise(py.detach(|| embedded::solve_batch(request, &self.0)))
        }

        fn analyze(&self, py: Python<'_>, request: &[u8]) -> PyResult<Vec<u8>> {
            raise(py.detach(|| embedded::analyze(request, &self.0)))
        }

        fn stop(&self) {
            self.0.store(true, Relaxed);
        }
    }

    fn raise(response: Response) -> PyResult<Vec<u8>> {
        let finished =
            response.ok_or_else(|| PyInterruptedError::new_err("the job was stopped"))?;
        finished.map_err(|error| PyValueError::new_err(error.to_string()))
    }
}
