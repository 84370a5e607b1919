//! `Device::checked()` finds each planted bug, and passes the same kernel with the bug fixed.
//!
//! A kernel takes `fixed: bool`, so that the two differ in nothing else. A comment marks each line that its report
//! must name.
//!
//! With `KERNEL_TEST_TWIN=bug` or `fixed`, each test only runs that twin on the device that `KERNEL_DEVICE` names,
//! for another tool to watch.

mod copies;
mod fences;
mod global;
mod shared;
mod together;

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result};

/// Launches a kernel on a device, with or without its fix, and with 1,024 zeros to write to.
type Launch = fn(&Device, bool, &mut Buffer<u32>) -> Result<()>;

fn run(dev: &Device, launch: Launch, fixed: bool) -> Result<Vec<u32>> {
    let mut out = dev.zeros(1024)?;
    launch(dev, fixed, &mut out)?;
    out.to_vec()
}

/// Checks that the bug's report has `words` and the lines of `source` that end in `// mark`, and that the fixed
/// kernel is clean and writes `expected`, then zeros.
#[track_caller]
fn compare(
    source: &str,
    mark: &str,
    words: &[&str],
    launch: Launch,
    expected: impl IntoIterator<Item = u32>,
) {
    if let Ok(twin) = std::env::var("KERNEL_TEST_TWIN") {
        run(&kernel_tests::device(), launch, twin == "fixed").unwrap_or_else(|error| panic!("{error}"));
        // A kernel with two tests has its name as the mark of one.
        if source.contains(&format!("fn {mark}(")) {
            println!("ran {mark}");
        }
        return;
    }
    let dev = Device::checked();
    let report = match run(&dev, launch, false) {
        Err(Error::Fault(fault)) => fault.to_string(),
        other => panic!("expected a report, found {:?}", other.map(drop)),
    };
    let marked = source.lines().zip(1..).filter(|(line, _)| line.ends_with(&format!("// {mark}")));
    let places: Vec<String> = marked.map(|(_, number)| format!(".rs:{number}:")).collect();
    assert!(!places.is_empty(), "no line is marked `{mark}`");
    for part in places.iter().map(String::as_str).chain(words.iter().copied()) {
        assert!(report.contains(part), "`{part}` is missing from:\n{report}");
    }

    let mut expected: Vec<u32> = expected.into_iter().collect();
    expected.resize(1024, 0);
    for dev in [dev, Device::cpu()] {
        assert_eq!(run(&dev, launch, true).unwrap_or_else(|error| panic!("{error}")), expected);
    }
}
