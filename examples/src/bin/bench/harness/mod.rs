//! Runs rows: builds their twins and peers, checks every result, times all alike, and reports.
//!
//! It names no row, so a program that includes this folder and one row's file builds that row alone.

mod chart;
mod check;
mod cuda;
mod measure;
mod python;
mod row;
mod table;

pub use check::Tolerance;
pub use measure::{Array, Bench, Case, median};
pub use row::{Group, Peer, Row, Source};

use anyhow::{Context, Result, bail, ensure};
use cuda::Nvcc;
use kernel_runtime::prelude::*;
use measure::{Outcome, Rival, SAMPLES};
use python::Python;
use rayon::prelude::*;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Parser)]
#[group(skip)]
pub struct Options {
    /// The rows to run [default: all]
    rows: Vec<String>,
    /// Launch each kernel once and check it, with no timing. Without a GPU the data is small
    #[arg(long)]
    check: bool,
    /// Leave out the twins, and the peers that need nvcc or Python
    #[arg(long)]
    alone: bool,
    /// Write performance.svg and the tables, as table.md, into this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "check")]
    out: Option<PathBuf>,
}

impl Options {
    pub fn run(&self, all: &[Row]) -> Result<()> {
        let rows = select(all, &self.rows)?;
        let dev = self.device()?;
        if let Some(folder) = &self.out {
            fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let (rivals, tools) = find_rivals(&dev, &rows, dev.is_gpu() && !self.alone);

        let (mut outcomes, mut failed) = (Vec::new(), Vec::new());
        for (row, rivals) in rows.into_iter().zip(rivals) {
            let size = if dev.is_gpu() { row.size } else { row.small };
            match rivals.and_then(|rivals| Bench::run(&dev, row, size, rivals, !self.check)) {
                Ok(outcome) => {
                    eprintln!("{}: right", row.name);
                    outcomes.push(outcome);
                }
                Err(error) => {
                    eprintln!("{}: failed: {error:#}", row.name);
                    failed.push(row.name);
                }
            }
        }
        if !self.check {
            self.report(&format!("{dev}{tools}. Medians of {SAMPLES} samples."), &outcomes)?;
        }
        ensure!(failed.is_empty(), "these rows failed: {}", failed.join(", "));
        Ok(())
    }

    fn device(&self) -> Result<Device> {
        if self.check {
            let best = Device::best()?;
            if !best.is_gpu() {
                return Ok(best);
            }
        }
        // Twins and peers run on CUDA's first GPU, so the kernels must too.
        Device::gpu(0).context("timing needs a GPU, though `--check` does not")
    }

    fn report(&self, setting: &str, outcomes: &[Outcome]) -> Result<()> {
        let text = format!("{setting}\n{}", table::tables(outcomes));
        print!("{text}");
        let Some(folder) = &self.out else { return Ok(()) };
        fs::write(folder.join("table.md"), text)
            .and_then(|()| fs::write(folder.join("performance.svg"), chart::chart(outcomes)))
            .with_context(|| format!("cannot write into {}", folder.display()))
    }
}

fn select<'a>(all: &'a [Row], names: &[String]) -> Result<Vec<&'a Row>> {
    if let Some(unknown) = names.iter().find(|name| all.iter().all(|row| row.name != *name)) {
        let known: Vec<_> = all.iter().map(|row| row.name).collect();
        bail!("there is no row `{unknown}`; the rows are {}", known.join(", "));
    }
    Ok(all.iter().filter(|row| names.is_empty() || names.iter().any(|name| name == row.name)).collect())
}

/// What runs beside each row, and the versions of the tools. Every build ends before any timing starts.
fn find_rivals(dev: &Device, rows: &[&Row], use_tools: bool) -> (Vec<Result<Vec<Rival>>>, String) {
    let is_python = |peer: &Peer| matches!(peer, Peer::Python { .. });
    let wants_python = use_tools && rows.iter().any(|row| row.peers.iter().any(is_python));
    let (python, (nvcc, twins, peers)) = std::thread::scope(|scope| {
        let python = scope.spawn(|| wants_python.then(Python::start));
        let nvcc = use_tools.then(|| Nvcc::find(dev));
        let nvcc = nvcc.and_then(|nvcc| or_note(nvcc, "the twins, CUB and cuBLAS are left out"));
        let build = |source| nvcc.as_ref().map(|nvcc| nvcc.build(source));
        let build_peer =
            |peer: &Peer| if let Peer::Cuda { source, .. } = peer { build(*source) } else { None };
        // The peers go first, because their headers take longest.
        let (peers, twins): (Vec<Vec<_>>, Vec<_>) = rayon::join(
            || rows.par_iter().map(|row| row.peers.par_iter().map(build_peer).collect()).collect(),
            || rows.par_iter().map(|row| build(row.twin)).collect(),
        );
        (python.join().expect("starting Python does not panic"), (nvcc, twins, peers))
    });
    let python = python.and_then(|python| or_note(python, "PyTorch and Triton are left out"));

    let rivals = rows.iter().zip(twins).zip(peers).map(|((row, twin), built)| {
        let twin = twin.transpose().context("cannot build the twin")?.map(Rival::twin);
        let peers = row.peers.iter().zip(built).filter_map(|(peer, built)| {
            let left_out = format!("{} is left out of `{}`", peer.name(), row.name);
            Rival::peer(peer, built.and_then(|built| or_note(built, &left_out)), python.as_ref())
        });
        Ok(twin.into_iter().chain(peers).collect())
    });
    let versions = nvcc.iter().map(|nvcc| &nvcc.version).chain(python.iter().map(|python| &python.versions));
    (rivals.collect(), versions.map(|version| format!(", {version}")).collect())
}

/// A missing tool costs only the columns that need it.
fn or_note<T>(result: Result<T>, consequence: &str) -> Option<T> {
    result.map_err(|error| eprintln!("note: {consequence}: {error:#}")).ok()
}

/// Runs a command that must succeed.
pub fn stdout(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run `{name}`"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{name}` ended with {}:\n{errors}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// `len` values made on all cores, the same for the same seed.
pub fn generate<T: Copy + Default + Send>(
    len: usize,
    seed: u64,
    draw: impl Fn(&mut fastrand::Rng) -> T + Sync,
) -> Vec<T> {
    let mut values = vec![T::default(); len];
    let mut seeds = fastrand::Rng::with_seed(seed);
    let parts: Vec<_> = values.chunks_mut(1 << 19).map(|part| (part, seeds.fork())).collect();
    parts.into_par_iter().for_each(|(part, mut rng)| part.fill_with(|| draw(&mut rng)));
    values
}

/// `len` numbers in `0.0..1.0`.
pub fn random(len: usize, seed: u64) -> Vec<f32> {
    generate(len, seed, |rng| rng.f32())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_row_is_an_error_that_lists_the_known() {
        let rows = ["a", "b"].map(|name| Row { name, ..Row::DEFAULT });
        let select = |name: &str| select(&rows, &[name.into()]).map(|rows| rows[0].name);
        assert_eq!(select("b").unwrap(), "b");
        assert_eq!(select("c").unwrap_err().to_string(), "there is no row `c`; the rows are a, b");
    }
}
