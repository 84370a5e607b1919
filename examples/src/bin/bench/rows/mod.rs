//! What is measured. A row is a file here, its twin beside it, and an entry in [`ROWS`].

mod gelu;
mod gemm;
mod heat;
mod histogram;
mod math;
mod matmul;
mod matvec;
mod montgomery;
mod nbody;
mod normalize;
mod philox;
mod saxpy;
mod scan;
mod sgemm;
mod sum;
mod tracer;
mod transpose;
mod walks;

use crate::harness::Row;

pub const ROWS: &[Row] = &[
    // Bound by memory.
    saxpy::ROW,
    gelu::ROW,
    sum::ROW,
    scan::ROW,
    histogram::ROW,
    transpose::ROW,
    normalize::SOFTMAX,
    normalize::RMS_NORM,
    heat::ROW,
    matvec::ROW,
    // Bound by arithmetic.
    nbody::ROW,
    walks::ROW,
    montgomery::ROW,
    tracer::ROW,
    matmul::NAIVE,
    matmul::TILED,
    sgemm::ROW,
    gemm::MEDIUM,
    gemm::LARGE,
    // The device library.
    math::EXP,
    math::LN,
    math::SIN,
    math::TANH,
    math::POW,
    math::ERF,
    philox::ONE,
    philox::FOUR,
];

#[cfg(test)]
mod tests {
    use crate::harness::Bench;
    use anyhow::{Context, Result};

    #[test]
    fn every_row_passes_its_check_at_a_small_size() -> Result<()> {
        let dev = kernel_runtime::Device::best()?;
        super::ROWS.iter().try_for_each(|row| Bench::check(&dev, row).context(row.name))
    }
}
