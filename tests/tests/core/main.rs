//! Each function of the built-in library, on the device, against the real one on the host.
#![allow(clippy::all, reason = "the cases call each method as it is, however roundabout")]

/// What an older Rust does not have to compare with.
#[cfg(not(older_rust))]
macro_rules! newer {
    ($value:expr) => {
        $value
    };
}

#[cfg(older_rust)]
macro_rules! newer {
    ($value:expr) => {
        0
    };
}

#[macro_use]
mod harness;

mod cells;
mod digest;
mod floats;
mod inputs;
mod integers;
mod iterators;
mod pointers;
mod slices;
mod threads;
mod values;
