//! Compares what a function does on the device with what it does on the host, panics included.

use crate::device;
use crate::samples::Samples;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Plain, Result};
use std::cell::Cell;
use std::fmt::{Debug, Display};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// A panic on the host.
#[derive(Debug)]
pub struct Panic {
    pub message: String,
    /// As in `main.rs:12`. A panic that `core` reports at a line of its own has none.
    place: Option<String>,
}

impl Panic {
    /// Runs `f`, and prints nothing if it panics.
    pub fn catch<R>(f: impl FnOnce() -> R) -> std::result::Result<R, Panic> {
        thread_local! {
            static CATCHING: Cell<bool> = const { Cell::new(false) };
            static CAUGHT: Cell<Option<Panic>> = const { Cell::new(None) };
        }
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let usual = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if CATCHING.get() { CAUGHT.set(Some(Panic::from(info))) } else { usual(info) }
            }));
        });

        CATCHING.set(true);
        let result = panic::catch_unwind(AssertUnwindSafe(f));
        CATCHING.set(false);
        result.map_err(|_| CAUGHT.take().expect("the hook saw the panic"))
    }

    /// The last launch on `dev` must have faulted with the same words, at the same line.
    pub fn assert_same_on(&self, dev: &Device, case: impl Display) {
        let fault = match dev.synchronize() {
            Err(error @ Error::Fault(_)) => error.to_string(),
            other => panic!("{case}\n  host: {self:?}\ndevice: {other:?}"),
        };
        let has = |part: &String| {
            // Or else index 1 would pass for index 12.
            let ends_there = |(at, _)| !fault[at + part.len()..].starts_with(|c: char| c.is_ascii_digit());
            fault.match_indices(part.as_str()).any(ends_there)
        };
        // Kernels have the words of Rust 1.95.
        let same = (has(&self.message) || cfg!(older_rust)) && self.place.iter().all(has);
        assert!(same, "{case}\n  host: {self:?}\ndevice: {fault}");
    }
}

impl From<&panic::PanicHookInfo<'_>> for Panic {
    fn from(info: &panic::PanicHookInfo) -> Self {
        let ours = info.location().filter(|at| !at.file().contains("library/core/src/"));
        let place =
            ours.map(|at| format!("{}:{}", at.file().rsplit('/').next().unwrap_or_default(), at.line()));
        let literal = || info.payload().downcast_ref::<&str>().map(ToString::to_string);
        let message = info.payload().downcast_ref::<String>().cloned().or_else(literal);
        Self { message: message.unwrap_or_default(), place }
    }
}

/// Checks `launch`, which must map `host` over its buffers, on every pair of samples.
///
/// The pairs on which the host returns go in one launch, so that the lanes of a warp part ways. Each of the
/// others must fault as the host panics.
pub fn same_as_host<A: Samples + Plain + Debug, B: Samples + Plain + Debug, R: Plain + Copy + Debug>(
    host: fn(A, B) -> R,
    launch: impl Fn(&Device, &Buffer<A>, &Buffer<B>, &mut Buffer<R>) -> Result<()>,
) -> Result<()> {
    let dev = device();
    let run = |a: &[A], b: &[B]| -> Result<Buffer<R>> {
        let mut out = dev.zeros(a.len())?;
        launch(&dev, &dev.upload(a)?, &dev.upload(b)?, &mut out)?;
        Ok(out)
    };

    let (mut all_a, mut all_b, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
    for a in A::samples() {
        for b in B::samples() {
            match Panic::catch(|| host(a, b)) {
                Ok(want) => {
                    all_a.push(a);
                    all_b.push(b);
                    wanted.push(want);
                }
                Err(panic) => {
                    let _out = run(&[a], &[b])?;
                    panic.assert_same_on(&dev, format_args!("on {a:?} and {b:?}"));
                }
            }
        }
    }

    assert!(!wanted.is_empty(), "the host panics on every sample");
    let results = run(&all_a, &all_b)?.to_vec()?;
    for (i, want) in wanted.iter().enumerate() {
        // `Debug` tells all floats apart, -0.0 from 0.0 too, except one NaN from another.
        let (got, want) = (format!("{:?}", results[i]), format!("{want:?}"));
        assert!(got == want, "on {:?} and {:?}\n  host: {want}\ndevice: {got}", all_a[i], all_b[i]);
    }
    Ok(())
}

/// Makes a test of each `#[device]` function listed, with [`compare::same_as_host`](same_as_host()).
#[macro_export]
macro_rules! same_as_host {
    ($($name:ident($a:ty, $b:ty) -> $result:ty;)*) => {
        mod same_as_host {
            use super::*;
            $(
                #[test]
                fn $name() -> kernel_runtime::Result<()> {
                    #[kernel]
                    fn map(a: &[$a], b: &[$b], out: &mut [$result]) {
                        for i in grid_stride(out.len()) {
                            out[i] = super::$name(a[i], b[i]);
                        }
                    }
                    $crate::compare::same_as_host(super::$name, |dev, a, b, out| {
                        map::launch(dev, out.len(), a, b, out)
                    })
                }
            )*
        }
    };
}
