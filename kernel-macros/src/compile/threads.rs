//! The threads that compile. Inference, lowering and the passes recurse as deep as the source nests, in frames
//! that are large unoptimised, so none of it runs on rustc's stack.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, Sender, channel};

const STACK_BYTES: usize = 512 << 20;

/// rustc's one thread cannot feed more than this many.
const MAX_BACKGROUND: usize = 8;

type Work<'a> = Box<dyn FnOnce() + Send + 'a>;

/// Why work gave no result: its panic, or the `io::Error` of a thread that did not start.
pub type Cause = Box<dyn Any + Send>;

thread_local! {
    static FRONT: RefCell<Option<Sender<Work<'static>>>> = const { RefCell::new(None) };
    static BACKGROUND: RefCell<VecDeque<Running>> = const { RefCell::new(VecDeque::new()) };
}

/// Waits for a thread's work when dropped, so that rustc never exits under a thread that is inside LLVM.
struct Running(Receiver<Infallible>);

impl Drop for Running {
    fn drop(&mut self) {
        let Err(_hung_up) = self.0.recv();
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), Cause> {
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(work)
        .map(drop)
        .map_err(|error| Box::new(error) as Cause)
}

/// A result that another thread is working on.
pub struct Pending<T>(Receiver<Result<T, Cause>>);

impl<T> Pending<T> {
    pub fn wait(self) -> Result<T, Cause> {
        self.0.recv().unwrap_or_else(|_| Err(Box::new("a thread of the compiler ended early")))
    }
}

fn package<'a, T: Send + 'a>(work: impl FnOnce() -> T + Send + 'a) -> (Work<'a>, Pending<T>) {
    let (sender, receiver) = channel();
    (Box::new(move || drop(sender.send(catch_unwind(AssertUnwindSafe(work))))), Pending(receiver))
}

/// Runs `work` and waits for it. It is the same thread each time, so that what it knows of the library lasts.
pub fn front<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Cause> {
    let thread = match FRONT.take() {
        Some(thread) => thread,
        None => {
            let (sender, queue) = channel::<Work>();
            spawn(|| queue.into_iter().for_each(|work| work()))?;
            sender
        }
    };
    let (work, pending) = package(work);
    // SAFETY: `wait` returns only once `work` has run or been dropped, so nothing outlives what it borrows.
    let _ = thread.send(unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) });
    let result = pending.wait()?;
    // After a panic its memory may be half updated, so the next call gets a new thread.
    FRONT.set(Some(thread));
    Ok(result)
}

/// Starts `work` on a thread of its own, once a core is free for it.
pub fn background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<Pending<T>, Cause> {
    static LIMIT: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(MAX_BACKGROUND));
    let ((work, pending), (alive, running)) = (package(work), channel());
    BACKGROUND.with_borrow_mut(|threads| {
        if threads.len() == *LIMIT {
            threads.pop_front();
        }
        threads.push_back(Running(running));
    });
    spawn(move || {
        work();
        drop(alive);
    })?;
    Ok(pending)
}
