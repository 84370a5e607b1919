//! Compares a result with what it should be.

use anyhow::{Error, Result, anyhow};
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

    pub const fn absolute(absolute: f64) -> Tolerance {
        Tolerance { relative: 0.0, absolute }
    }

    /// Compares a result with the host's. The host is too slow to work out every element of a large one, so it
    /// does a sample, and the twin vouches for the rest.
    pub(super) fn compare_sample<T: Copy + Sync + Into<f64>>(
        self,
        result: &[T],
        expected: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        const COUNT: usize = 4096;
        let (len, mut rng) = (result.len(), fastrand::Rng::with_seed(0));
        let indices: Vec<_> = if len <= 4 * COUNT {
            (0..len).collect()
        } else {
            (0..COUNT).map(|_| rng.usize(..len)).chain([0, len - 1]).collect()
        };
        let wrong = indices.into_par_iter().find_first(|&i| !self.allows(result[i].into(), expected(i)));
        wrong.map_or(Ok(()), |i| Err(difference(i, result[i].into(), expected(i))))
    }

    /// Compares every element of two results.
    pub(super) fn compare_all<T: Copy + Sync + Into<f64>>(self, result: &[T], expected: &[T]) -> Result<()> {
        const PART: usize = 1 << 14;
        let parts = result.par_chunks(PART).zip(expected.par_chunks(PART)).enumerate();
        let wrong = parts.find_map_first(|(part, (got, want))| {
            let at = (0..got.len()).position(|i| !self.allows(got[i].into(), want[i].into()))?;
            Some(part * PART + at)
        });
        wrong.map_or(Ok(()), |i| Err(difference(i, result[i].into(), expected[i].into())))
    }

    /// NaN agrees with nothing.
    #[inline]
    fn allows(self, got: f64, want: f64) -> bool {
        (got - want).abs() <= self.absolute + self.relative * want.abs()
    }
}

fn difference(index: usize, got: f64, want: f64) -> Error {
    anyhow!("element {index} is {got}, not {want}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_unwritten_element_fails() {
        let (tolerance, want) = (Tolerance { relative: 0.01, absolute: 0.5 }, [100f32; 50_000]);
        let check = |last: f32| {
            let result = [&want[1..], &[last]].concat();
            let verdicts =
                [tolerance.compare_sample(&result, |_| 100.0), tolerance.compare_all(&result, &want)];
            verdicts.map(|verdict| verdict.map_or_else(|error| error.to_string(), |()| "right".into()))
        };
        assert_eq!(check(98.75), ["right"; 2]);
        assert_eq!(check(102.0), ["element 49999 is 102, not 100"; 2]);
        assert_eq!(check(f32::NAN), ["element 49999 is NaN, not 100"; 2]);
    }
}
