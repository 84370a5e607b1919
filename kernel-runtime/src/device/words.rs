//! What the algorithms need beyond the public device library. All of it panics on the host.

use super::device_only;
use std::marker::PhantomData;

/// A value as 32-bit words. The compiler refuses a type for which not all bytes are valid.
pub struct Words<T>(PhantomData<T>);

impl<T> Words<T> {
    pub fn new(_value: T) -> Self {
        device_only("Words")
    }

    pub fn zeroed() -> Self {
        device_only("Words")
    }

    pub fn get(&self, _at: usize) -> u32 {
        device_only("Words")
    }

    pub fn set(&mut self, _at: usize, _word: u32) {}

    pub fn into_inner(self) -> T {
        device_only("Words")
    }
}

/// The whole runs of `N` elements in a slice that is aligned for the widest accesses that those allow.
pub struct Runs<'a, T, const N: usize>(PhantomData<&'a [T]>);

impl<'a, T: Copy, const N: usize> Runs<'a, T, N> {
    pub fn new(_slice: &'a [T]) -> Option<Self> {
        device_only("Runs")
    }

    pub fn count(&self) -> usize {
        device_only("Runs")
    }

    pub fn get(&self, _run: usize) -> [T; N] {
        device_only("Runs")
    }
}

/// The same, to write.
pub struct RunsMut<'a, T, const N: usize>(PhantomData<&'a mut [T]>);

impl<'a, T: Copy, const N: usize> RunsMut<'a, T, N> {
    pub fn new(_slice: &'a mut [T]) -> Option<Self> {
        device_only("Runs")
    }

    pub fn count(&self) -> usize {
        device_only("Runs")
    }

    pub fn set(&mut self, _run: usize, _values: [T; N]) {}
}
