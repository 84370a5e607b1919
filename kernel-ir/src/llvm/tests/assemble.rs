//! Runs NVIDIA's assembler, which also checks each instruction against the header's target and version.

use crate::llvm::Variant;
use crate::target::{DriverVersion, PtxVersion, Target};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

struct Assembler {
    path: PathBuf,
    newest: PtxVersion,
    /// In ascending order.
    gpus: Vec<Target>,
}

static ASSEMBLERS: LazyLock<Vec<Assembler>> = LazyLock::new(|| {
    let paths = std::env::var_os("KERNEL_TEST_PTXAS").unwrap_or_default();
    std::env::split_paths(&paths).filter(|path| path != &PathBuf::new()).map(Assembler::new).collect()
});

impl Assembler {
    fn new(path: PathBuf) -> Assembler {
        let ask = |flag| String::from_utf8(Command::new(&path).arg(flag).output().unwrap().stdout).unwrap();
        let about = ask("--version");
        let release = about.split_once("release ").and_then(|(_, rest)| rest.split_once(','));
        let (major, minor) = release.unwrap().0.split_once('.').unwrap();
        let newest = DriverVersion::new(major.parse().unwrap(), minor.parse().unwrap()).newest_ptx().unwrap();
        let mut gpus: Vec<Target> = ask("--help").split('\'').filter_map(|word| word.parse().ok()).collect();
        gpus.sort();
        Assembler { path, newest, gpus }
    }
}

pub(super) fn check(variant: &Variant) {
    if let Some((ptx, _)) = &variant.fast {
        check(&Variant { ptx: ptx.clone(), fast: None, ..variant.clone() });
    }
    for ptxas in ASSEMBLERS.iter().filter(|ptxas| variant.version <= ptxas.newest) {
        let fits = |gpu: &&Target| super::super::variants::provides(**gpu, variant.target);
        let Some(gpu) = ptxas.gpus.iter().find(fits) else { continue };
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("k.ptx"), &variant.ptx).unwrap();
        let mut command = Command::new(&ptxas.path);
        command.current_dir(&folder).args(["-arch", &gpu.to_string(), "k.ptx"]);
        let output = command.output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{} for {gpu}:\n{log}\n{}", ptxas.path.display(), variant.ptx);
    }
}
