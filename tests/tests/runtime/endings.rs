//! The ways in which a process can end and still print something.

use crate::child;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

/// Checks that `text` is printed once in each, after `start`, and that the process ends as it would have.
pub fn check_each(configure: impl Fn(&mut Command), start: impl Fn(), text: &str) {
    let endings: [(fn(), _, _); 6] = [
        (|| {}, Some(0), None),
        (|| std::process::exit(3), Some(3), None),
        (|| panic!("on the host"), Some(101), None),
        (|| std::process::abort(), None, Some(libc::SIGABRT)),
        (|| wait_after(libc::SIGTERM), None, Some(libc::SIGTERM)),
        (|| signal(libc::SIGTERM), None, Some(libc::SIGTERM)),
    ];
    for (end, code, signal) in endings {
        let part = || {
            // SAFETY: the call only reads the limit, which keeps `abort` from leaving a core file.
            unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
            start();
            end();
        };
        let Some(output) = child::start(&configure, part) else { continue };
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), output.status.signal()), (code, signal), "{stderr}");
        assert_eq!(stderr.matches(text).count(), 1, "after {}:\n{stderr}", output.status);
    }
}

pub fn signal(signal: libc::c_int) {
    // SAFETY: the signal goes to this thread.
    unsafe { libc::raise(signal) };
}

fn wait_after(number: libc::c_int) {
    signal(number);
    std::thread::sleep(std::time::Duration::from_secs(60));
}
