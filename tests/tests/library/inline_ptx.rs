//! `ptx!`: each kernel has a portable branch with the same result, which is what the CPU devices run.

use kernel_runtime::Result;
use kernel_runtime::prelude::*;

#[device]
fn shifted<const BY: u32>(x: u32) -> u32 {
    use kernel_runtime::ptx;
    let y;
    if target::at_least(50) {
        // SAFETY: it touches only its operands.
        unsafe { ptx!("shl.b32 {}, {}, {};", lateout(reg) y, in(reg) x, const BY, options(pure)) };
    } else {
        y = x << BY;
    }
    y
}

/// Its label is there once for each call.
#[device]
fn triangle(mut n: u32) -> u32 {
    if !target::at_least(50) {
        return (1..=n).sum();
    }
    let mut sum = 0;
    // SAFETY: it touches only its operands.
    unsafe {
        kernel_runtime::ptx!(
            ".reg .pred more; /* a brace: }} */",
            "$again: add.u32 {sum}, {sum}, {n}; sub.u32 {n}, {n}, 1;",
            concat!("setp.gt.s32 more, {n}, ", 0, "; @more bra $again; // @@ 7, $9 and ${n}"),
            sum = inout(reg) sum,
            n = inout(reg) n,
            options(nomem),
        );
    }
    sum + n
}

#[kernel]
fn operands(x: &[u32], out: &mut [u32]) {
    let tile = shared::<[access::Wide<[u32; 4]>; 2]>();
    tile[1].0 = [x[0], x[1], x[2], x[3]];
    let (four, halves, loaded, product): ([u32; 4], [f16; 2], u32, f64);
    let (mut wide, mut flag) = (1u64 << 40, x[0] == 1);
    if target::at_least(80) {
        // SAFETY: the addresses are those of live, aligned references.
        unsafe {
            ptx!("ld.shared.v4.u32 {}, [{}+{}];", out(reg) four, in(shared) &tile[0], const 16, options(readonly));
            ptx!("ld.global.u32 {}, [{}+{}];", out(reg) loaded, in(global) &x[3], const -4);
            ptx!("st.u32 [{}], {four[3]};", in(reg) &mut out[0], four = in(reg) four);
            ptx!("mov.b32 {}, {};", out(reg) halves, in(reg) 0x4000_3c00, options(pure));
            ptx!("not.pred {0}, {0}; @!{0} add.u64 {1}, {1}, {2};", inout(reg) flag, inout(reg) wide, in(reg) wide);
            ptx!("mul.f64 {0}, {0}, {1};", inout(reg) 1.5 => product, in(reg) f64::from(x[1]));
            ptx!("redux.sync.add.u32 {0}, {0}, 1;", inout(reg) out[1], requires(sm_80, ptx = 7.1));
        }
    } else {
        (four, loaded, out[0]) = (tile[1].0, x[2], x[3]);
        (halves, flag, product) = ([f16::ONE, f16::from_f32(2.0)], !flag, 1.5 * f64::from(x[1]));
        wide *= 2;
    }
    out[2..6].copy_from_slice(&four);
    out[6] = loaded + halves[0].to_f32() as u32 * 100 + halves[1].to_f32() as u32 * 10;
    out[7] = (wide >> 40) as u32 * 100 + product as u32 * 10 + u32::from(flag);
    out[8] = shifted::<3>(x[1]) + shifted::<8>(x[0]);
    out[9] = triangle(x[3]) * 100 + triangle(x[2]);
}

#[test]
fn each_kind_of_operand_arrives() -> Result<()> {
    let dev = kernel_tests::device();
    let (x, mut out) = (dev.upload(&[1, 2, 3, 4])?, dev.upload(&[7; 10])?);
    operands::launch(&dev, Grid::new(1, 1), &x, &mut out)?;
    assert_eq!(out.to_vec()?, [4, 7, 1, 2, 3, 4, 123, 230, 272, 1006]);
    Ok(())
}

#[test]
fn only_the_variants_that_reach_it_have_its_floor() {
    let variants = operands::kernel().variants();
    let (lowest, highest) = (variants[0].ptx(), variants[variants.len() - 1].ptx());
    assert!(lowest.starts_with(".version 3.2\n.target sm_20\n") && !lowest.contains("redux"), "{lowest}");
    assert!(highest.starts_with(".version 7.1\n.target sm_80\n"), "{highest}");
    assert!(highest.contains("// @@ 7, $9 and $%r") && highest.contains("redux"), "{highest}");
}

#[test]
fn branches_that_differ_only_in_their_ptx_stay_apart() {
    #[kernel(min_sm = 80)]
    fn twins(out: &mut [u32]) {
        // SAFETY: it touches only its operand.
        unsafe {
            if target::exactly(90) {
                ptx!("mov.u32 {}, 1234;", out(reg) out[0], requires(sm_90a));
            } else {
                ptx!("mov.u32 {}, 5678;", out(reg) out[0]);
            }
        }
    }
    let found = twins::kernel().variants().iter().map(|it| (it.target(), it.ptx().contains("1234")));
    assert_eq!(found.collect::<Vec<_>>(), [("sm_80", false), ("sm_90a", true)]);

    let dev = Device::cpu();
    twins::launch(&dev, 1, &mut dev.zeros(1).unwrap()).unwrap();
    let fault = kernel_tests::fault(&dev);
    assert!(fault.contains("cannot run inline PTX") && fault.contains("inline_ptx.rs:"), "{fault}");
}

#[test]
fn the_cpu_takes_the_portable_branch_whatever_the_floor() -> Result<()> {
    #[kernel(min_sm = 80)]
    fn raised(out: &mut [u32]) {
        out[0] = shifted::<1>(21);
    }
    let dev = Device::checked();
    let mut out = dev.zeros(1)?;
    raised::launch(&dev, Grid::new(1, 1), &mut out)?;
    assert_eq!((out.to_vec()?[0], shifted::<1>(21)), (42, 42));
    Ok(())
}

#[test]
#[should_panic(expected = "`ptx!` was called on the host")]
fn the_host_panics() {
    // SAFETY: it does nothing.
    unsafe { ptx!("") }
}
