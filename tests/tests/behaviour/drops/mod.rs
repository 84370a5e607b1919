//! What is dropped, and when, beside rustc's own order.

// Each form here is written for what it drops.
#![allow(unused, dropping_copy_types, unreachable_code, path_statements, clippy::all)]

mod cells;
mod closures;
mod library;
mod log;
mod moves;
mod scopes;
