//! The engine as a Python module, for the `ladders` package to call.

pyo3::create_exception!(
    ladders_local,
    Refusal,
    pyo3::exceptions::PyException,
    "A whole request is bad."
);

#[pyo3::pymodule]
mod ladders_local {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use ladders::embedded::{self, Answers, Response};
    use ladders::proto::{BoardArray, GridShape, Rules, TrackShape, board_array::Shape};
    use numpy::ndarray::Dimension;
    use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadonlyArray3, PyReadwriteArray};
    use numpy::{PyReadwriteArray1, PyReadwriteArray2, PyUntypedArrayMethods};
    use pyo3::exceptions::{PyInterruptedError, PyValueError};
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::Refusal;

    /// The fields of the schema's `Rules`, in order.
    type RuleFields = (u32, bool, i32, bool);
    /// The size of a value, a track's squares or else `None`, the rules, and whether to find routes.
    type Question = (usize, Option<u32>, RuleFields, bool);
    /// The moves, the means, the deviations and the moves left.
    type Targets<'py> = (
        PyReadwriteArray1<'py, i32>,
        Option<PyReadwriteArray1<'py, f64>>,
        Option<PyReadwriteArray1<'py, f64>>,
        Option<PyReadwriteArray2<'py, i32>>,
    );
    /// The rolls if they were asked for, and why the first bad boards are bad.
    type Rest<'py> = (Option<Bound<'py, PyArray1<u8>>>, Vec<(usize, String)>);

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

        /// `bytes` views the boards' values, so its last axis is longer by their size.
        fn solve_array<'py>(
            &self,
            py: Python<'py>,
            bytes: PyReadonlyArray3<'py, u8>,
            question: Question,
            mut targets: Targets<'py>,
            most_reasons: usize,
        ) -> PyResult<Rest<'py>> {
            let mut answers = Answers {
                moves: targets.0.as_slice_mut()?,
                mean_moves: or_empty(&mut targets.1)?,
                standard_deviation: or_empty(&mut targets.2)?,
                moves_left: or_empty(&mut targets.3)?,
                most_reasons,
                ..Answers::default()
            };
            let message = BoardArray {
                include_mean: !answers.mean_moves.is_empty(),
                include_moves_left: !answers.moves_left.is_empty(),
                ..describe(question, bytes.shape())
            };
            let values = bytes.as_slice()?;
            raise(py.detach(|| embedded::solve_array(&message, values, &mut answers, &self.0)))?;
            let rolls = message.include_route.then(|| PyArray1::from_vec(py, answers.rolls));
            Ok((rolls, answers.reasons))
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

    /// The cores that this process may use, within any quota of its container.
    #[pyfunction]
    fn cores() -> usize {
        std::thread::available_parallelism().map_or(1, Into::into)
    }

    #[pyfunction]
    fn check_backend() -> PyResult<()> {
        embedded::check_backend().map_err(PyValueError::new_err)
    }

    /// Copies each board's rolls to the start of its row.
    #[pyfunction]
    fn spread_rolls(
        py: Python<'_>,
        rolls: PyReadonlyArray1<'_, u8>,
        moves: PyReadonlyArray1<'_, i32>,
        mut rows: PyReadwriteArray2<'_, u8>,
    ) -> PyResult<()> {
        let longest = rows.shape()[1].max(1);
        let (mut rolls, moves, rows) = (rolls.as_slice()?, moves.as_slice()?, rows.as_slice_mut()?);
        let copy = || {
            for (row, &moves) in rows.chunks_exact_mut(longest).zip(moves) {
                let own = rolls.split_off(..moves.max(0) as usize)?;
                row.get_mut(..own.len())?.copy_from_slice(own);
            }
            Some(())
        };
        py.detach(copy).ok_or_else(|| PyValueError::new_err("the rolls do not match the moves"))
    }

    fn describe((width, squares, rules, include_route): Question, shape: &[usize]) -> BoardArray {
        let (die_sides, start_off_board, overshoot, chain_jumps) = rules;
        let [rows, columns] =
            [shape[1], shape[2] / width.max(1)].map(|size| size.try_into().unwrap_or(u32::MAX));
        BoardArray {
            shape: Some(match squares {
                Some(squares) => Shape::Track(TrackShape { squares, jumps: rows }),
                None => Shape::Grid(GridShape { rows, columns }),
            }),
            value_bytes: width as u32,
            rules: Some(Rules { die_sides, start_off_board, overshoot, chain_jumps }),
            include_route,
            ..BoardArray::default()
        }
    }

    fn or_empty<'a, T: Element, D: Dimension>(
        array: &'a mut Option<PyReadwriteArray<'_, T, D>>,
    ) -> PyResult<&'a mut [T]> {
        Ok(array.as_mut().map(|array| array.as_slice_mut()).transpose()?.unwrap_or_default())
    }

    fn raise<T>(response: Response<T>) -> PyResult<T> {
        let finished =
            response.ok_or_else(|| PyInterruptedError::new_err("the job was stopped"))?;
        finished.map_err(|error| Refusal::new_err(error.to_string()))
    }
}
