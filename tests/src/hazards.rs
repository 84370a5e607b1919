//! Runs a generated safe kernel between canaries. Whatever it does, it must end, and stay within its buffers.

use crate::{device, optimized};
use fastrand::Rng;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result, Slice, SliceMut};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const LAUNCHES: usize = 6;
const CANARY: u32 = 0xdead_beef;
/// The canaries on each side of a slice.
const MARGIN: usize = 64;
const PATIENCE: Duration = Duration::from_secs(120);

/// What the faults of safe code start with. An access outside an allocation is none of them.
const HARMLESS: [&str; 5] = ["panicked", "data race", "divergent", "unwritten", "absent lane"];

pub type Launch = fn(
    &Device,
    Grid,
    bool,
    [usize; 2],
    &dyn Slice<u32>,
    &mut dyn SliceMut<u32>,
    &mut dyn SliceMut<u32>,
    &mut dyn SliceMut<bool>,
) -> Result<()>;

#[derive(Clone, Copy)]
pub struct Traits {
    /// Its threads may share what they write, so what happens on one device says nothing of another.
    pub races: bool,
    /// It has a loop that may never end.
    pub loops: bool,
}

#[derive(Clone, Debug)]
struct Case {
    numbers: [usize; 2],
    /// Apart from the first, which only sounds the alarm.
    blocks: usize,
    threads: usize,
    x: Vec<u32>,
    few: usize,
}

/// What the kernel wrote to `y`, or its fault.
type Outcome = std::result::Result<Vec<u32>, String>;

impl Case {
    fn run(&self, dev: &Device, launch: Launch, alarm: bool) -> Result<Outcome> {
        let guarded =
            |len: usize| dev.upload(&[vec![CANARY; MARGIN], vec![2; len], vec![CANARY; MARGIN]].concat());
        let outputs = self.blocks * self.threads;
        let (mut y, mut few) = (guarded(outputs)?, guarded(self.few)?);
        launch(
            dev,
            Grid::new(1 + self.blocks, self.threads).shared_bytes(16),
            alarm,
            self.numbers,
            &dev.upload(&self.x)?,
            &mut y.slice_mut(MARGIN..MARGIN + outputs),
            &mut few.slice_mut(MARGIN..MARGIN + self.few),
            &mut dev.zeros(1)?,
        )?;
        let fault = match dev.synchronize() {
            Err(Error::Fault(fault)) => Some(fault.to_string()),
            other => other.map(|()| None)?,
        };
        let is_harmless = |text: &String| HARMLESS.iter().any(|kind| text.contains(kind));
        assert!(fault.as_ref().is_none_or(is_harmless), "on {dev}, with {self:?}: {fault:?}");
        let (y, few) = (y.to_vec()?, few.to_vec()?);
        for all in [&y, &few] {
            let mut margins = all[..MARGIN].iter().chain(&all[all.len() - MARGIN..]);
            assert!(
                margins.all(|&word| word == CANARY),
                "on {dev}, with {self:?}, it wrote outside: {all:?}"
            );
        }
        Ok(fault.map_or_else(|| Ok(y[MARGIN..MARGIN + outputs].to_vec()), Err))
    }
}

/// Also compares the device that `KERNEL_DEVICE` names with the checked one, where that finds the outcome defined.
pub fn check(seed: u64, traits: Traits, launch: Launch) -> Result<()> {
    let (_running, ended) = channel::<()>();
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    std::thread::spawn(move || {
        if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            // Nothing can interrupt a launch, and a test's output is lost with the process.
            crate::skip(&format!("all that is left, because `{name}` hangs"));
            std::process::abort();
        }
    });

    let (checked, others, mut rng) =
        (Device::checked(), [optimized::device(), device()], Rng::with_seed(seed));
    let (mut equal, mut faults, mut endless) = (0, 0, 0);
    for _ in 0..LAUNCHES {
        let case = Case {
            numbers: [(); 2].map(|()| rng.usize(..7)),
            blocks: rng.usize(1..3),
            threads: [5, 32, 32, 45, 64, 96][rng.usize(..6)],
            x: (0..rng.usize(20..24)).map(|_| rng.u32(..19)).collect(),
            few: [0, 1, 2, 8, 9][rng.usize(..5)],
        };
        let expected = case.run(&checked, launch, false)?;
        let says = |word: &str| expected.as_ref().is_err_and(|text| text.contains(word));
        let is_defined = !traits.races && (expected.is_ok() || says("panicked") || says("divergent"));
        let alarm = says("endless") || traits.loops && !is_defined;
        for dev in &others {
            let found = case.run(dev, launch, alarm && dev.is_gpu())?;
            if is_defined {
                assert_eq!(
                    found.as_ref().ok(),
                    expected.as_ref().ok(),
                    "on {dev}, {case:?}: {found:?}, {expected:?}"
                );
            }
        }
        equal += usize::from(is_defined && expected.is_ok());
        faults += usize::from(is_defined && expected.is_err());
        endless += usize::from(says("endless"));
    }
    println!(
        "survived {LAUNCHES} launches: {equal} gave the same, {faults} faulted alike, {endless} were endless"
    );
    Ok(())
}
