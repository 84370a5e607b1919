//! Linking foreign code into a kernel.

use crate::child::assert_has;
use crate::mock::{Machine, ask, calls};
use kernel_runtime::prelude::*;
use kernel_runtime::{DeviceCode, Error, Result};

#[kernel]
fn both(out: &mut [f32]) {
    unsafe extern "C" {
        safe fn first() -> f32;
        safe fn second(out: &mut f32);
    }
    out[0] = first();
    second(&mut out[1]);
}

const PTX: &[u8] = b"// Made by hand.\n/* Twice. */\n.version 7.0\n";
const CUBIN: &[u8] = b"\x7fELF..............\xbe\0";
const FATBIN: &[u8] = b"\x50\xed\x55\xba";
const OBJECT: &[u8] = b"\x7fELF..............\x3e\0";
const LIBRARY: &[u8] = b"!<arch>\n";

/// Each input is the start of a format, and words for the mock's linker.
fn link(dev: &Device, inputs: &[(&[u8], &str)]) -> Result<()> {
    let code =
        |(start, words): &(&[u8], &str)| DeviceCode::from_bytes([start, words.as_bytes()].concat()).unwrap();
    // SAFETY: the mock runs none of it.
    unsafe { both::kernel().link(dev, &inputs.iter().map(code).collect::<Vec<_>>()) }
}

fn launch(dev: &Device) -> Result<()> {
    both::launch(dev, 1, &mut dev.zeros(2)?)
}

#[test]
fn each_format_reaches_the_linker_once_for_each_gpu() {
    Machine::h100().gpu("GTX 1080", 61, 20).run(|| {
        let inputs =
            [(LIBRARY, "defines first;"), (CUBIN, "defines second;"), (PTX, ""), (FATBIN, ""), (OBJECT, "")];
        let (new, old) = (Device::gpu(0).unwrap(), Device::gpu(1).unwrap());
        link(&new, &inputs).unwrap();
        // The kernel's PTX comes first, and the library last.
        assert_eq!(ask("linked"), "[1, 0, 1, 2, 3, 4]");
        link(&new, &inputs).unwrap();
        launch(&new).unwrap();
        assert_eq!((calls("cuLinkCreate_v2"), ask("target")), (1, "sm_70".into()));
        assert_has(
            link(&new, &inputs[..2]).unwrap_err(),
            &["kernel `both` is already linked with other code"],
        );

        assert_has(launch(&old).unwrap_err(), &["GTX 1080", "nothing defines"]);
        link(&old, &inputs[..2]).unwrap();
        launch(&old).unwrap();
    });
}

#[test]
fn a_failure_says_what_to_change_and_can_be_mended() {
    Machine::h100().run(|| {
        let dev = Device::gpu(0).unwrap();
        let error = launch(&dev).unwrap_err();
        assert!(matches!(&error, Error::Link(link) if link.log().contains("Undefined reference to 'first'")));
        assert_has(error, &["kernel `both`", "nothing defines `first`, `second`", "before the first launch"]);
        let (first, second) = ((PTX, "defines first;"), (CUBIN, "defines second;"));
        let fails = |inputs: &[_], words: &[_]| assert_has(link(&dev, inputs).unwrap_err(), words);
        fails(&[first], &["nothing defines `second`\n", "extern \"C\" __device__"]);
        let twice = [first, second, second];
        fails(&twice, &["Multiple definition of 'second'", "defined once"]);
        let alien = [first, (CUBIN, "for another GPU")];
        fails(&alien, &["has no relocatable code for this GPU", "-rdc=true -arch=sm_90"]);
        link(&dev, &[first, second]).unwrap();
        launch(&dev).unwrap();
        assert_eq!(calls("cuLinkCreate_v2"), calls("cuLinkDestroy"));
    });
}

#[test]
fn an_old_driver_links_an_older_variant_or_says_what_it_lacks() {
    let inputs = [(PTX, "defines first; defines second;")];
    Machine::driver(8000).gpu("V100", 70, 80).run(|| {
        let dev = Device::gpu(0).unwrap();
        link(&dev, &inputs).unwrap();
        launch(&dev).unwrap();
        assert_eq!(ask("target"), "sm_30");
    });
    Machine::h100().lacking("cuLinkCreate_v2").run(|| {
        assert_has(link(&Device::gpu(0).unwrap(), &inputs).unwrap_err(), &["`cuLinkCreate_v2`"]);
    });
}
