//! Each function of the built-in library, on the device, against the real one on the host.
#![allow(clippy::all, reason = "the cases call each method as it is, however roundabout")]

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
