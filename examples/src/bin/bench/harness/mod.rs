//! Runs rows: builds their twins and peers, checks every result, times all alike, and reports.

mod chart;
mod check;
mod cuda;
mod data;
mod input;
mod measure;
mod python;
mod rivals;
mod row;
mod table;

pub use check::Tolerance;
pub use data::{generate, offsets, random, uniform};
pub use measure::{Array, Bench, Case, median};
pub use row::{Group, Peer, Row, Source};

use anyhow::{Context, Result, bail, ensure};
use kernel_runtime::prelude::*;
use measure::{Outcome, SAMPLES};
use rivals::find_rivals;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Parser)]
#[group(skip)]
pub struct Options {
    /// The rows to run, or whole tables: `suite`, `ports`, `library`, `algorithms` and `tiles` [default: all]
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
    let selects = |name: &str, row: &Row| name == row.name || name == row.group.name();
    if let Some(unknown) = names.iter().find(|name| !all.iter().any(|row| selects(name, row))) {
        let known: Vec<_> = all.iter().map(|row| row.name).collect();
        bail!("there is no row `{unknown}`; the rows are {}", known.join(", "));
    }
    Ok(all.iter().filter(|row| names.is_empty() || names.iter().any(|name| selects(name, row))).collect())
}

/// Runs a command that must succeed.
pub fn stdout(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run `{name}`"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{name}` ended with {}:\n{errors}", output.status);
    Ok(String::from_utf8(output.stdout)?)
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

    #[test]
    fn the_name_of_a_table_selects_its_rows() {
        let rows = [Row { name: "a", ..Row::PORT }, Row::DEFAULT, Row { name: "b", ..Row::PORT }];
        let selected = select(&rows, &["ports".into()]).unwrap();
        assert_eq!(selected.iter().map(|row| row.name).collect::<Vec<_>>(), ["a", "b"]);
    }
}
