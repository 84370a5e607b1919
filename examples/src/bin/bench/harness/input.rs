//! A short way to write a row: each input is kept on the host and the device, and goes to the twin unasked.

use super::{Array, Bench, Case, Tolerance};
use anyhow::Result;
use kernel_runtime::Plain;
use kernel_runtime::prelude::*;
use std::ops::Deref;

/// Values that a kernel reads. It dereferences to the host's copy.
pub struct Input<T> {
    host: Vec<T>,
    pub buffer: Buffer<T>,
}

impl<T> Deref for Input<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.host
    }
}

impl<T: Copy + Into<f64>> Input<T> {
    /// An element, in the precision that the host checks with.
    pub fn at(&self, index: usize) -> f64 {
        self.host[index].into()
    }
}

impl Bench<'_> {
    /// Uploads the twin's next array. The result must live until `Bench::compare` returns.
    pub fn input<T: Plain>(&mut self, host: Vec<T>) -> Result<Input<T>> {
        let buffer = self.dev.upload(&host)?;
        self.inputs.push(Array::of(&buffer));
        Ok(Input { host, buffer })
    }

    /// Measures the [`Case`] of these fields and of the inputs so far. Several outputs lie end to end in one.
    pub fn compare<T: Plain + Copy + Into<f64>>(
        &mut self,
        output: Buffer<T>,
        tolerance: Tolerance,
        mut launch: impl FnMut(&mut Buffer<T>) -> kernel_runtime::Result<()>,
        expected: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        let inputs = std::mem::take(&mut self.inputs);
        self.measure(Case { inputs: &inputs, output, launch: &mut launch, expected: &expected, tolerance })
    }
}
