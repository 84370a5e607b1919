//! The host's side of a kernel, in layers. Each imports only those below it, as `tests/layers.rs` checks.
//!
//! | Layer | Job |
//! | --- | --- |
//! | `tune`, `export`, `interop` | Tools on top of the handles |
//! | `handles` | The public types: devices, streams, buffers, graphs |
//! | `submit` | Checks a launch, and runs or records it |
//! | `memory` | Allocations, and copies between them |
//! | `tracking` | The order of a device's work, and which data its faults have reached |
//! | `backend` | Compiles and starts a kernel, on a GPU or the CPU |
//! | `crate::driver` | Calls NVIDIA's libraries |

pub(crate) mod backend;
mod export;
pub(crate) mod handles;
pub(crate) mod interop;
mod memory;
pub(crate) mod submit;
mod tracking;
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

fn to_json(value: &impl serde::Serialize) -> String {
    let mut buffer = vec![0; 4096];
    loop {
        // Its only error is a full buffer.
        match serde_json_core::to_slice(value, &mut buffer) {
            Ok(len) => return String::from_utf8_lossy(&buffer[..len]).into_owned(),
            Err(_) => buffer.resize(2 * buffer.len(), 0),
        }
    }
}
