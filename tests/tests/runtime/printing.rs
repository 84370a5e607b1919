//! `kprintln!`: its text, and when and where that appears.

use crate::child::{self, assert_has};
use crate::device;
use kernel_runtime::prelude::*;
use std::process::Command;

/// Marks off a part of the output.
const RULE: &str = "-----\n";

/// What `part` prints to stdout between rules, and to stderr, in a process with this environment.
fn output(env: &[(&str, &str)], part: impl FnOnce(), check: impl FnOnce(&[&str], &str)) {
    let ruled = || {
        print!("{RULE}");
        part();
        print!("{RULE}");
    };
    let configure = |command: &mut Command| _ = command.envs(env.iter().copied());
    child::run_for_output(configure, ruled, |stdout, stderr| {
        let sections: Vec<_> = stdout.split(RULE).collect();
        check(&sections[1..sections.len() - 1], stderr);
    });
}

#[device]
mod samples {
    use core::num::{NonZero, Wrapping};
    use kernel_runtime::kprintln;
    use kernel_runtime::prelude::{bf16, f16, f16x2};

    #[derive(Clone, Copy, Debug)]
    pub struct Point<T> {
        x: T,
        r#type: (u8,),
    }

    #[derive(Debug)]
    struct Unit;

    #[allow(dead_code, reason = "only `Debug` reads the fields")]
    #[derive(Debug)]
    enum Shape<'a> {
        Empty,
        Disc(f32, Unit),
        Path { points: &'a [Point<i16>], closed: Option<bool> },
    }

    pub fn numbers(n: i32, x: f32) {
        let (wide, double, (width, digits)) = (i128::from(n) << 90, f64::from(x) / 3.0, (9, n as usize % 4));
        kprintln!();
        kprintln!("{{plain}} é \"text\"\nin two lines");
        kprintln!("{n} {n:x} {n:#010X} {n:+} {n:<6}| {:#b} {0:o} {n:e} {wide} {wide:x}", n as i8);
        kprintln!("{x} {x:?} {x:>8.3} {x:e} {x:+.1E} {x:*^12} {double} {:?} {}", x / 0.0, x * 1e30);
        kprintln!("{x:width$.digits$} {:.*} {n:0width$} {:w$?}", digits, double, [n, 1], w = digits + 4);
        let text = if n > 0 { "pos\t" } else { "neg" };
        kprintln!(
            "{text:>6} {text:?} {text:.2} {:5} {:?} {2:3}| {:5?}",
            n > 0,
            (),
            (n as u8 % 26 + b'a') as char
        );
        // A NaN's bits are not promised.
        let (half, brain) = (f16::from_f32(x.max(-1e9)), bf16::from_f32(x.max(-1e9)));
        kprintln!(
            "{half} {half:?} {half:>9.2} {half:12.1e} {half:#08x} {half:b} {:?}",
            f16x2::new(half, half)
        );
        kprintln!("{brain} {brain:+09.2?} {brain:E} {brain:X} {:?}", [brain, -brain]);
        kprintln!("{:?} {:3?} {:?} {:?}", 1..n, ..=n, n.., ..);
        kprintln!("{:4} {:x?} {:?}", Wrapping(n), NonZero::new(n), n.cmp(&0));
        kprintln!("{:p} {:?}", (n as u8 as usize * 16) as *const u8, core::ptr::null::<f32>());
    }

    pub fn structures(n: i32, values: &[f32]) {
        let point = Point { x: n as i16, r#type: (7,) };
        let points = [point; 3];
        let shape = match n.rem_euclid(3) {
            0 => Shape::Empty,
            1 => Shape::Disc(n as f32, Unit),
            _ => Shape::Path { points: &points[..n as usize % 4], closed: (n > 0).then_some(true) },
        };
        kprintln!("{point:?} {point:#x?} {shape:5?}\n{shape:#?}");
        kprintln!(
            "{values:.1?} {:#?} {:?}",
            (&values[..n as usize % 2], [0u8; 0], [[n; 9]; 2]),
            values.first()
        );
        kprintln!("{:?}", u8::try_from(n).map_err(drop));
        // More words than one fragment holds.
        kprintln!("{:?}", [[i128::from(n); 4]; 4]);
        [1, 2]
            .iter()
            .for_each(|k| kprintln!("{k} in a closure, with {}", point.x + i16::from(point.r#type.0)));
    }
}

#[kernel(block = 1)]
fn formats(numbers: &[i32], values: &[f32]) {
    for (&n, &x) in numbers.iter().zip(values) {
        samples::numbers(n, x);
        samples::structures(n, values);
    }
}

#[test]
fn the_text_is_that_of_println() {
    let (numbers, values) = ([0, 7, -1234, 302, -4, 8], [0.0, 1.5, -1234.567, 1e-7, f32::NAN, 7e4]);
    let part = || {
        for (n, x) in numbers.into_iter().zip(values) {
            samples::numbers(n, x);
            samples::structures(n, &values);
        }
        for dev in kernel_tests::devices() {
            print!("{RULE}");
            formats::launch(&dev, 1, &dev.upload(&numbers).unwrap(), &dev.upload(&values).unwrap()).unwrap();
            dev.synchronize().unwrap();
        }
    };
    output(&[], part, |sections, _| {
        let [host, devices @ ..] = sections else { panic!("{sections:?}") };
        assert_has(host, &["-1234.567", "closed: Some(\n"]);
        assert_eq!(devices.len(), 2);
        for device in devices {
            device.lines().zip(host.lines()).for_each(|(device, host)| assert_eq!(device, host));
            assert_eq!(device, host);
        }
    });
}

/// Each thread prints `lines` lines of several fragments, and then writes.
#[kernel(block = 64)]
fn count(lines: usize, out: &mut [u32]) {
    let thread = global_idx().x;
    for line in 0..lines {
        kernel_runtime::kprintln!("{thread} {line} {:?}", &[thread; 4][..(thread + line) % 5]);
    }
    out[thread] = 1;
}

/// Checks that `text` has the first lines of each thread of `count`, whole and in order, and counts them.
#[track_caller]
fn counted(text: &str) -> usize {
    let mut next = std::collections::HashMap::new();
    for printed in text.lines() {
        let thread: usize = printed.split(' ').next().unwrap().parse().unwrap();
        let line = next.entry(thread).or_insert(0);
        assert_eq!(printed, format!("{thread} {line} {:?}", vec![thread; (thread + *line) % 5]));
        *line += 1;
    }
    next.values().sum()
}

#[test]
fn lines_appear_whole_by_the_time_of_a_read_a_wait_or_a_drop() {
    let part = || {
        let dev = device();
        let (mut out, other) = (dev.zeros(1024).unwrap(), dev.zeros::<u8>(1).unwrap());
        count::launch(&dev, 1024, 5, &mut out).unwrap();
        dev.synchronize().unwrap();
        print!("{RULE}");
        count::launch(&dev, 64, 2, &mut out).unwrap();
        std::thread::scope(|scope| scope.spawn(|| out.to_vec().unwrap()).join().unwrap());
        print!("{RULE}");
        count::launch(&dev, 64, 3, &mut out).unwrap();
        other.to_vec().unwrap();
        print!("{RULE}");
        count::launch(&dev.clone(), 64, 4, &mut out).unwrap();
        print!("{RULE}");
        count::launch(&dev, 64, 1, &mut out.slice_mut(0..9)).unwrap();
        assert_has(dev.synchronize().unwrap_err(), &["index out of bounds"]);
        print!("{RULE}");
    };
    output(&[], part, |sections, stderr| {
        let counts: Vec<_> = sections.iter().map(|text| counted(text)).collect();
        // A fault may stop other warps early on the CPU.
        assert!(matches!(counts[..], [5120, 128, 192, 256, 32..=64, 0]), "{counts:?}");
        assert!(!stderr.contains("warning"), "{stderr}");
    });
}

#[kernel(block = 1)]
fn say(number: u32) {
    kprintln!("{number}");
}

#[test]
fn many_launches_and_many_handles_lose_nothing() {
    let part = || {
        let dev = device();
        (0..1200).for_each(|number| say::launch(&dev, 1, number).unwrap());
        let handles = vec![dev.clone(); 40];
        (1200..).zip(&handles).for_each(|(number, dev)| say::launch(dev, 1, number).unwrap());
    };
    output(&[], part, |sections, _| {
        assert_eq!(sections, [(0..1240).map(|number| format!("{number}\n")).collect::<String>()]);
    });
}

#[test]
fn streams_and_graphs_print_too() {
    let part = || {
        let dev = device();
        let (stream, graph) =
            (dev.stream().unwrap(), dev.capture(|stream| say::launch(stream, 1, 2)).unwrap());
        say::launch(&stream, 1, 1).unwrap();
        graph.replay(&stream).unwrap();
        stream.synchronize().unwrap();
        print!("{RULE}");
        (0..2).for_each(|_| graph.replay(&dev).unwrap());
        say::launch(&stream, 1, 3).unwrap();
        dev.synchronize().unwrap();
        print!("{RULE}");
    };
    output(&[], part, |sections, _| assert_eq!(sections, ["1\n2\n", "2\n2\n3\n", ""]));
}

#[test]
fn a_full_buffer_keeps_whole_lines_and_counts_the_rest() {
    let part = || {
        let dev = device();
        count::launch(&dev, 256, 20, &mut dev.zeros(256).unwrap()).unwrap();
        dev.synchronize().unwrap();
        print!("{RULE}");
        say::launch(&dev, 1, 7).unwrap();
    };
    output(&[("KERNEL_PRINT_BYTES", "50000")], part, |sections, stderr| {
        let shown = counted(sections[0]);
        assert!((1..5120).contains(&shown), "{shown}");
        let warning = format!("warning: {} lines that kernel `count` printed were lost", 5120 - shown);
        assert_has(stderr, &[&warning, "buffer of 50000 bytes", "KERNEL_PRINT_BYTES="]);
        assert_eq!(sections[1], "7\n");
    });
    let refused = || assert_has(say::launch(&device(), 1, 7).unwrap_err(), &["`KERNEL_PRINT_BYTES` is `1M`"]);
    output(&[("KERNEL_PRINT_BYTES", "1M")], refused, |sections, _| assert_eq!(sections, [""]));
}

#[test]
fn a_test_captures_its_lines() {
    const INNER: &str = "KERNEL_TEST_CAPTURED";
    if std::env::var_os(INNER).is_some() {
        return say::launch(&device(), 1, 987_654_321).unwrap();
    }
    let shows = |flags: &[&str]| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([std::thread::current().name().unwrap(), "--exact"]).args(flags).env(INNER, "1");
        String::from_utf8(command.output().unwrap().stdout).unwrap().contains("987654321")
    };
    assert!(shows(&["--show-output"]) && !shows(&[]));
}

#[test]
fn a_panic_words_its_values_as_a_line_does() {
    #[kernel(block = 1)]
    fn complain(x: f32, width: usize) {
        let (half, brain) = (f16::from_f32(x), bf16::from_f32(x));
        panic!("{half} {brain:width$.1} {half:x} {:#?}", Some((half, 1..2)));
    }
    let (dev, half, brain) = (device(), f16::from_f32(0.3), bf16::from_f32(0.3));
    complain::launch(&dev, 1, 0.3, 6).unwrap();
    let expected = format!("{half} {brain:6.1} {half:x} {:#?}", Some((half, 1..2)));
    assert_has(dev.synchronize().unwrap_err(), &[&expected]);
    complain::launch(&dev, 1, 0.3, 1 << 16).unwrap();
    assert_has(dev.synchronize().unwrap_err(), &["Formatting argument out of range"]);
}

#[test]
fn a_kernel_that_never_prints_has_no_trace_of_it() {
    mod silent {
        #[kernel_runtime::kernel]
        pub fn fill(out: &mut [u32]) {
            if false {
                kernel_runtime::kprintln!("{out:?}");
            }
            out[0] = 1;
        }
    }
    let ptx = |kernel: &kernel_runtime::Kernel| kernel.variants()[0].ptx();
    let params = |kernel| ptx(kernel).split(')').next().unwrap().matches(".param").count();
    assert_eq!((params(silent::fill::kernel()), params(say::kernel())), (3, 4));
    assert!(!ptx(silent::fill::kernel()).contains("atom.global.add"));
}
