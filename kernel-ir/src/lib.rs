//! The IR between `kernel-macros` and `kernel-runtime`, and everything that works on it.
//!
//! This crate is an internal of `kernel-runtime`: nothing in it is a stable interface.
#![doc(hidden)]

#[cfg(feature = "compile")]
pub mod analysis;
#[cfg(feature = "compile")]
mod compile;
#[cfg(feature = "cpu")]
pub mod cpu;
#[cfg(feature = "compile")]
pub mod evaluate;
pub mod foreign;
pub mod guard;
pub mod interface;
pub mod intrinsic;
pub mod invalid;
pub mod ir;
#[cfg(feature = "llvm")]
pub mod llvm;
pub mod message;
#[cfg(feature = "compile")]
pub mod passes;
pub mod target;
pub mod text;
pub mod tiles;
mod valid;
#[cfg(feature = "compile")]
pub mod validate;
#[cfg(any(feature = "compile", feature = "cpu"))]
mod varying;
pub mod verify;

#[cfg(feature = "compile")]
pub use compile::{Fast, compile, compile_observed};
pub use valid::{DecodeError, Valid};
