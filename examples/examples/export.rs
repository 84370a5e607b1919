//! Writes some kernels' PTX and manifests, which the programs in `examples/python` launch from PyTorch.

use clap::Parser;
use kernel_examples::attention::attention;
use kernel_examples::matmul::matmul;
use kernel_examples::saxpy::saxpy;
use std::path::PathBuf;

/// Exports saxpy, matmul and attention for other languages.
#[derive(Parser)]
struct Options {
    /// Where to write them
    #[arg(default_value = "kernels")]
    folder: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let Options { folder } = Options::parse();
    for kernel in [saxpy::kernel(), matmul::kernel(), attention::<64>::kernel(), attention::<128>::kernel()] {
        println!("wrote {}", kernel.export(&folder)?.display());
    }
    Ok(())
}
