//! Runs a list of expressions on both sides, and compares their results and their panics.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Plain, Result};
use kernel_tests::compare::Panic;
use std::fmt::Debug;

/// How many different panics of one expression get a launch each.
const PANICS_PER_CASE: usize = 12;

/// Makes a test of expressions in three inputs. What comes before `=>` is in scope for each.
macro_rules! cases {
    ($name:ident($a:ident: $a_ty:ty, $b:ident: $b_ty:ty, $c:ident: $c_ty:ty) in $inputs:expr,
     { $($setup:tt)* } => $($case:expr;)*) => {
        mod $name {
            use kernel_runtime::prelude::*;

            #[device]
            #[allow(unused)]
            mod both {
                use crate::digest::digest::{Digest, ends, hints, items, leaps, mix};

                pub fn case(mut which: u32, mut $a: $a_ty, mut $b: $b_ty, mut $c: $c_ty) -> u64 {
                    $($setup)*
                    $(
                        if which == 0 {
                            return Digest::digest($case, 1);
                        }
                        which -= 1;
                    )*
                    0
                }
            }

            #[kernel]
            fn run(which: &[u32], a: &[$a_ty], b: &[$b_ty], c: &[$c_ty], out: &mut [u64]) {
                for i in grid_stride(out.len()) {
                    out[i] = both::case(which[i], a[i], b[i], c[i]);
                }
            }

            #[test]
            fn same_as_host() -> kernel_runtime::Result<()> {
                let inputs = $inputs;
                crate::harness::compare(&[$(stringify!($case)),*], &inputs, both::case, |dev, args, out| {
                    run::launch(dev, out.len(), &args.0, &args.1, &args.2, &args.3, out)
                })
            }
        }
    };
}

type Args<A, B, C> = (Buffer<u32>, Buffer<A>, Buffer<B>, Buffer<C>);

pub fn compare<A: Plain + Copy + Debug, B: Plain + Copy + Debug, C: Plain + Copy + Debug>(
    cases: &[&str],
    inputs: &[(A, B, C)],
    host: fn(u32, A, B, C) -> u64,
    launch: impl Fn(&Device, &Args<A, B, C>, &mut Buffer<u64>) -> Result<()>,
) -> Result<()> {
    assert!(!inputs.is_empty());
    let dev = kernel_tests::device();
    let run = |which: u32, inputs: &[(A, B, C)]| {
        let (a, b, c): (Vec<_>, Vec<_>, Vec<_>) = inputs.iter().copied().collect();
        let args = (dev.upload(&vec![which; a.len()])?, dev.upload(&a)?, dev.upload(&b)?, dev.upload(&c)?);
        let mut out = dev.zeros(a.len())?;
        launch(&dev, &args, &mut out)?;
        out.to_vec()
    };

    let mut differences = Vec::new();
    for (which, case) in (0..).zip(cases) {
        let (mut returning, mut wanted, mut panicking) = (Vec::new(), Vec::new(), Vec::new());
        for &input in inputs {
            match Panic::catch(|| host(which, input.0, input.1, input.2)) {
                Ok(want) => {
                    returning.push(input);
                    wanted.push(want);
                }
                Err(panic) => panicking.push((panic.message, input)),
            }
        }

        match run(which, &returning) {
            Ok(got) => {
                let wrong = (0..wanted.len()).find(|&i| got[i] != wanted[i]);
                differences.extend(wrong.map(|i| format!("`{case}` differs on {:?}", returning[i])));
            }
            Err(error) => differences.push(format!("`{case}` fails only on the device: {error}")),
        }

        // Spread over the sorted messages, so that each wording gets its turn.
        panicking.sort_by(|a, b| a.0.cmp(&b.0));
        panicking.dedup_by(|a, b| a.0 == b.0);
        for (message, input) in panicking.iter().step_by(panicking.len() / PANICS_PER_CASE + 1) {
            match run(which, &[*input]) {
                // The library has the words of Rust 1.95.
                Err(Error::Fault(fault))
                    if fault.message() == message || cfg!(any(older_rust, newer_rust)) => {}
                other => differences.push(format!("`{case}` on {input:?} must say {message:?}: {other:?}")),
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}
