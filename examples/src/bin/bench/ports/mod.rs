//! Kernels that nobody tuned, in the idiom of PolyBench, Rodinia, Parboil, HeCBench and llm.c.
//!
//! Each `.cu` file is plain CUDA C++, written for this table as that suite would have it. The Rust file beside it
//! is a safe port, line by line, with the same launch. The list was fixed before any row was timed, so that it
//! measures the compiler: make a slow row faster there, and leave its kernel as it is.

// A port keeps its original's parameters and counted loops.
#![allow(clippy::too_many_arguments, clippy::needless_range_loop)]

mod polybench {
    pub mod conv_2d;
    pub mod conv_3d;
    pub mod fdtd_2d;
    pub mod gemm;
    pub mod gesummv;
    pub mod mvt;
}

mod rodinia {
    pub mod bfs;
    pub mod kmeans;
    pub mod kmeans_sums;
    pub mod lavamd;
    pub mod pathfinder;
    pub mod srad;
}

mod parboil {
    pub mod lbm;
    pub mod mri_q;
    pub mod spmv_jds;
    pub mod stencil;
    pub mod tpacf;
}

mod hecbench {
    pub mod binary_search;
    pub mod black_scholes;
    pub mod haversine;
    pub mod mandelbrot;
    pub mod sobel;
    pub mod spmv_csr;
}

mod llm {
    pub mod adamw;
    pub mod encoder;
    pub mod gelu_backward;
    pub mod layer_norm;
    pub mod logit_softmax;
}

use crate::harness::Row;

pub const ROWS: &[Row] = &[
    polybench::gemm::ROW,
    polybench::mvt::ROW,
    polybench::gesummv::ROW,
    polybench::conv_2d::ROW,
    polybench::conv_3d::ROW,
    polybench::fdtd_2d::ROW,
    rodinia::bfs::ROW,
    rodinia::kmeans::ROW,
    rodinia::kmeans_sums::ROW,
    rodinia::srad::ROW,
    rodinia::pathfinder::ROW,
    rodinia::lavamd::ROW,
    parboil::spmv_jds::ROW,
    parboil::stencil::ROW,
    parboil::mri_q::ROW,
    parboil::tpacf::ROW,
    parboil::lbm::ROW,
    hecbench::black_scholes::ROW,
    hecbench::binary_search::ROW,
    hecbench::spmv_csr::ROW,
    hecbench::mandelbrot::ROW,
    hecbench::sobel::ROW,
    hecbench::haversine::ROW,
    llm::encoder::ROW,
    llm::layer_norm::ROW,
    llm::logit_softmax::ROW,
    llm::adamw::ROW,
    llm::gelu_backward::ROW,
];

#[cfg(test)]
mod tests {
    use crate::harness::Bench;
    use anyhow::{Context, Result};

    #[test]
    fn every_port_passes_its_check_at_a_small_size() -> Result<()> {
        let dev = kernel_runtime::Device::best()?;
        super::ROWS.iter().try_for_each(|row| Bench::check(&dev, row).context(row.name))
    }
}
