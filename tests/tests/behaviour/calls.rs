//! Functions that stay out of line on a GPU.

use crate::prelude::*;
use kernel_runtime::Kernel;

/// How many functions the kernel's PTX defines apart from its entry. LLVM keeps only those that are called.
fn functions(kernel: &Kernel) -> usize {
    let lines = kernel.variants().last().unwrap().ptx().lines();
    lines.filter(|line| line.starts_with(".func") && line.ends_with('(')).count()
}

#[device]
mod values {
    #[derive(Clone, Copy)]
    pub struct Mixed(u8, bool, i128, Option<f32>);

    impl Mixed {
        #[inline(never)]
        fn turn(self, by: i8, table: [u16; 3]) -> (Mixed, [u16; 3]) {
            let Mixed(byte, flag, wide, float) = self;
            let float = float.filter(|_| flag).map(|float| -float);
            (
                Mixed(byte ^ by as u8, by < 0, wide * i128::from(by), float),
                table.map(|entry| entry / u16::from(byte)),
            )
        }
    }

    #[inline(never)]
    fn promoted(second: bool) -> &'static [i64; 2] {
        if second { &[3, 4] } else { &[1, 2] }
    }

    #[inline(never)]
    fn apply(value: &mut i64, change: impl Fn(i64) -> i64) {
        *value = change(*value) + 2;
    }

    pub fn all(a: u8, b: i8) -> [i64; 5] {
        let (first, table) = Mixed(a, b > 3, 1 << 70, Some(1.5)).turn(b, [900, 800, 700]);
        let (Mixed(byte, flag, wide, float), table) = first.turn(b / 2, table);
        let (pairs, mut total) = ([promoted(flag), promoted(!flag)], i64::from(byte));
        apply(&mut total, |value| value * pairs[0][usize::from(a % 2)] - pairs[1][1]);
        [total, (wide >> 68) as i64, float.map_or(9, |float| float as i64), table[0].into(), table[2].into()]
    }
}

#[device]
fn values_of_every_kind_go_in_and_out(a: u8, b: i8) -> [i64; 5] {
    values::all(a, b)
}

same_as_host! {
    values_of_every_kind_go_in_and_out(u8, i8) -> [i64; 5];
}

#[test]
fn a_fault_has_the_chain_of_the_call_that_made_it() -> Result<()> {
    const LINE: u32 = line!();
    #[kernel]
    fn nested(at: [usize; 4], x: &mut [u32]) {
        #[inline(never)]
        fn inner(x: &[u32], at: usize) -> u32 {
            x[at]
        }
        fn inlined(x: &[u32], at: usize) -> u32 {
            inner(x, at)
        }
        #[inline(never)]
        fn outer(x: &[u32], first: usize, second: usize) -> u32 {
            assert!(first != 7, "seven");
            let sum = inner(x, first);
            sum + inlined(x, second)
        }
        let sum = outer(x, at[0], at[1]);
        x[0] = sum + outer(x, at[2], at[3]);
    }
    assert_eq!(functions(nested::kernel()), 2);
    let dev = test_device();
    let mut x = dev.upload(&[1, 20, 300])?;
    nested::launch(&dev, Grid::new(1, 1), [0, 1, 2, 2], &mut x)?;
    assert_eq!(x.to_vec()?, [621, 20, 300]);
    let cases: [(_, _, &[u32]); 5] = [
        ([5, 0, 0, 0], "index is 5", &[5, 13, 16]),
        ([0, 6, 0, 0], "index is 6", &[5, 8, 14, 16]),
        ([0, 0, 7, 0], "seven", &[12, 17]),
        ([0, 0, 8, 0], "index is 8", &[5, 13, 17]),
        ([0, 0, 0, 9], "index is 9", &[5, 8, 14, 17]),
    ];
    for (at, words, chain) in cases {
        nested::launch(&dev, Grid::new(1, 1), at, &mut x)?;
        let text = fault(&dev);
        let lines =
            text.split("calls.rs:").skip(1).map(|rest| rest.split(':').next().unwrap().parse::<u32>());
        assert!(
            text.contains(words) && lines.map(|line| line.unwrap() - LINE).eq(chain.iter().copied()),
            "{text}"
        );
    }
    Ok(())
}

#[test]
fn each_call_has_its_own_shared_memory_and_barriers() -> Result<()> {
    #[kernel(block = 96)]
    fn twice(out: &mut [[u32; 4]], count: &mut [u32]) {
        #[inline(never)]
        fn publish(value: u32) -> &'static [u32; 96] {
            let all = shared::<[u32; 96]>();
            all[thread_idx().x] = value;
            sync_threads();
            all
        }
        #[inline(never)]
        fn total(value: u32) -> u32 {
            block::sum(publish(value)[95 - thread_idx().x])
        }
        #[inline(never)]
        fn bump(count: &mut u32) {
            let by = if kernel_runtime::target::at_least(70) { 2 } else { 2 * block_dim().y as u32 };
            atomic::add(count, by);
        }
        let (thread, mut own) = (thread_idx().x, 1);
        let (first, second) = (publish(thread as u32), publish(1000 + thread as u32));
        bump(&mut own);
        bump(&mut count[0]);
        out[thread] = [first[95 - thread], second[(thread + 1) % 96], total(1) + total(thread as u32), own];
    }
    assert_eq!(functions(twice::kernel()), 3);
    let dev = test_device();
    let (mut out, mut count) = (dev.zeros(96)?, dev.zeros(1)?);
    twice::launch(&dev, 96, &mut out, &mut count)?;
    let want: Vec<_> = (0..96).map(|thread| [95 - thread, 1000 + (thread + 1) % 96, 96 + 4560, 3]).collect();
    assert_eq!((out.to_vec()?, count.to_vec()?), (want, vec![192]));
    Ok(())
}

#[test]
fn a_loop_that_waits_through_a_call_ends_after_a_fault() -> Result<()> {
    #[kernel]
    fn wait(at: usize, flag: &mut [u32]) {
        #[inline(never)]
        fn is_set(flag: &u32) -> bool {
            atomic::load(flag) != 0
        }
        #[inline(never)]
        fn set(flag: &mut [u32], at: usize) {
            if at > 1 {
                kernel_runtime::kprintln!("setting flag {at}");
            }
            atomic::store(&mut flag[at], 1);
        }
        if thread_idx().x == 32 {
            set(flag, at);
        } else if thread_idx().x == 0 {
            while !is_set(&flag[0]) {}
        }
    }
    let dev = test_device();
    wait::launch(&dev, Grid::new(1, 64), 0, &mut dev.zeros(1)?)?;
    dev.synchronize()?;
    wait::launch(&dev, Grid::new(1, 64), 2, &mut dev.zeros(1)?)?;
    assert!(fault(&dev).contains("the len is 1 but the index is 2"));
    Ok(())
}
