//! Prints generated programs, as the source of a test binary. `scripts/generate` builds it.

use kernel_tests::generator::{self, FUNCTIONS, HAZARDOUS_KERNELS};
use std::process::ExitCode;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|arg| arg.parse()).collect();
    let Ok(&[first, count]) = numbers.as_deref() else {
        eprintln!(
            "usage: generate FIRST_SEED COUNT\nEach seed gives {FUNCTIONS} functions and {HAZARDOUS_KERNELS} hazardous kernels."
        );
        return ExitCode::FAILURE;
    };
    for seed in first..first.saturating_add(count) {
        print!("{}", generator::program(seed));
    }
    ExitCode::SUCCESS
}
