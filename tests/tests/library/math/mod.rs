//! The floats' inexact methods, `math` and `fast`.

mod accuracy;
mod exact;
mod fast;
mod functions;
mod inputs;
mod sweep;
