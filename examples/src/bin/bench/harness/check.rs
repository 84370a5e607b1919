//! Compares a result with what it should be.

use anyhow::{Result, bail};
use rayon::prelude::*;

/// The error allowed in an element: the sum of both parts.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Tolerance {
    pub const EXACT: Tolerance = Tolerance::relative(0.0);

    pub const fn relative(relative: f64) -> Tolerance {
        Tolerance { relative, absolute: 0.0 }
    }

    /// Compares the elements at `indices`. NaN agrees with nothing.
    pub(super) fn compare<T: Copy + Sync + Into<f64>>(
        self,
        result: &[T],
        indices: impl ParallelIterator<Item = usize>,
        expected: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        let close = |got: f64, want: f64| (got - want).abs() <= self.absolute + self.relative * want.abs();
        match indices.find_first(|&i| !close(result[i].into(), expected(i))) {
            Some(i) => bail!("element {i} is {}, not {}", result[i].into(), expected(i)),
            None => Ok(()),
        }
    }
}

/// The host is too slow to work out every element of a large result. It does these, and the twin vouches for
/// the rest.
pub(super) fn sample(len: usize) -> Vec<usize> {
    const COUNT: usize = 4096;
    if len <= 4 * COUNT {
        return (0..len).collect();
    }
    let mut rng = fastrand::Rng::with_seed(0);
    (0..COUNT).map(|_| rng.usize(..len)).chain([0, len - 1]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_unwritten_element_fails() {
        let tolerance = Tolerance { relative: 0.01, absolute: 0.5 };
        let check = |result: [f32; 2]| {
            tolerance.compare(&result, sample(2).into_par_iter(), |_| 100.0).map_err(|e| e.to_string())
        };
        assert_eq!(check([101.25, 98.75]), Ok(()));
        assert_eq!(check([100.0, 102.0]).unwrap_err(), "element 1 is 102, not 100");
        assert_eq!(check([f32::NAN, 100.0]).unwrap_err(), "element 0 is NaN, not 100");
    }
}
