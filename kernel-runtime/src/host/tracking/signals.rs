//! Prints the faults that are left when a signal is about to end the process, and then lets it do so.
//!
//! Only a signal that still has its default action is watched, and a handler that the program installs later takes
//! over. A handler can do almost nothing, so it wakes a thread through a pipe.

use super::exit::{PATIENCE, PRINTING, within};
use libc::{SIG_DFL, SIGABRT, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};
use std::io::Read;
use std::os::fd::IntoRawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};
use std::time::Duration;

/// Whoever sends a signal wants the process gone, and a kernel that never ends is a likely reason.
const PATIENCE_WHEN_KILLED: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(10);

/// The process that has the thread, which the child of a `fork` lacks.
static WATCHER: AtomicU32 = AtomicU32::new(0);
static PIPE: AtomicI32 = AtomicI32::new(-1);
/// The signal that is ending the process, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);
static REPORTED: AtomicBool = AtomicBool::new(false);

/// `report` is given how long it may wait for launches.
pub(super) fn watch(report: fn(Duration)) {
    let process = std::process::id();
    // No signal's default action ends process 1.
    if process == 1 || WATCHER.swap(process, SeqCst) == process {
        return;
    }
    PIPE.store(-1, SeqCst);
    let Ok((mut reader, writer)) = std::io::pipe() else { return };
    let thread = std::thread::Builder::new().name("kernel-signals".to_owned()).spawn(move || {
        if reader.read_exact(&mut [0]).is_err() {
            return;
        }
        let is_abort = PENDING.load(SeqCst) == SIGABRT;
        let patience = if is_abort { PATIENCE } else { PATIENCE_WHEN_KILLED };
        within(patience + PRINTING, move || report(patience));
        REPORTED.store(true, SeqCst);
        if !is_abort {
            deliver_pending();
        }
    });
    if thread.is_err() {
        return;
    }
    PIPE.store(writer.into_raw_fd(), SeqCst);
    for signal in [SIGABRT, SIGHUP, SIGINT, SIGTERM] {
        if action_of(signal) == SIG_DFL {
            // SAFETY: the handler makes only calls that are allowed in one.
            unsafe { libc::signal(signal, our_action()) };
        }
    }
}

fn our_action() -> sighandler_t {
    on_signal as extern "C" fn(c_int) as sighandler_t
}

fn action_of(signal: c_int) -> sighandler_t {
    // SAFETY: zeros are a valid `sigaction`, and the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

extern "C" fn on_signal(signal: c_int) {
    // A later handler may call the one that it replaced, and then decides itself what the signal does.
    if action_of(signal) != our_action() {
        return;
    }
    let is_first = WATCHER.load(SeqCst) == std::process::id() && PENDING.swap(signal, SeqCst) == 0;
    // SAFETY: the byte is there, and the pipe is never closed.
    let has_woken = is_first && unsafe { libc::write(PIPE.load(SeqCst), [0u8].as_ptr().cast(), 1) } == 1;
    if has_woken && signal != SIGABRT {
        // This thread goes on, since it may hold a lock that the report needs.
        return;
    }
    // `abort` ends the process as soon as its handler returns.
    let mut left = PATIENCE + PRINTING;
    while has_woken && !REPORTED.load(SeqCst) && !left.is_zero() {
        std::thread::sleep(TICK);
        left = left.saturating_sub(TICK);
    }
    deliver(signal);
}

/// Ends the process by the signal that was put off, if there is one.
pub(super) fn deliver_pending() {
    match PENDING.load(SeqCst) {
        0 => {}
        signal => deliver(signal),
    }
}

fn deliver(signal: c_int) {
    // SAFETY: this is what the signal would have done without us.
    unsafe {
        libc::signal(signal, SIG_DFL);
        libc::raise(signal);
        // This thread may have the signal blocked.
        if signal != SIGABRT {
            libc::kill(libc::getpid(), signal);
        }
    }
}
