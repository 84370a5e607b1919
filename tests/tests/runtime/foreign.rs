//! Foreign device code. The tests that run it need a GPU and nvcc.

use crate::child::assert_has;
use crate::{device, lacks};
use kernel_runtime::prelude::*;
use kernel_runtime::{DeviceCode, Error};
use std::os::raw::c_int;
use std::process::Command;

#[device]
mod cuda {
    use core::ffi::c_longlong;
    use kernel_runtime::f16;

    #[repr(C)]
    pub struct Bytes(pub u8, pub u8, pub u8);

    #[repr(C)]
    pub struct Mixed {
        pub tag: i16,
        pub value: f64,
        pub out: *mut f32,
    }

    #[repr(C, align(16))]
    pub struct Row(pub [f32; 5]);

    #[repr(transparent)]
    pub struct Metres(pub f32);

    unsafe extern "C" {
        pub safe fn scalars(a: i8, b: u16, c: bool, d: i32, e: c_longlong, f: f32, g: f64) -> f64;
        pub safe fn rotate(bytes: Bytes) -> Bytes;
        pub fn scale(mixed: Mixed) -> Mixed;
        pub safe fn reverse(row: Row) -> Row;
        pub safe fn twice(x: f16) -> f16;
        pub safe fn triple(x: i128) -> i128;
        #[link_name = "_Z5halvef"]
        pub safe fn halve(x: Metres) -> Metres;
    }
}

#[device]
unsafe extern "C" {
    safe fn negate(a: i8) -> i8;
    safe fn is_odd(n: c_int) -> bool;
}

/// Adds `from` to `to`, and gives the last sum.
#[device]
fn accumulate(to: &mut [f32], from: &[f32]) -> f32 {
    unsafe extern "C" {
        fn add_to(to: *mut f32, from: *const f32, count: usize) -> *mut f32;
    }
    // SAFETY: both have that many elements, and the result points to the last.
    unsafe { *add_to(to.as_mut_ptr(), from[..to.len()].as_ptr(), to.len()) }
}

const RESULTS: usize = 16;

#[kernel(block = 64)]
fn calls(values: &[f32], out: &mut [[f64; 16]]) {
    unsafe extern "C" {
        fn wait_for_block();
    }
    let (thread, tile) = (thread_idx().x, shared::<[f32; 64]>());
    let (n, mut tag, mut local) = (thread as i32, 0.0, [1.0, 2.0]);
    let bytes = cuda::rotate(cuda::Bytes(n as u8, 200, 3));
    // SAFETY: `tag` can be written.
    let mixed = unsafe { cuda::scale(cuda::Mixed { tag: -n as i16, value: 0.25, out: &mut tag }) };
    let row = cuda::reverse(cuda::Row([n as f32, 1.0, 2.0, 3.0, 4.0])).0;
    tile[thread] = n as f32;
    accumulate(&mut tile[thread..=thread], values);
    // SAFETY: the whole block gets here.
    unsafe { wait_for_block() };
    out[thread] = [
        cuda::scalars(-n as i8, 60_000, n > 9, -n, -1 << 40, 0.5, 0.125),
        negate(n as i8).into(),
        u8::from(is_odd(n)).into(),
        u32::from_le_bytes([bytes.0, bytes.1, bytes.2, 0]).into(),
        mixed.tag.into(),
        mixed.value,
        // SAFETY: it still points to `tag`.
        unsafe { *mixed.out }.into(),
        tag.into(),
        row[0].into(),
        row[4].into(),
        cuda::twice(f16::from_f32(n as f32)).into(),
        (cuda::triple(-i128::from(n) << 63) >> 63) as f64,
        cuda::halve(cuda::Metres(n as f32)).0.into(),
        accumulate(&mut local, values).into(),
        local[0].into(),
        tile[63 - thread].into(),
    ];
}

fn expected(thread: u8) -> [f64; RESULTS] {
    let (n, flag) = (f64::from(thread), if thread > 9 { 3.0 } else { 0.0 });
    let scalars = -5.0 * n + 120_000.0 + flag - 5.0 * 2f64.powi(40) + 3.875;
    let bytes = 968.0 + 65_536.0 * n;
    [
        scalars,
        -n,
        n % 2.0,
        bytes,
        1.0 - n,
        0.5,
        -n,
        -n,
        4.0,
        n,
        2.0 * n,
        -3.0 * n,
        n / 2.0,
        22.0,
        11.0,
        73.0 - n,
    ]
}

/// A kernel is linked once, so each format needs an instance.
#[kernel(FORMAT = [0, 1, 2, 3, 4, 5])]
fn negated<const FORMAT: usize>(out: &mut [i8]) {
    out[0] = negate(out[0]);
}

/// Builds `foreign.cu` for a device in each format.
struct Nvcc(tempfile::TempDir, String);

impl Nvcc {
    fn find(dev: &Device) -> Option<Nvcc> {
        let has_nvcc = || Command::new("nvcc").arg("--version").output().is_ok();
        let capability = dev.compute_capability().filter(|_| has_nvcc());
        if lacks(capability.is_some(), dev, "a GPU and nvcc") {
            return None;
        }
        let (folder, (major, minor)) = (tempfile::tempdir().unwrap(), capability?);
        std::fs::write(folder.path().join("foreign.cu"), include_str!("foreign.cu")).unwrap();
        Some(Nvcc(folder, format!("-arch=sm_{major}{minor}")))
    }

    fn build(&self, flag: &str, file: &str) -> DeviceCode {
        let mut command = Command::new("nvcc");
        command.args(["-rdc=true", &self.1, flag, "foreign.cu", "-o", file]).current_dir(&self.0);
        assert!(command.status().unwrap().success());
        DeviceCode::from_path(self.0.path().join(file)).unwrap()
    }
}

#[test]
fn values_pass_as_nvcc_passes_them() -> kernel_runtime::Result<()> {
    let dev = device();
    let Some(nvcc) = Nvcc::find(&dev) else { return Ok(()) };
    // SAFETY: the declarations follow `foreign.cu`.
    unsafe { calls::kernel().link(&dev, &[nvcc.build("-cubin", "a.cubin")]) }?;
    let mut out = dev.zeros(64)?;
    calls::launch(&dev, 64, &dev.upload(&[10.0, 20.0])?, &mut out)?;
    (0..).zip(out.to_vec()?).for_each(|(thread, results)| assert_eq!(results, expected(thread)));
    Ok(())
}

#[test]
fn each_format_links() {
    let dev = device();
    let Some(nvcc) = Nvcc::find(&dev) else { return };
    let formats = [
        (
            "-ptx",
            "a.ptx",
            negated::<0>::kernel(),
            negated::<0>::launch as fn(&Device, usize, &mut Buffer<i8>) -> _,
        ),
        ("-cubin", "a.cubin", negated::<1>::kernel(), negated::<1>::launch),
        ("-fatbin", "a.fatbin", negated::<2>::kernel(), negated::<2>::launch),
        ("-c", "a.o", negated::<3>::kernel(), negated::<3>::launch),
        ("-lib", "liba.a", negated::<4>::kernel(), negated::<4>::launch),
    ];
    let check = |(flag, file, kernel, launch): (
        _,
        _,
        &kernel_runtime::Kernel,
        fn(&_, _, &mut _) -> Result<_, Error>,
    )| {
        // SAFETY: the declaration follows `foreign.cu`.
        unsafe { kernel.link(&dev, &[nvcc.build(flag, file)]) }.unwrap();
        let mut out = dev.upload(&[5]).unwrap();
        launch(&dev, 1, &mut out).unwrap();
        assert_eq!(out.to_vec().unwrap(), [-5], "{file}");
    };
    std::thread::scope(|scope| formats.into_iter().for_each(|format| _ = scope.spawn(move || check(format))));
}

#[test]
fn the_linker_names_what_is_missing_or_wrong() {
    let dev = device();
    if lacks(dev.compute_capability().is_some(), &dev, "a GPU") {
        return;
    }
    let mut out = dev.upload(&[5]).unwrap();
    let error = negated::<5>::launch(&dev, 1, &mut out).unwrap_err();
    assert!(matches!(error, Error::Link(_)), "{error}");
    assert_has(error, &["kernel `negated::<5>`", "nothing defines `negate`", "`Kernel::link`"]);

    let link = |name: &str, param: &str, instruction: &str| {
        let ptx = format!(
            ".version 4.0\n.target sm_30\n.address_size 64\n.visible .func (.param .b32 y) {name}(.param {param} x) \
             {{ .reg .b32 a; ld.param.b32 a, [x]; {instruction} a, a; st.param.b32 [y], a; ret; }}"
        );
        // SAFETY: it is text, and of these only what the kernel declares can be linked.
        unsafe { negated::<5>::kernel().link(&dev, &[DeviceCode::from_bytes(ptx).unwrap()]) }
    };
    assert_has(link("other", ".b32", "neg.s32").unwrap_err(), &["nothing defines `negate`", "-rdc=true"]);
    assert_has(link("negate", ".b32", "nonsense").unwrap_err(), &["the linker refused `<", "nonsense"]);
    assert_has(link("negate", ".b64", "neg.s32").unwrap_err(), &["'negate'", "signature"]);
    link("negate", ".b32", "neg.s32").unwrap();
    negated::<5>::launch(&dev, 1, &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), [-5]);
}

#[test]
fn declarations_are_those_of_nvcc() {
    let declared = |name: &str| {
        let ptx = calls::kernel().variants()[0].ptx();
        let line = ptx.lines().find(|line| line.contains(&format!(" {name}("))).unwrap();
        line.replace(".param ", "").replace("__foreign_", "").replace(".extern .func ", "")
    };
    assert_eq!(declared("wait_for_block"), "wait_for_block();");
    assert_eq!(declared("negate"), "(.b32 result) negate(.b32 argument0);");
    assert_eq!(declared("_Z5halvef"), "(.b32 result) _Z5halvef(.b32 argument0);");
    assert_eq!(declared("add_to"), "(.b64 result) add_to(.b64 argument0, .b64 argument1, .b64 argument2);");
    for (name, align, size) in
        [("rotate", 1, 3), ("twice", 2, 2), ("scale", 8, 24), ("reverse", 16, 32), ("triple", 16, 16)]
    {
        let bytes = |name: &str| format!(".align {align} .b8 {name}[{size}]");
        assert_eq!(declared(name), format!("({}) {name}({});", bytes("result"), bytes("argument0")));
    }
}

#[test]
fn the_cpu_devices_refuse_foreign_calls() {
    for dev in [Device::cpu(), Device::checked()] {
        let launched = negated::<0>::launch(&dev, 1, &mut dev.zeros(1).unwrap());
        // SAFETY: there is no code.
        for result in [launched, unsafe { negated::<0>::kernel().link(&dev, &[]) }] {
            let error = result.unwrap_err();
            assert!(matches!(error, Error::Unsupported(_)));
            assert_has(
                error,
                &["kernel `negated::<0>` calls foreign device code (`negate`)", "run it on a GPU"],
            );
        }
    }
}

/// This program links, though the host can reach the call.
#[test]
#[should_panic(expected = "`add_to` is foreign device code")]
fn the_host_needs_no_symbol() {
    accumulate(&mut [1.0], &[2.0]);
}

#[test]
fn what_is_not_device_code_is_refused() {
    for bytes in ["", "// .version", include_str!("foreign.cu")] {
        assert_has(DeviceCode::from_bytes(bytes).unwrap_err(), &["is not PTX, a cubin", "nvcc -rdc=true"]);
    }
    assert_has(DeviceCode::from_path("no/such.ptx").unwrap_err(), &["cannot read", "`no/such.ptx`"]);
}
