//! The host's side of a kernel: devices, buffers and launches.

mod allocation;
pub(crate) mod buffer;
pub(crate) mod cpu;
#[cfg(feature = "cudarc-0_19")]
pub(crate) mod cudarc;
pub(crate) mod device;
mod engine;
pub(crate) mod event;
mod export;
mod fast;
mod gpu;
pub(crate) mod graph;
pub(crate) mod grid;
mod jit;
mod json;
pub(crate) mod kernel;
pub(crate) mod launch;
mod ledger;
pub(crate) mod link;
#[cfg(feature = "nccl")]
pub mod nccl;
pub(crate) mod pinned;
mod plan;
mod pool;
mod print;
pub(crate) mod queue;
mod ready;
pub(crate) mod report;
pub(crate) mod resources;
mod schedule;
mod select;
pub(crate) mod slice;
mod slot;
mod span;
pub(crate) mod stream;
pub(crate) mod tensor_map;
mod transfer;
pub(crate) mod tune;

use crate::error::{Error, Result};
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even if a thread panicked with it, which only a user's logger can make it do.
#[inline]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
fn tell_user(line: std::fmt::Arguments<'_>) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// An environment variable, unless it is unset or empty.
fn setting(name: &str) -> Result<Option<String>> {
    match std::env::var(name) {
        Ok(value) => Ok(Some(value).filter(|value| !value.is_empty())),
        Err(std::env::VarError::NotPresent) => Ok(None),
        Err(error) => Err(Error::invalid(format!("cannot read `{name}`: {error}"))),
    }
}
