//! Runs part of a test in a process of its own, for what depends on the environment or shows on stderr.

use std::cell::Cell;
use std::process::{Command, Output};

const PART: &str = "KERNEL_TEST_PART";
const FINISHED: &str = "the part ran to its end";

/// Runs `part` in a new process that `configure` sets up, and gives that process's stderr to `check`.
///
/// The new process runs the same test again, and skips its other parts.
pub fn run(configure: impl FnOnce(&mut Command), part: impl FnOnce(), check: impl FnOnce(&str)) {
    run_for_output(configure, part, |_, stderr| check(stderr));
}

/// The same, but `check` gets stdout first.
pub fn run_for_output(
    configure: impl FnOnce(&mut Command),
    part: impl FnOnce(),
    check: impl FnOnce(&str, &str),
) {
    let part = || {
        part();
        println!("{FINISHED}");
    };
    let Some(output) = start(configure, part) else { return };
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let passed = output.status.success() && stdout.contains(FINISHED);
    assert!(passed, "a part failed with {}:\n{stdout}\n{stderr}", output.status);
    check(&stdout, &stderr);
}

/// Gives all that the new process left, however it ended. In that process it gives `None`.
pub fn start(configure: impl FnOnce(&mut Command), part: impl FnOnce()) -> Option<Output> {
    thread_local!(static PARTS: Cell<usize> = const { Cell::new(0) });
    let number = PARTS.replace(PARTS.get() + 1).to_string();
    if let Ok(wanted) = std::env::var(PART) {
        if wanted == number {
            part();
        }
        return None;
    }
    let thread = std::thread::current();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([thread.name().unwrap(), "--exact", "--include-ignored", "--nocapture"]).env(PART, &number);
    configure(&mut command);
    Some(command.output().unwrap())
}

#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}
