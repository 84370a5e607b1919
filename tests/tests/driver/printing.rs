//! When the host reads what a GPU has printed.

use crate::child::{self, assert_has};
use crate::mock::{Machine, calls};
use kernel_runtime::prelude::*;

#[kernel(block = 1)]
fn say(number: u32) {
    kprintln!("<{number}>");
}

/// Compares what `part` prints between angle brackets, on a GPU that runs `say`.
fn prints(part: impl FnOnce(Device), expected: &str, stderr: &[&str]) {
    let machine = Machine::h100().command("echo").env("KERNEL_PRINT_BYTES", "20000");
    let check = |stdout: &str, errors: &str| {
        let said: Vec<_> = stdout.split('<').skip(1).filter_map(|rest| rest.split('>').next()).collect();
        assert_eq!(said.join(" "), expected);
        assert_eq!(errors.is_empty(), stderr.is_empty(), "{errors}");
        assert_has(errors, stderr);
    };
    child::run_for_output(|command| machine.configure(command), || part(Device::gpu(0).unwrap()), check);
}

#[test]
fn a_wait_prints_no_lines_of_another_thread_or_of_a_busy_stream() {
    let part = |dev: Device| {
        let (other, stream) = (dev.clone(), dev.stream().unwrap());
        std::thread::scope(|scope| scope.spawn(|| say::launch(&other, 1, 1).unwrap()).join().unwrap());
        say::launch(&stream, 1, 2).unwrap();
        say::launch(&dev, 1, 3).unwrap();
        println!("<launched>");
        dev.zeros::<u8>(1).unwrap().to_vec().unwrap();
        println!("<read>");
        dev.synchronize().unwrap();
        println!("<waited>");
        drop(other);
        println!("<dropped>");
    };
    prints(part, "launched 3 read 2 waited 1 dropped", &[]);
}

#[test]
fn buffers_are_few_and_are_used_again() {
    let part = |dev: Device| {
        say::launch(&dev, 1, 0).unwrap();
        let allocations = calls("cuMemAlloc_v2");
        (1..1100).for_each(|number| say::launch(&dev, 1, number).unwrap());
        assert_eq!(calls("cuMemAlloc_v2"), allocations);
        let handles = vec![dev.clone(); 40];
        (1100..).zip(&handles).for_each(|(number, dev)| say::launch(dev, 1, number).unwrap());
        assert!(calls("cuMemAlloc_v2") < allocations + 16);
    };
    prints(part, &(0..1140).map(|number| number.to_string()).collect::<Vec<_>>().join(" "), &[]);
}

#[test]
fn lines_that_are_never_waited_for_appear_at_exit() {
    let part = |dev: Device| say::launch(Box::leak(Box::new(dev)), 1, 1).unwrap();
    prints(part, "1", &[]);
}
