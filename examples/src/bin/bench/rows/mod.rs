//! What is measured. A row is a file here, its twin beside it, and an entry in [`ROWS`].

mod algorithms;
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
pub mod tiles;
mod tracer;
mod transpose;
mod views;
mod walks;

use crate::harness::{Group, Row};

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
    // The algorithms, where memory is the limit and where launching is.
    algorithms::SORT,
    algorithms::SORT_PAIRS,
    algorithms::SELECT,
    algorithms::TOP_K,
    Row { name: "sum-medium", size: 1 << 27, data: "2²⁷ f32", group: Group::Algorithms, ..sum::ROW },
    Row {
        name: "histogram-medium",
        size: 1 << 27,
        data: "2²⁷ bytes",
        group: Group::Algorithms,
        ..histogram::ROW
    },
    small("sort-small", "2¹⁶ u32", algorithms::SORT),
    small("sort-pairs-small", "2¹⁶ pairs of u32", algorithms::SORT_PAIRS),
    small("select-small", "2¹⁶ u32, half kept", algorithms::SELECT),
    small("top-k-small", "1,024 of 2¹⁶ f32", algorithms::TOP_K),
    small("sum-small", "2¹⁶ f32", sum::ROW),
    small("scan-small", "2¹⁶ u32", scan::ROW),
    small("histogram-small", "2¹⁶ bytes", histogram::ROW),
    views::STENCIL_FLAT,
    views::STENCIL,
    views::ADD_FLAT,
    views::ADD,
];

const fn small(name: &'static str, data: &'static str, row: Row) -> Row {
    Row { name, data, size: 1 << 16, small: 100, group: Group::Algorithms, ..row }
}

#[cfg(test)]
mod tests {
    use crate::harness::Bench;
    use anyhow::{Context, Result};

    #[test]
    fn every_row_passes_its_check_at_a_small_size() -> Result<()> {
        let dev = kernel_runtime::Device::best()?;
        super::ROWS
            .iter()
            .chain(&super::tiles::ROWS)
            .try_for_each(|row| Bench::check(&dev, row).context(row.name))
    }
}
