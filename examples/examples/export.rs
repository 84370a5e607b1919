//! Writes two kernels' PTX and manifests, which `python/on_tensors.py` launches from PyTorch.

use clap::Parser;
use kernel_examples::matmul::matmul;
use kernel_examples::saxpy::saxpy;
use std::path::PathBuf;

/// Exports saxpy and matmul for other languages.
#[derive(Parser)]
struct Options {
    /// Where to write them
    #[arg(default_value = "kernels")]
    folder: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let Options { folder } = Options::parse();
    for kernel in [saxpy::kernel(), matmul::kernel()] {
        println!("wrote {}", kernel.export(&folder)?.display());
    }
    Ok(())
}
