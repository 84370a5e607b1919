//! What a helper cannot do is reported in each kernel that reaches it, with the call chain.

use kernel_runtime::prelude::*;

fn allocates(value: u32) -> u32 {
    *Box::new(value)
}

fn between(value: u32) -> u32 {
    allocates(value)
}

#[kernel]
fn first_caller(out: &mut [u32]) {
    out[0] = between(1) + between(2); //~ called in `between`
}

#[kernel]
fn second_caller(out: &mut [u32]) {
    out[0] = allocates(2); //~ `Box::new`
}

mod logging {
    pub struct Log;

    impl Log {
        pub fn note<T: core::fmt::Debug>(&self, value: T) {
            eprintln!("{value:?}");
        }
    }
}

#[kernel]
fn logs(out: &mut [u32]) {
    logging::Log.note(out[0]); //~ `eprintln!`
}

#[kernel]
fn nested(out: &mut [u32]) {
    fn inner() -> u32 {
        vec![1][0] //~ `vec!`
    }
    out[0] = inner() + inner();
}

fn wait() {
    sync_threads();
}

fn stage() {
    wait();
}

#[kernel]
fn divergent_call() {
    if thread_idx().x == 0 {
        stage(); //~ `wait`
    }
}

unsafe extern "C" {
    safe fn abs(value: i32) -> i32;
}

#[kernel]
fn without_source(out: &mut [i32]) {
    out[0] = abs(out[0]); //~ no Rust source
}

thread_local!(static COUNT: u32 = 1);

#[kernel]
fn per_thread(out: &mut [u32]) {
    out[0] = COUNT.with(|count| *count); //~ the host's threads
}

#[kernel]
fn launches() {
    let _ = per_thread::kernel(); //~ is a kernel
}

#[kernel]
fn host_type() {
    let _ = Grid::new(1, 1); //~ is for the host
}

fn main() {}
