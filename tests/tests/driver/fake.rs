//! Kernels with whatever variants a test needs, which `#[kernel]` cannot always be made to give.

use crate::mock::ask;
use kernel_ir::interface::Interface;
use kernel_runtime::{__private, Device, Grid, Kernel, Result};

/// A kernel with no parameters. Each variant is a target, a PTX version, and any hints for the mock's JIT, as
/// in `sm_80 7.0 refuse 218`.
pub fn kernel(variants: &[&'static str]) -> &'static Kernel {
    let variant = |text: &&'static str| {
        let mut words = text.splitn(3, ' ');
        let [target, version, hint] = [(); 3].map(|()| words.next().unwrap_or_default());
        let ptx =
            format!(".version {version}\n.target {target}\n// mock-{hint}\n.entry k(.param .u64 fault) {{}}");
        let reason = format!("`feature_of_{target}` at src/main.rs:12:9");
        let (major, minor) = version.split_once('.').unwrap();
        __private::variant(
            target,
            (major.parse().unwrap(), minor.parse().unwrap()),
            ptx.leak(),
            reason.leak(),
        )
    };
    let interface = Interface::default();
    let variants = variants.iter().map(variant).collect::<Vec<_>>().leak();
    Box::leak(Box::new(__private::kernel("fake", "k", interface.to_bytes().leak(), b"", variants)))
}

pub fn plain() -> &'static Kernel {
    kernel(&["sm_20 3.2"])
}

pub fn launch(dev: &Device, kernel: &'static Kernel, grid: impl Into<Grid>) -> Result<()> {
    // SAFETY: the kernel has no parameters, and the mock runs none of it.
    unsafe { __private::launch(dev, kernel, grid.into(), &mut []) }
}

/// Launches `kernel`, and gives the target of the variant that ran.
#[track_caller]
pub fn target_run(dev: &Device, kernel: &'static Kernel) -> &'static str {
    launch(dev, kernel, 1).unwrap();
    dev.synchronize().unwrap();
    let target = kernel.variant_for(dev).unwrap().unwrap().target();
    let lifted = target == "sm_20" && dev.compute_capability() >= Some((3, 0));
    assert_eq!(ask("target"), if lifted { "sm_30" } else { target });
    target
}
