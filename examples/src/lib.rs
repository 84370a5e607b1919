//! The kernels that the examples run and the benchmark times, each beside the same sum in plain Rust.

pub mod attention;
pub mod fused_gemm;
pub mod gemm;
pub mod heat;
pub mod matmul;
pub mod picture;
pub mod saxpy;
pub mod tile_gemm;
pub mod tracer;
pub mod window_attention;

use std::process::ExitCode;

/// `len` numbers in `0.0..1.0`, the same for the same seed.
pub fn random(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f32()).collect()
}

/// Ends `main`, with an error and its causes on one line, as in `error: power.txt:3: expected one number`.
pub fn exit_code(result: anyhow::Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
