//! The benchmark command: kernels beside their CUDA C++ twins and their peers, and what kernels add to a build.

mod build_time;
mod cpu;
mod harness;
mod launch;
mod ports;
mod rows;

use clap::{Parser, Subcommand};

/// Times kernels beside the same kernels in CUDA C++, and beside libraries, after checking all of them.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Options {
    #[command(flatten)]
    suite: harness::Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Measures what kernels add to a user's build. Needs cargo and this checkout, but no GPU
    BuildTime,
    /// Times the CPU device beside plain Rust loops, and the checked device beside it. Needs no GPU
    Cpu,
    /// Measures what a launch costs the host, beside a raw `cuLaunchKernel`, and what a first launch takes
    Launch(launch::Options),
}

fn main() -> std::process::ExitCode {
    let options = Options::parse();
    kernel_examples::exit_code(match options.command {
        Some(Command::BuildTime) => build_time::run(),
        Some(Command::Cpu) => cpu::run(),
        Some(Command::Launch(options)) => options.run(),
        None => options.suite.run(&[rows::ROWS, ports::ROWS, &rows::tiles::ROWS].concat()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_a_command_or_else_a_row() {
        assert!(matches!(Options::parse_from(["bench", "build-time"]).command, Some(Command::BuildTime)));
        assert!(Options::parse_from(["bench", "sum", "--check"]).command.is_none());
    }
}
