//! The IR between `kernel-macros` and `kernel-runtime`, and everything that works on it.
//!
//! This crate is an internal of `kernel-runtime`: nothing in it is a stable interface.
#![doc(hidden)]

pub mod analysis;
#[cfg(feature = "cpu")]
pub mod cpu;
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
pub mod passes;
pub mod target;
pub mod text;
mod valid;
pub mod validate;
pub mod verify;

pub use valid::{DecodeError, Fast, Valid, compile};
pub use validate::runtime_calls;
