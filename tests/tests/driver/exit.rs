//! A launch that has not ended when the process does.

use crate::child::assert_has;
use crate::endings;
use crate::kernels::{gpu, poke};
use crate::mock::{Machine, ask};

fn machine() -> Machine {
    Machine::h100().command("fault-by-argument")
}

fn start_a_fault() {
    let dev = Box::leak(Box::new(gpu()));
    poke::launch(dev, 1, 42, Box::leak(Box::new(dev.zeros(1).unwrap()))).unwrap();
}

#[test]
fn its_fault_is_printed_however_the_process_ends() {
    endings::check_each(|command| machine().configure(command), start_a_fault, "index is 42");
}

#[test]
fn a_kernel_that_never_ends_holds_up_neither_the_exit_nor_an_earlier_fault() {
    let part = || {
        start_a_fault();
        ask("hang");
    };
    machine().run_and_check(part, |stderr| assert_has(stderr, &["index is 42", "was still busy after 5s"]));
}
